// What the person has typed. It survives the example, and a reload of the tab.
import { Boxes } from "./boxes.js";
import { byId, direction } from "./dom.js";
import { PASSAGES, WITH_SAMPLES } from "./examples.js";
import { guarantee } from "./verdict.js";

const STORED = `semuq draft ${location.pathname}`;
const BLANK = { question: "", answer: "", samples: ["", "", ""], passages: [] };
const samples = new Boxes(byId("samples"), "answer");
const passages = new Boxes(byId("passages"), "passage");

export const asking = () => byId("form").elements.mode.value === "ask";

/** The person's own text and the example, which each keep their edits. */
const drafts = { own: BLANK, example: null, shown: "own", ...stored() };

function stored() {
  try {
    return JSON.parse(sessionStorage.getItem(STORED));
  } catch {
    return null; // the browser forbids storage
  }
}

export function remember() {
  const [question, answer] = [byId("question"), byId("answer")];
  for (const box of [question, answer]) box.dir = direction(box.value);
  drafts[drafts.shown] = {
    question: question.value,
    answer: answer.value,
    samples: samples.texts,
    passages: passages.texts,
  };
  try {
    sessionStorage.setItem(STORED, JSON.stringify(drafts));
  } catch {
    // Storage is forbidden or full; the text is still on the page.
  }
}

export function showDraft() {
  const draft = drafts[drafts.shown];
  byId("question").value = draft.question;
  byId("answer").value = draft.answer;
  samples.texts = draft.samples;
  passages.texts = draft.passages;
  byId("example").textContent = drafts.shown === "own" ? "Try an example" : "Back to my text";
  remember();
}

/** Returns whether the example is now shown. */
export function swapExample(settings) {
  const { reads_samples = true, reads_context = false } = settings?.traits ?? {};
  const pool = WITH_SAMPLES.samples;
  const length = reads_samples ? settings?.calibration?.n_samples || pool.length : 0;
  drafts.example ??= {
    ...WITH_SAMPLES,
    samples: Array.from({ length }, (_, at) => pool[at % pool.length]),
    passages: reads_context ? PASSAGES : [],
  };
  drafts.shown = drafts.shown === "own" ? "example" : "own";
  showDraft();
  return drafts.shown === "example";
}

/** What would be sent now. */
export function typed() {
  const shared = { question: byId("question").value.trim(), passages: passages.filled };
  if (asking()) return { ...shared, model: byId("model").value.trim() };
  return { ...shared, answer: byId("answer").value.trim() || null, samples: samples.filled };
}

/** Say beside each box what this server's method and calibration want of it. */
export function describe({ method, traits, calibration }) {
  const ignored = `${method} ignores`;
  const needsAnswer = traits.needs_answer || calibration?.uses_answer;
  const needed = calibration?.n_samples
    ? `the calibration uses ${calibration.rounds.length > 1 ? "up to " : ""}${calibration.n_samples}`
    : traits.min_samples && `at least ${traits.min_samples}`;
  const hints = {
    answer: traits.uses_answer ? (needsAnswer ? "" : "optional") : `${ignored} it`,
    samples: traits.reads_samples ? needed || "optional" : `${ignored} them`,
    passages: traits.needs_context
      ? ""
      : traits.reads_context
        ? "optional"
        : "checked only by the methods ground and blend",
  };
  for (const [id, hint] of Object.entries(hints)) byId(`${id}-hint`).textContent = hint;
  if (!traits.reads_samples && !samples.filled.length) samples.texts = [];
  if (traits.reads_context && !passages.texts.length) passages.texts = [""];
  if (calibration) byId("promise")?.replaceChildren(guarantee(calibration));
}
