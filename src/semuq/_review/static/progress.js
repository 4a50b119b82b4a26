// Says how far the review is from its guarantee, and offers the calibration once it is reached.
import { count, element, exactPercent, help, notice } from "./dom.js";
import { bar } from "./evidence.js";

export function tally({ tally: { right = 0, wrong = 0, skip = 0 }, left }) {
  return `${right} right · ${wrong} wrong · ${skip} skipped · ${left.toLocaleString("en")} left`;
}

export function progress({ progress: found, notes }) {
  const triage = notice(
    element("strong", {}, "Triage: most doubtful first. "),
    "These labels are no fair draw, so they never count towards a guarantee.",
  );
  return [found ? !found.ready && towardsTest(found) : triage, notes.map((text) => notice(text))];
}

function towardsTest({ risk, labels, needed, left, why }) {
  if (needed === undefined) return notice(`These labels cannot be tested: ${why}`);
  const goal = `The goal is at most ${exactPercent(risk)} wrong among accepted answers.`;
  const last = element("summary", {}, "The last test gave no guarantee. Why?");
  return [
    element(
      "p",
      {},
      element("strong", { id: "needed" }, count(needed, "more label")),
      ` until the next test. ${goal}`,
    ),
    bar(labels / (labels + needed)),
    why && element("details", { className: "more", open: !left }, last, element("p", {}, why)),
    needed > left &&
      notice(
        `The file has ${count(left, "answer")} left to label, which is too few. ` +
          "Rows that are added to it show up here by themselves.",
      ),
  ];
}

export function finish({ summary, notes, output, saved, replaces }, { save, goOn }) {
  const [promise, ...details] = summary.split("\n");
  const path = element("code", {}, output);
  const button = (id, className, text, onclick) =>
    element("button", { id, className, onclick }, text);
  const word = /^[\w./-]+$/.test(output) ? output : `'${output.replaceAll("'", "'\\''")}'`;
  return [
    element(
      "div",
      { className: "verdict good" },
      element("h2", {}, saved ? "The calibration is made" : "The guarantee is reached"),
      element("p", {}, promise),
    ),
    details.map((line) => element("p", {}, line)),
    notes.map((line) => help(line)),
    saved
      ? [
          element("p", { id: "written" }, "It is in ", path, ". Deploy it, and later audit it:"),
          element(
            "pre",
            {},
            `semuq serve --upstream URL --calibration ${word} --record newer.jsonl\n`,
            `semuq audit newer.jsonl --calibration ${word}`,
          ),
        ]
      : element("p", {}, replaces ? "It will replace " : "It will be written to ", path, "."),
    element(
      "div",
      { className: "buttons" },
      !saved && button("calibrate", "", "Make the calibration", save),
      goOn && button("go-on", "quiet", "Keep labelling", goOn),
    ),
  ];
}
