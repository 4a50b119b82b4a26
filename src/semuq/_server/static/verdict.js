// Says what a result means: a verdict in words, the scale, and what was and was not used.
import { count, element, exactPercent, help, notice, percent, shortened, titled } from "./dom.js";
import { CUT, bar, disputedFields, valueText, verb } from "./evidence.js";

const MOST_RIVALS = 3;
const BRIEF = 60; // characters
const SAID_ELSEWHERE = ["needs_more_samples", "refused", "no_claim"];
const PARTS = { match: "Other answers", ground: "Passages", logprob: "Log-probabilities" };

export function guarantee({ risk, confidence }) {
  return (
    `With ${exactPercent(confidence)} confidence, at most ${exactPercent(risk)} of accepted ` +
    "answers are wrong, on questions like those of the calibration."
  );
}

/** `given` has the answer, samples and passages that were scored; `groups` have their sides. */
export function verdict(result, given, groups, settings) {
  const [tone, title] = headline(result, groups, settings);
  const scored = result.uncertainty !== null;
  const findings = scored
    ? found(result.explanation, given, groups, settings)
    : [whyNot(result, settings)];
  return [
    element(
      "div",
      { className: `verdict ${tone}` },
      element("h2", { id: "verdict" }, title),
      findings.map((words) => element("p", { className: "finding" }, words)),
    ),
    remarks(result, given, settings).map((text) => notice(text)),
    scored && scale(result, settings),
    settings.calibration &&
      element(
        "p",
        { id: "guarantee", className: "help" },
        chance(result),
        guarantee(settings.calibration),
      ),
    parts(result.parts ?? {}),
  ];
}

function headline({ uncertainty, accept, flags, withheld }, groups, { traits }) {
  if (withheld) return ["bad", "Answer withheld"];
  if (uncertainty === null) return ["", "No score"];
  if (flags.includes("needs_more_samples")) return ["", "Too few answers to decide"];
  if (flags.includes("refused")) return ["bad", "The model declined to answer"];
  if (flags.includes("no_claim")) return ["", "The answer makes no claim"];
  if (accept !== undefined) return accept ? ["good", "Accepted"] : ["bad", "Not accepted"];
  if (traits.one_scale) return uncertainty < CUT ? ["good", "Supported"] : ["bad", "Doubtful"];
  // Without a calibration, other methods' scores have no level that means "doubtful".
  if (!groups.length) return ["", "Scored"];
  return ["", groups.length > 1 ? "The answers differ" : "The other answers agree"];
}

function whyNot({ reason, message }, { traits, calibration }) {
  const fewest = calibration?.rounds[0] || traits.min_samples || 1;
  const inThePagesWords = {
    too_few_samples: `Give at least ${count(fewest, "other answer")}.`,
    no_context: "Give at least one passage to check the answer against.",
    no_answer: "Give the answer to check.",
  };
  return [`${message[0].toUpperCase()}${message.slice(1)}. `, inThePagesWords[reason]];
}

function found(explanation, given, groups, { traits }) {
  if (!explanation) return [];
  const { sentences, focus } = explanation;
  const against = sentences.find(({ source }) => source?.contradicts);
  // An answer with no one point, such as a summary, stands or falls by its sentences.
  const hasPoint = groups.length > 0 && (focus.length > 0 || groups[0].agrees != null);
  const bySentence = traits.one_scale && sentences.length > 0 && !hasPoint;
  return [
    against && ["The passages say otherwise: ", rivals([against.source.text], 160)],
    bySentence ? inSentences(explanation) : (inFields(explanation) ?? inGroups(groups, given)),
  ].filter(Boolean);
}

function inSentences({ sentences, unsupported }) {
  const weak = sentences.filter(({ uncertainty }) => uncertainty >= CUT);
  if (!weak.length) return "No sentence lacks support.";
  const subject = sentences.length > 1 ? `${weak.length} of ${sentences.length} sentences` : "It";
  const words = [...new Set(unsupported.map(({ text }) => shortened(text, 32)))];
  const named = words
    .slice(0, MOST_RIVALS)
    .map((text, at) => [at ? ", " : ": ", element("bdi", {}, text)]);
  return [`${subject} ${verb("lack", weak)} support`, named.length ? named : "."];
}

function inFields(explanation) {
  const [worst, ...others] = disputedFields(explanation);
  if (!worst?.path || !worst.alternatives.length) return null;
  const total = explanation.groups.reduce((sum, { members }) => sum + members.length, 0);
  const share = worst.alternatives.reduce((sum, one) => sum + one.share, 0);
  const against = Math.round(share * total);
  return [
    `${against} of ${total} ${verb("disagree", { length: against })} on `,
    element("code", {}, worst.path),
    ": ",
    rivals(worst.alternatives.map(({ value }) => valueText(value))),
    others.length > 0 && ` (and some on ${count(others.length, "more field")})`,
  ];
}

function inGroups(groups, { answer }) {
  if (!groups.length) return null;
  const members = (some) => some.flatMap((group) => group.members);
  const said = (some) => {
    const texts = some.map(({ gist, text }) => gist || text);
    // Long texts are told apart better in the list below than by their first words.
    return texts.slice(0, MOST_RIVALS).every((text) => text.length <= BRIEF)
      ? [": ", rivals(texts)]
      : ".";
  };
  const total = members(groups).length;
  if (answer && groups[0].agrees != null) {
    const against = groups.filter(({ agrees }) => !agrees);
    if (!against.length) return `All ${total} other answers agree with it.`;
    const { length } = members(against);
    return [`${length} of ${total} ${verb("disagree", { length })}`, said(against)];
  }
  if (groups.length === 1) return [`All ${total} agree with each other`, said(groups)];
  return [`The ${total} answers say ${groups.length} different things`, said(groups)];
}

function rivals(texts, most = BRIEF) {
  const distinct = [...new Set(texts.map((text) => shortened(text, most)))];
  const named = distinct.slice(0, MOST_RIVALS).map((text) => element("bdi", {}, text));
  const all = distinct.length > MOST_RIVALS ? [...named, "something else"] : named;
  return all.map((one, at) => [at > 0 && " or ", one]);
}

/** What was given and not used, what is lacking, and the result's flags. */
function remarks({ flags, n_samples: used, uncertainty }, given, settings) {
  const { traits, calibration, method } = settings;
  const pasted = given.samples.filter(Boolean).length;
  const needed = calibration?.n_samples - used;
  const early = calibration?.rounds.length > 1;
  return [
    flags.includes("needs_more_samples") &&
      `The calibration needs ${early ? "up to " : ""}${calibration.n_samples} other answers, and has ${used}. Add ${needed} more.`,
    calibration &&
      traits.reads_samples &&
      uncertainty !== null &&
      used < pasted &&
      `Only the first ${used} of the ${pasted} other answers were used: the calibration decides with that many.`,
    given.answer &&
      !traits.uses_answer &&
      `The method ${method} ignores the answer to check. It measures only how far the other answers agree with each other.`,
    pasted > 0 && !traits.reads_samples && `The method ${method} ignores the other answers.`,
    given.passages.length > 0 &&
      !traits.reads_context &&
      `The method ${method} does not check the answer against the passages. A server started with --method blend or ground does.`,
    ...flags
      .filter((flag) => !SAID_ELSEWHERE.includes(flag))
      .map((flag) => settings.flags[flag] ?? flag),
  ].filter(Boolean);
}

function chance({ p_correct }) {
  return p_correct != null && `About ${percent(p_correct)} of answers with this score were right. `;
}

function scale({ uncertainty, n_samples }, { traits, calibration, method }) {
  const from = traits.reads_samples
    ? `${method}, from ${count(n_samples, "other answer")}`
    : method;
  const score = element("strong", { id: "score" }, uncertainty.toFixed(2));
  const figure = element(
    "p",
    { className: "figure" },
    "Uncertainty ",
    score,
    element("small", {}, from),
  );
  // A rule that stops early has another threshold in each round.
  const threshold =
    calibration?.n_samples === n_samples || !traits.reads_samples
      ? calibration?.threshold
      : undefined;
  const accepts = threshold !== undefined && `Accepted up to ${Number(threshold.toPrecision(3))}. `;
  if (!traits.one_scale) {
    return [
      figure,
      help(accepts, "0 is full agreement, and higher is less certain. It is not a probability."),
    ];
  }
  const at = (className, place) => {
    const node = element("span", { className });
    node.style.left = percent(place);
    return node;
  };
  const cut = calibration ? threshold : CUT;
  const track = element(
    "div",
    { className: "scale" },
    cut !== undefined && at("cut", cut),
    at("needle", uncertainty),
  );
  const ends = ["0: full support", "1: none"].map((end) => element("span", {}, end));
  const reading = calibration ? accepts : `From ${CUT} up, an answer is doubtful. `;
  return [
    figure,
    track,
    element("p", { className: "help ends" }, ends),
    help(reading, "It is not a probability."),
  ];
}

function parts(scores) {
  const item = ([name, score]) =>
    element(
      "li",
      { className: "tally" },
      element("span", {}, PARTS[name] ?? name),
      element("span", { className: "count" }, score.toFixed(2)),
      bar(score, score < CUT ? "good" : "bad"),
    );
  const items = Object.entries(scores).map(item);
  const list = element("ul", { id: "parts", className: "plain" }, items);
  return titled("Uncertainty from each kind of evidence", items.length > 0 && list);
}
