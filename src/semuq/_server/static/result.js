// Draws a result: the score, the answer with its doubtful parts marked, and the groups.
import { element } from "./dom.js";

const percent = (share) => `${Math.round(100 * share)}%`;
const chip = (text, tone = "") => element("li", { className: `chip ${tone}` }, text);

export function summary(result) {
  const scored = result.uncertainty !== null;
  const chips = [
    result.withheld && chip("Answer withheld", "bad"),
    scored && result.accept === true && chip("Accepted", "good"),
    scored && result.accept === false && chip("Doubtful", "bad"),
    result.p_correct != null && chip(`${percent(result.p_correct)} likely to be correct`),
    chip(`${result.n_samples} samples`),
    chip(`method: ${result.method}`),
    ...result.flags.map((flag) => chip(flag.replaceAll("_", " "), "bad")),
  ];
  const note = scored ? "Higher is less certain. It is not a probability." : result.message;
  return [
    element("h2", {}, "Uncertainty"),
    element("p", { id: "score" }, scored ? result.uncertainty.toFixed(2) : "No score"),
    element("p", { className: scored ? "help" : "notice" }, note),
    element("ul", { className: "chips" }, chips),
  ];
}

export function details(answer, samples, explanation) {
  const nodes = [];
  if (answer) nodes.push(element("h2", {}, "The answer"), ...markedAnswer(answer, explanation));
  if (explanation?.groups.length) {
    const groups = explanation.groups.map((one) => group(one, samples));
    nodes.push(element("h2", {}, "Answers that agree"), element("ol", { id: "groups" }, groups));
  }
  return nodes;
}

function markedAnswer(answer, explanation) {
  const { unsupported = [], sentences = [] } = explanation ?? {};
  // Positions count code points, as Python does; a JavaScript string counts UTF-16 units.
  const characters = Array.from(answer);
  const text = (start, end) => characters.slice(start, end).join("");

  const words = (start, end) =>
    weave(start, end, unsupported, text, (from, to) => element("mark", {}, text(from, to)));
  const sentence = (start, end, { uncertainty }) => {
    const doubtful = unsupported.some((span) => span.start < end && span.end > start);
    const score = element("sup", { title: "This sentence's uncertainty" }, uncertainty.toFixed(2));
    const className = doubtful ? "sentence doubtful" : "sentence";
    return [element("span", { className }, words(start, end)), score];
  };
  const parts = weave(0, characters.length, sentences, words, sentence);
  const key =
    "Marked words have little support in the other answers, and their sentences are shaded. " +
    "Each sentence is followed by its own uncertainty.";
  return [
    element("p", { id: "marked", dir: "auto" }, parts),
    ...(unsupported.length + sentences.length ? [element("p", { className: "help" }, key)] : []),
  ];
}

/** Cover start..end, drawing what lies in the ordered `spans` one way and the rest another. */
function weave(start, end, spans, drawGap, drawSpan) {
  const parts = [];
  let position = start;
  for (const span of spans) {
    const [from, to] = [Math.max(span.start, position), Math.min(span.end, end)];
    if (from >= to) continue;
    parts.push(drawGap(position, from), drawSpan(from, to, span));
    position = to;
  }
  return [...parts, drawGap(position, end)].flat();
}

function group({ text, share, members }, samples) {
  const bar = element("span", { className: "bar" }, element("span"));
  bar.firstChild.style.width = percent(share);
  const count = `${members.length} · ${percent(share)}`;
  const heading = element(
    "summary",
    {},
    element("span", { className: "text", dir: "auto" }, text),
    element("span", { className: "count" }, count),
    bar,
  );
  const answers = members.map((index) => element("li", { dir: "auto" }, String(samples[index])));
  return element("li", {}, element("details", {}, heading, element("ul", {}, answers)));
}
