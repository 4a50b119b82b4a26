// Draws a text with its explanation's marks.
import { direction, element, graphemes, help } from "./dom.js";

/**
 * Cut the text into runs that lie in the same span of each layer, or in none.
 * Spans count code points, as Python does. A run never ends inside what a reader sees as one
 * character, such as a flag or a letter with its accent.
 */
function runs(text, layers) {
  const painted = layers.map((spans) => {
    const owners = new Array(text.length);
    for (const span of spans) owners.fill(span, span.start, span.end);
    return owners;
  });
  const found = [];
  let end = 0;
  for (const letter of graphemes(text)) {
    const start = end;
    end += Array.from(letter).length;
    const within = painted.map((owners) => owners.slice(start, end).find(Boolean));
    const last = found.at(-1);
    if (last?.within.every((span, layer) => span === within[layer])) last.text += letter;
    else found.push({ text: letter, within });
  }
  return found;
}

/** The answer with its doubtful words marked, and a key to the marks. */
export function markedAnswer(answer, explanation, { numbers = true } = {}) {
  const { unsupported = [], sentences = [], fields = [] } = explanation ?? {};
  const isProse = sentences.length > 0 || !(fields.length || explanation?.focus.length);
  const focus = isProse ? (explanation?.focus ?? []) : [];
  const numbered = numbers && sentences.length > 1;
  const className = isProse ? "" : "code";
  const node = element("p", { id: "marked", className, dir: isProse ? direction(answer) : "ltr" });
  let [parent, current] = [node, undefined];
  for (const { text, within } of runs(answer, [sentences, focus, unsupported])) {
    const [sentence, inFocus, doubted] = within;
    if (sentence !== current) {
      parent = sentence ? node.appendChild(element("span", { className: "sentence" })) : node;
      if (sentence && numbered) node.append(sentenceScore(sentence));
      current = sentence;
    }
    if (doubted && sentence && sentences.length > 1) parent.classList.add("doubtful");
    const drawn = doubted ? element("mark", {}, text) : text;
    parent.append(inFocus ? element("span", { className: "focus" }, drawn) : drawn);
  }
  const key = [
    focus.length > 0 && "Underlined words answer the question. ",
    unsupported.length > 0 && "Highlighted words lack support. ",
    numbered && "The small numbers are each sentence's uncertainty.",
  ];
  return [node, key.some(Boolean) && help(key)];
}

function sentenceScore({ uncertainty }) {
  return element(
    "sup",
    { dir: "ltr", title: "This sentence's uncertainty" },
    uncertainty.toFixed(2),
  );
}

/** A passage, with the places that the answer's sentences rest on or go against. */
export function markedPassage(passage, sources) {
  const parts = runs(passage, [sources]).map(({ text, within: [source] }) => {
    const className = source?.contradicts ? "contradicts" : "supports";
    return source ? element("mark", { className }, text) : text;
  });
  return element("p", { className: "passage", dir: direction(passage) }, parts);
}
