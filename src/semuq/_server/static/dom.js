// Small helpers that every page uses.

/** Make an element. Strings become text nodes, so no text is ever read as markup. */
export function element(tag, properties = {}, ...children) {
  return fill(Object.assign(document.createElement(tag), properties), children);
}

/** Replace what a node holds. Children may be nested in lists, and the false ones are left out. */
export function fill(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

export const byId = (id) => document.getElementById(id);
export const help = (...children) => element("p", { className: "help" }, children);
export const notice = (...children) => element("p", { className: "notice" }, children);
export const percent = (share) => `${Math.round(100 * share)}%`;
export const exactPercent = (share) => `${Number((100 * share).toPrecision(6))}%`;
export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

/** A heading over its content, or nothing where there is none. */
export function titled(title, ...content) {
  return content.flat(Infinity).some(Boolean) && [element("h2", {}, title), content];
}

const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}]/u;

/** By most of the words: a browser goes by the first letter, which may be a Latin name's. */
export function direction(text) {
  const words = text.slice(0, 2000).match(/[\p{L}\p{M}]+/gu) ?? [];
  const leftwards = words.filter((word) => RIGHT_TO_LEFT.test(word)).length;
  return leftwards && 2 * leftwards >= words.length ? "rtl" : "ltr";
}

/** Somebody's text, in its own direction. */
export function quoted(tag, text, className = "") {
  return element(tag, { className, dir: direction(text) }, text);
}

export function graphemes(text) {
  return Array.from(new Intl.Segmenter().segment(text), ({ segment }) => segment);
}

export function shortened(text, most) {
  const letters = graphemes(
    text
      .trim()
      .replace(/\s+/g, " ")
      .slice(0, 20 * most),
  );
  return letters.length > most ? `${letters.slice(0, most).join("").trim()}…` : letters.join("");
}
