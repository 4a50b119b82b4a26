// The form: gathers answers, or asks the model through the proxy, and shows the result.
import { details, summary } from "./result.js";
import { element } from "./dom.js";

const EXAMPLE = {
  question: "Who built the first lighthouse on the Eddystone Rocks, and when?",
  answer: "Henry Winstanley built it. It was first lit in 1709. A storm destroyed it.",
  samples: [
    "Henry Winstanley built it, and it was first lit in 1698. A storm destroyed it.",
    "It was built by Henry Winstanley and first lit in 1698. A storm destroyed it.",
    "Henry Winstanley built it. It was lit in 1698, and a storm destroyed it.",
    "John Smeaton built it in 1759, out of granite.",
    "Henry Winstanley built it in 1696. A storm destroyed it.",
  ].join("\n"),
};

const field = (id) => document.getElementById(id);
const form = field("form");
const asking = () => form.elements.mode.value === "ask";
let pending = new AbortController();

async function call(path, body, signal) {
  const headers = { "content-type": "application/json" };
  const key = field("key").value.trim();
  if (key) headers.authorization = `Bearer ${key}`;
  const method = body ? "POST" : "GET";
  const response = await fetch(path, { method, headers, signal, body: JSON.stringify(body) });
  const reply = await response.json().catch(() => null);
  if (response.status === 401) {
    field("key-field").hidden = false;
    throw new Error(key ? "That API key was refused." : "Enter the API key, then try again.");
  }
  if (!response.ok || !reply || reply.error) {
    throw new Error(reply?.error?.message ?? `The server answered with status ${response.status}.`);
  }
  return reply;
}

function splitSamples(text) {
  if (/^\[\s*"/.test(text)) {
    try {
      return JSON.parse(text);
    } catch (error) {
      throw new Error(`The answers look like a JSON list, but: ${error.message}`);
    }
  }
  return text.split(/\n\s*\n/.test(text) ? /\n\s*\n/ : "\n");
}

async function scorePasted(signal) {
  const samples = splitSamples(field("samples").value.trim());
  const answer = field("answer").value.trim() || null;
  const row = { question: field("question").value, answer, samples };
  return { answer, samples, result: await call("v1/score?explain=true", row, signal) };
}

async function askModel(signal) {
  const content = field("question").value.trim();
  if (!content) throw new Error("Type a question first.");
  const request = { model: field("model").value.trim(), messages: [{ role: "user", content }] };
  const { choices, semuq: result } = await call("v1/chat/completions?explain=true", request, signal);
  const answer = result.answer ?? choices?.[0]?.message?.content;
  return { answer, samples: result.samples, result };
}

async function submit(event) {
  event.preventDefault();
  pending.abort();
  pending = new AbortController();
  const { signal } = pending;
  field("error").hidden = true;
  // The last result must not stand beside a question that it does not belong to.
  field("summary").replaceChildren(element("p", { className: "help" }, "Working…"));
  field("details").replaceChildren();
  try {
    const { answer, samples, result } = await (asking() ? askModel : scorePasted)(signal);
    field("summary").replaceChildren(...summary(result));
    field("details").replaceChildren(...details(answer, samples, result.explanation));
  } catch (error) {
    if (signal.aborted) return;
    field("summary").replaceChildren();
    Object.assign(field("error"), { hidden: false, textContent: error.message });
  }
  field("summary").parentElement.scrollIntoView({ block: "nearest" });
}

/** The list is only a convenience: without it, the model's name is typed. */
async function offerModels() {
  const { data = [] } = await call("v1/models").catch(() => ({}));
  field("models").replaceChildren(...data.map(({ id }) => element("option", { value: id })));
  field("model").value ||= data[0]?.id ?? "";
}

async function showMode() {
  field("paste").hidden = asking();
  field("ask").hidden = !asking();
  field("submit").textContent = asking() ? "Ask" : "Score";
  field("submit").disabled = false;
  if (!asking()) return;
  const { proxy } = await call("healthz");
  field("no-upstream").hidden = proxy;
  field("submit").disabled = asking() && !proxy;
  if (proxy) await offerModels();
}

form.addEventListener("submit", submit);
form.addEventListener("change", ({ target }) => {
  if (target.name === "mode" || target.id === "key") showMode();
});
form.addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
  if (key === "Enter" && (ctrlKey || metaKey)) field("submit").click();
});
field("example").addEventListener("click", () => {
  for (const [id, text] of Object.entries(EXAMPLE)) field(id).value = text;
  field("submit").click();
});
showMode();
