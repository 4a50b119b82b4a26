// The review: shows the next answer, and sends each verdict the moment that it is given.
import { call } from "./api.js";
import { card, opinions } from "./card.js";
import { byId, element, fill, help, shortened } from "./dom.js";
import { finish, progress, tally } from "./progress.js";

const KEYS = { r: "right", w: "wrong", s: "skip", u: "undo", backspace: "undo" };
const POLL_MS = 1000;
const UNSEEN_MS = 600; // a key pressed this soon after another tab moved on was for the old answer
const buttons = Array.from(byId("marks").children);

let state = null;
let sending = false;
let sent = 0; // a poll's reply is out of date once a verdict has been sent after it
let blindUntil = 0;
let goingOn = false; // past the guarantee, by the person's choice
let unsaved = null; // why the last change failed
const own = []; // the answers that this tab has labelled, for undo
const drawn = new Map();

const send = (path, body) => call(path, { body, key: decodeURIComponent(location.hash.slice(1)) });
const finished = () => Boolean(state?.progress?.ready) && !goingOn;

/** Draws only what has changed, so that a poll leaves focus, selection and scrolling alone. */
function redraw(id, from, draw) {
  const now = JSON.stringify(from);
  if (drawn.get(id) === now) return false;
  drawn.set(id, now);
  fill(byId(id), draw());
  return true;
}

function show() {
  const { card: next, file, notes, last } = state;
  const ready = state.progress?.ready;
  document.title = `${file} · semuq review`;
  redraw("file", file, () => file);
  redraw("tally", tally(state), () => tally(state));
  redraw("progress", [state.progress, notes], () => progress(state));
  byId("finish").hidden = !ready;
  byId("card").hidden = finished();
  if (redraw("card", next?.key ?? null, () => (next ? card(next) : nothingLeft()))) {
    drawn.delete("opinions");
    byId("card").focus({ preventScroll: true });
    scrollTo(0, 0);
  }
  if (next) redraw("opinions", next.opinions, () => opinions(next.opinions));
  const actions = { save: calibrate, goOn: next && !goingOn && goOn };
  if (redraw("finish", [ready, goingOn], () => ready && finish(ready, actions)) && finished()) {
    (byId("calibrate") ?? byId("go-on"))?.focus();
  }
  for (const button of buttons) {
    button.ariaDisabled = button.dataset.verdict === "undo" ? !last : !next || finished();
  }
}

function nothingLeft() {
  const more = help("Rows that are added to the file show up here by themselves.");
  return element("div", {}, element("p", { id: "question" }, "No answer is left to label."), more);
}

function goOn() {
  goingOn = true;
  show();
  byId("card").focus();
}

const say = (...words) => fill(byId("said"), words);

function complain(error, prefix = "") {
  const advice = error?.needsKey ? "Open the link that semuq review printed." : error?.advice;
  byId("error").hidden = !error;
  byId("error").textContent = error ? `${prefix}${error.message} ${advice ?? ""}` : "";
}

/** Nothing moves on until the server has the change on its disk. Returns whether it has. */
async function change(path, body) {
  [sending, unsaved] = [true, null];
  sent += 1;
  say("Saving…");
  try {
    state = await send(path, body);
    complain(null);
    show();
  } catch (error) {
    unsaved = error;
    complain(error, "Not saved. ");
  }
  say();
  sending = false;
  return !unsaved;
}

async function calibrate() {
  if (!sending) await change("v1/calibration", {});
}

async function mark(verdict) {
  const button = buttons.find(({ dataset }) => dataset.verdict === verdict);
  if (!state || sending || button.ariaDisabled === "true" || performance.now() < blindUntil) return;
  const { card: shown, kind, last } = state;
  const key = verdict === "undo" ? (own.at(-1) ?? last) : shown.key;
  if (!(await change("v1/verdicts", { key, verdict, kind }))) return;
  if (verdict === "undo") {
    own.pop();
    return say("Undone. Label this answer again.");
  }
  own.push(key);
  const skipped = kind === "fair" ? "skipped, which counts as wrong" : "skipped";
  const answer = element("bdi", {}, shortened(shown.answer ?? shown.place, 32));
  say(`Saved as ${verdict === "skip" ? skipped : verdict}: `, answer);
}

/** Picks up other tabs' verdicts, new rows, a judge's proposal, and a server that is back. */
async function poll() {
  const before = sent;
  try {
    const now = sending ? null : await send("v1/review");
    if (now && before === sent) adopt(now);
  } catch (error) {
    if (!unsaved) complain(error, "Your verdicts so far are saved. ");
  }
  setTimeout(poll, POLL_MS);
}

function adopt(now) {
  if (!state && now.kind === "fair") {
    say(
      "Judge the answer, not the agreement: a model can repeat a mistake. A skip counts as wrong.",
    );
  } else if (state?.card && state.card.key !== now.card?.key) {
    blindUntil = performance.now() + UNSEEN_MS;
    say("The review has moved on elsewhere, so this is another answer.");
    unsaved = null;
  }
  if (!unsaved) complain(null);
  else if (!unsaved.status)
    complain({ message: "The server is back, so try again." }, "Not saved. ");
  state = now;
  show();
}

for (const button of buttons) button.addEventListener("click", () => mark(button.dataset.verdict));
document.addEventListener("keydown", ({ key, code, repeat, ctrlKey, metaKey, altKey }) => {
  if (repeat || ctrlKey || metaKey || altKey) return;
  // On a keyboard of another script, the key in the letter's place.
  const letter = /^[ -~]+$/.test(key) ? key : code.replace("Key", "");
  const verdict = KEYS[letter.toLowerCase()];
  if (verdict) mark(verdict);
});
poll();
