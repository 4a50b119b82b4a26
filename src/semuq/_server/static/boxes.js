// A list of text boxes, one for each answer or passage, with add and remove.
import { direction, element } from "./dom.js";

export class Boxes {
  /** `root` is a fieldset, and `noun` names one box. It sends "input" whenever its texts change. */
  constructor(root, noun) {
    const button = (text, onclick) =>
      element("button", { type: "button", className: "quiet small", onclick }, text);
    this.noun = noun;
    this.list = element("ol", { className: "boxes plain" });
    this.adder = button(`Add ${noun}`, () => this.insert("", this.list.children.length));
    this.restorer = button("Undo remove", () => this.insert(...this.removed.pop()));
    this.splitter = button("", () => this.split());
    const buttons = [this.adder, this.restorer, this.splitter];
    root.append(this.list, element("div", { className: "buttons" }, buttons));
    root.addEventListener("input", () => this.refresh());
    this.texts = [];
  }

  get texts() {
    return Array.from(this.list.querySelectorAll("textarea"), (box) => box.value);
  }

  set texts(texts) {
    this.removed = [];
    this.list.replaceChildren(...texts.map((text) => this.box(text)));
    this.refresh();
  }

  get filled() {
    return this.texts.map((text) => text.trim()).filter(Boolean);
  }

  box(value) {
    const onclick = () => this.remove(item);
    const remover = element("button", { type: "button", className: "remove", onclick }, "×");
    const item = element("li", {}, element("textarea", { rows: 2, value }), remover);
    return item;
  }

  insert(text, at) {
    const item = this.list.insertBefore(this.box(text), this.list.children[at] ?? null);
    this.changed(item);
  }

  remove(item) {
    const text = item.firstChild.value;
    if (text.trim()) this.removed.push([text, Array.from(this.list.children).indexOf(item)]);
    const neighbour = item.nextSibling ?? item.previousSibling;
    item.remove();
    this.changed(neighbour);
  }

  split() {
    this.texts = this.pieces();
    this.changed(this.list.lastChild);
  }

  /** A lone box may hold a whole list, as JSON or a line each. Only the person can tell. */
  pieces() {
    const [text, ...others] = this.filled;
    if (!text || others.length) return [];
    try {
      const list = JSON.parse(text);
      const isTexts = Array.isArray(list) && list.every((one) => typeof (one ?? "") === "string");
      return isTexts ? list.filter(Boolean) : [];
    } catch {
      return text.split("\n").filter((line) => line.trim());
    }
  }

  changed(toFocus) {
    (toFocus?.firstChild ?? this.adder).focus();
    this.list.dispatchEvent(new Event("input", { bubbles: true }));
  }

  refresh() {
    for (const [at, { firstChild: box, lastChild }] of Array.from(this.list.children).entries()) {
      box.ariaLabel = `${this.noun} ${at + 1}`;
      box.dir = direction(box.value);
      lastChild.ariaLabel = lastChild.title = `Remove ${box.ariaLabel}`;
    }
    const { length } = this.pieces();
    this.splitter.textContent = `Split into ${length} ${this.noun}s`;
    this.splitter.hidden = length < 2;
    this.restorer.hidden = !this.removed.length;
  }
}
