// Draws one answer with what a person needs to judge it.
import { element, help, notice, quoted, titled } from "./dom.js";
import { fieldTable, groupList, sidedGroups, sourceList } from "./evidence.js";
import { markedAnswer, markedPassage } from "./marks.js";

const MARKED = { right: "right", wrong: "wrong", skip: "skipped" };

export function card(shown) {
  const { question, answer = "", explanation, samples, gold, uncertainty = null } = shown;
  const options = { numbers: uncertainty !== null };
  const title = shown.stands_in ? "The most agreed answer" : "Answer";
  const main = [
    titled("Question", question && Object.assign(quoted("p", question), { id: "question" })),
    titled(title, answer ? markedAnswer(answer, explanation, options) : help("(empty)")),
    explanation && fieldTable(explanation, options),
    titled("Reference", gold.length > 0 && element("p", { id: "gold" }, either(gold))),
    shown.note && notice(shown.note),
    element("ul", { id: "opinions", className: "plain" }),
    help(shown.place, options.numbers && ` · uncertainty ${uncertainty.toFixed(2)}`),
  ];
  const evidence = [
    shown.grounded && explanation && sourceList(explanation, (at) => `passage ${at + 1}`),
    passages(shown),
    groupList(grouped(shown), samples, "Other answers"),
  ];
  return [element("div", {}, main), element("aside", {}, evidence)];
}

/** Where the method makes no groups, equal texts do. */
function grouped({ explanation, answer, samples = {} }) {
  if (explanation?.groups.length) return sidedGroups(explanation, answer, samples);
  const places = Object.keys(samples);
  return [...new Set(Object.values(samples))].map((text) => {
    const members = places.filter((at) => samples[at] === text);
    return { text, members, share: members.length / places.length };
  });
}

function either(texts) {
  return texts.map((text, at) => [at > 0 && " · ", element("bdi", {}, text)]);
}

function passages({ passages: texts, explanation }) {
  const sources = (explanation?.sentences ?? []).map(({ source }) => source).filter(Boolean);
  const item = (text, at) =>
    element(
      "li",
      {},
      markedPassage(
        text,
        sources.filter(({ passage }) => passage === at),
      ),
    );
  const list = element(
    "ol",
    { id: "passages", tabIndex: 0, ariaLabel: "Passages" },
    texts.map(item),
  );
  return titled("Passages", texts.length > 0 && list);
}

/** Earlier verdicts on the answer. A judge's may arrive while the answer is on show. */
export function opinions(list) {
  return list.map(({ kind, verdict, by, why }) => {
    const mark = element("strong", {}, MARKED[verdict] ?? "");
    const judge = verdict
      ? [`Proposed by ${by}: `, mark, ". Only your own verdict counts."]
      : why
        ? `No proposal from ${by}: ${why}`
        : `Asking ${by}…`;
    const words = {
      own: ["The file has it as ", mark, "."],
      fair: ["In the random order it was ", mark, "."],
      triage: ["In triage it was ", mark, "."],
      model: judge,
    };
    return element("li", {}, words[kind]);
  });
}
