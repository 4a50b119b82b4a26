// Calls the server, and says what went wrong and who can mend it.
import { shortened } from "./dom.js";

/** `needsKey` is set where a key from the person at the page would help. */
export class Failure extends Error {
  constructor(message, { advice = "", needsKey = false, status = 0 } = {}) {
    super(message);
    Object.assign(this, { advice, needsKey, status });
  }
}

const OPERATOR = "Whoever runs this server";
const ADVICE = {
  upstream_timeout: `Try again. ${OPERATOR} can check the provider, or let it take longer.`,
  upstream_unreachable: `${OPERATOR} should check --upstream, and that the provider is up.`,
  scorer_unavailable: `${OPERATOR} must mend this.`,
};
const REFUSED_KEY = {
  operator: `It refused this server's own key, not yours. ${OPERATOR} must renew SEMUQ_UPSTREAM_KEY.`,
  none: `It wants a key, and this server has none for it. ${OPERATOR} must set SEMUQ_UPSTREAM_KEY.`,
  caller: "Enter your key for the provider, then try again.",
};

export async function call(path, { body, key, signal } = {}) {
  if (/[^ -~]/.test(key ?? "")) {
    throw new Failure("The API key has a character that no key has.", { needsKey: true });
  }
  const headers = { "content-type": "application/json" };
  if (key) headers.authorization = `Bearer ${key}`;
  let response, text;
  try {
    const method = body ? "POST" : "GET";
    response = await fetch(path, { method, headers, signal, body: JSON.stringify(body) });
    text = await response.text();
  } catch {
    throw new Failure("semuq's server does not answer.", { advice: "Is it still running?" });
  }
  const reply = parsed(text);
  if (response.ok && reply && !reply.error) return reply;
  const said = shortened(reasonIn(reply) ?? withoutMarkup(text, response), 400);
  const whose = response.headers.get("x-semuq-upstream-key");
  if (whose || response.ok) throw providersFailure(response.status, said, whose);
  throw ownFailure(response.status, said, reply?.error?.code, key);
}

function ownFailure(status, said, code, key) {
  if (status === 401) {
    const message = key ? "This server refused that API key." : "This server needs its API key.";
    return new Failure(message, {
      advice: "Enter the key, then try again.",
      needsKey: true,
      status,
    });
  }
  const message = code ? said : `The server answered with status ${status}. ${said}`;
  return new Failure(message[0].toUpperCase() + message.slice(1), { advice: ADVICE[code], status });
}

function providersFailure(status, said, whose) {
  const message = `The model's provider answered with status ${status}${said ? `: ${said}` : "."}`;
  let advice = "The provider failed, not semuq and not your question. Try again later.";
  if (status === 401) advice = REFUSED_KEY[whose];
  else if ([402, 403, 429].includes(status)) {
    advice = `That is a limit on ${whose === "caller" ? "your" : "this server's"} account there.`;
  } else if (status >= 400 && status < 500) advice = "Check the model's name and the question.";
  return new Failure(message, { advice, needsKey: status === 401 && whose === "caller", status });
}

/** Long whole numbers keep their digits, or two different ids could look the same. */
function parsed(text) {
  const exact = (_, value, { source } = {}) =>
    /^-?\d{16,}$/.test(source) ? JSON.rawJSON(source) : value;
  try {
    return JSON.parse(text, exact);
  } catch {
    return null;
  }
}

/** Providers and gateways each nest their message in their own way. */
function reasonIn(value) {
  if (typeof value === "string") return value.trim() || undefined;
  const { error, errors, message, detail, msg, 0: first } = value ?? {};
  return [message, error, errors, detail, msg, first].filter(Boolean).map(reasonIn).find(Boolean);
}

function withoutMarkup(text, response) {
  if (!response.headers.get("content-type")?.includes("html")) return text;
  const page = new DOMParser().parseFromString(text.replaceAll("<", " <"), "text/html");
  for (const unseen of page.querySelectorAll("script, style")) unseen.remove();
  return page.body.textContent.trim() || page.title;
}
