// Draws what stands for and against an answer: its fields, the passages and the other answers.
import { element, help, percent, quoted, titled } from "./dom.js";

export const CUT = 0.5;
export const valueText = (value) => JSON.stringify(value) ?? "null";

/** A reply is a text, or an assistant message that calls tools. */
export function replyText(reply) {
  if (typeof reply !== "object" || reply === null) return String(reply ?? "");
  const calls = (reply.tool_calls ?? []).map(({ function: f }) => `${f?.name}(${f?.arguments})`);
  return [reply.content, ...calls].filter(Boolean).join("\n");
}

export function bar(share, tone = "") {
  const node = element("span", { className: `bar ${tone}` }, element("span"));
  node.firstChild.style.width = percent(share);
  return node;
}

/** Most doubtful first. */
export function disputedFields({ fields }) {
  const disputed = fields.filter((one) => one.alternatives.length || one.uncertainty >= CUT);
  return disputed.sort((a, b) => b.uncertainty - a.uncertainty);
}

/** Where the method does not tell who agrees with the answer, its very text shows one group that does. */
export function sidedGroups({ groups }, answer, samples) {
  const repeats = ({ members }) => members.some((at) => replyText(samples[at]) === answer);
  const own = answer ? groups.find(repeats) : undefined;
  return groups.map((group) => ({ ...group, agrees: group.agrees ?? (own && group === own) }));
}

export function fieldTable(explanation, { numbers = true } = {}) {
  const disputed = disputedFields(explanation);
  const agreed = explanation.fields.filter((one) => !disputed.includes(one));
  const rival = ({ value, share }) =>
    element("li", {}, quoted("code", valueText(value)), element("small", {}, ` ${percent(share)}`));
  const line = ({ path, value, uncertainty, alternatives }) =>
    element(
      "tr",
      { className: uncertainty >= CUT ? "doubtful" : "" },
      element("th", { scope: "row" }, quoted("code", path || "(all)")),
      element("td", {}, quoted("code", valueText(value))),
      element("td", {}, element("ul", { className: "plain" }, alternatives.map(rival))),
      numbers && element("td", { className: "number" }, uncertainty.toFixed(2)),
    );
  const table = (fields) => {
    const names = ["Field", "Value", "Others give"].map((name) => element("th", {}, name));
    const last = numbers && element("th", { className: "number" }, "Doubt");
    const head = element("thead", {}, element("tr", {}, names, last));
    return element("table", { className: "fields" }, head, element("tbody", {}, fields.map(line)));
  };
  const rest = element("summary", {}, `Fields that nothing disputes: ${agreed.length}`);
  return titled(
    "Fields",
    disputed.length > 0 && table(disputed),
    agreed.length > 0 && element("details", { className: "more" }, rest, table(agreed)),
  );
}

/** Each sentence that makes a claim, over the place that supports or contradicts it. */
export function sourceList({ sentences }, nameOf) {
  const item = ({ text, source, uncertainty }) => {
    let [tone, finding] = ["bad", "No support found in the passages"];
    if (source?.contradicts) finding = `Contradicted by ${nameOf(source.passage)}`;
    else if (source && uncertainty >= CUT) finding = `Not borne out by ${nameOf(source.passage)}`;
    else if (source) [tone, finding] = ["good", `Supported by ${nameOf(source.passage)}`];
    return element(
      "li",
      { className: tone },
      quoted("p", text),
      element("p", { className: "finding" }, finding),
      source && quoted("blockquote", source.text),
    );
  };
  const items = sentences.filter((one) => one.source || one.uncertainty >= CUT).map(item);
  const list = element("ol", { id: "sources", className: "plain" }, items);
  return titled("What the passages say", items.length > 0 && list);
}

export function groupList(groups, samples, title) {
  const total = groups.reduce((sum, { members }) => sum + members.length, 0);
  const item = ({ text, gist, share, members, agrees }) => {
    const [tone, side] = { true: ["good", "agree"], false: ["bad", "disagree"] }[agrees] ?? [];
    const tally = `${members.length} of ${total}`;
    const heading = element(
      "summary",
      {},
      quoted("span", gist || text, "text"),
      element("span", { className: "count" }, side ? `${tally} ${verb(side, members)}` : tally),
      bar(share, tone),
    );
    const answers = members.map((at) => quoted("li", replyText(samples[at])));
    return element("li", {}, element("details", {}, heading, element("ul", {}, answers)));
  };
  const list = element("ol", { id: "groups", className: "plain" }, groups.map(item));
  return titled(title, groups.length > 0 && [list, help("Open a group to read its answers.")]);
}

export const verb = (word, subjects) => (subjects.length === 1 ? `${word}s` : word);
