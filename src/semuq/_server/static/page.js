// The page: scores pasted answers, or asks the model through the proxy, and shows the result.
import { Failure, call } from "./api.js";
import { byId, element, fill, help, titled } from "./dom.js";
import { fieldTable, groupList, replyText, sidedGroups, sourceList } from "./evidence.js";
import { asking, describe, remember, showDraft, swapExample, typed } from "./form.js";
import { markedAnswer } from "./marks.js";
import { verdict } from "./verdict.js";

const form = byId("form");
let settings = null;
let pending = null; // cancels the one request in flight
let shownFor = null; // what was typed when the result on show was asked for

const send = (path, body, signal) => call(path, { body, signal, key: byId("key").value.trim() });

async function scorePasted({ question, answer, samples, passages }, signal) {
  const row = { question, answer, samples, context: passages };
  return [await send("v1/score?explain=true", row, signal), { answer, samples, passages }];
}

async function askModel({ question, model, passages }, signal) {
  if (!question) throw new Failure("Type a question first.");
  const messages = [{ role: "user", content: question }];
  if (passages.length) messages.unshift({ role: "system", content: passages.join("\n\n") });
  const reply = await send("v1/chat/completions?explain=true", { model, messages }, signal);
  const { answer = reply.choices?.[0]?.message, samples = [] } = reply.semuq;
  return [reply.semuq, { answer: replyText(answer), samples, passages, asked: true }];
}

function show(result, given) {
  const { answer, samples, passages, asked } = given;
  const { explanation } = result;
  const { uses_answer, reads_context } = settings.traits;
  const groups = explanation ? sidedGroups(explanation, uses_answer && answer, samples) : [];
  const place = (index) => (asked ? "the prompt" : `passage ${index + 1}`);
  fill(byId("summary"), verdict(result, given, groups, settings));
  fill(
    byId("details"),
    answer &&
      titled(
        result.withheld ? "Sent in its place" : "The answer",
        markedAnswer(answer, explanation),
      ),
    explanation && [
      fieldTable(explanation),
      reads_context && passages.length > 0 && sourceList(explanation, place),
      groupList(groups, samples, `The ${answer ? "other " : ""}answers, grouped by what they say`),
    ],
  );
}

function showFailure(error) {
  if (!(error instanceof Failure)) reportError(error);
  fill(
    byId("error"),
    element("strong", {}, error.message),
    error.advice && element("p", {}, error.advice),
  );
  byId("error").hidden = false;
  if (error.needsKey) {
    byId("key-field").hidden = false;
    byId("key").focus();
  }
}

/** Runs `work` with a clock and a way to cancel. */
async function waitingFor(work) {
  pending = new AbortController();
  const { signal } = pending;
  const began = performance.now();
  const tick = () =>
    (byId("elapsed").textContent = `${Math.floor((performance.now() - began) / 1000)} s`);
  const clock = setInterval(tick, 250);
  tick();
  showState();
  try {
    await work(signal);
  } catch (error) {
    if (signal.aborted) fill(byId("summary"), help("Cancelled."));
    else showFailure(error);
  }
  clearInterval(clock);
  pending = null;
  if (document.activeElement === byId("cancel")) byId("submit").focus();
  showState();
}

async function submit(event) {
  event.preventDefault();
  if (pending || lacksUpstream()) return;
  // The last result must not stand beside a question that it does not belong to.
  shownFor = null;
  byId("error").hidden = true;
  for (const id of ["summary", "details"]) fill(byId(id));
  const [request, score] = [typed(), asking() ? askModel : scorePasted];
  await waitingFor(async (signal) => {
    await loadSettings(signal);
    show(...(await score(request, signal)));
    shownFor = JSON.stringify(request);
  });
  const { top } = byId("result").getBoundingClientRect();
  if (byId("key") !== document.activeElement && (top < 0 || top > innerHeight / 2)) {
    byId("result").scrollIntoView();
  }
}

const lacksUpstream = () => asking() && settings !== null && !settings.proxy;

function showState() {
  const stale = shownFor !== null && shownFor !== JSON.stringify(typed());
  byId("stale").hidden = !stale;
  byId("result").classList.toggle("stale", stale);
  byId("paste").hidden = asking();
  byId("ask").hidden = !asking();
  byId("no-upstream").hidden = !lacksUpstream();
  byId("waiting").hidden = byId("cancel").hidden = !pending;
  byId("example").ariaDisabled = Boolean(pending);
  byId("submit").textContent = asking() ? "Ask" : "Score";
  // Not `disabled`, which would drop the keyboard's focus.
  byId("submit").ariaDisabled = Boolean(pending) || lacksUpstream();
}

/** Read again for each request, since the server may have been restarted with other choices. */
async function loadSettings(signal) {
  settings = await send("v1/settings", undefined, signal);
  describe(settings);
}

/** The list is only a convenience: without it, the model's name is typed. */
async function offerModels() {
  if (!asking() || !settings?.proxy) return;
  const { data } = await send("v1/models").catch(() => ({}));
  const names = Array.isArray(data) ? data.map(({ id }) => id) : [];
  fill(
    byId("models"),
    names.map((value) => element("option", { value })),
  );
  byId("model").value ||= settings.calibration?.sampling?.model ?? names[0] ?? "";
}

async function connect() {
  await loadSettings().catch(({ needsKey }) => needsKey && (byId("key-field").hidden = false));
  showState();
  await offerModels();
}

form.addEventListener("submit", submit);
form.addEventListener("input", () => {
  remember();
  showState();
});
form.addEventListener("change", ({ target }) => {
  if (target.name === "mode" || target.id === "key") connect();
});
document.addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
  if (key === "Enter" && (ctrlKey || metaKey)) form.requestSubmit();
  if (key === "Escape") pending?.abort();
});
byId("cancel").addEventListener("click", () => pending?.abort());
byId("example").addEventListener("click", async () => {
  await connected;
  if (pending) return;
  if (swapExample(settings) && !asking()) form.requestSubmit();
  showState();
});
showDraft();
const connected = connect();
