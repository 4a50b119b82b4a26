// Shows the server's OpenAPI document. Swagger UI would have to be loaded from another site.
import { byId, element, fill } from "./dom.js";

/** A schema as a short phrase, with links to the named ones. */
function describe(schema = {}) {
  if (schema.$ref) {
    const name = schema.$ref.split("/").at(-1);
    return [element("a", { href: `#${name}` }, name)];
  }
  if (schema.anyOf) return schema.anyOf.flatMap((one) => [" or ", ...describe(one)]).slice(1);
  if (schema.type === "array") return ["[", ...describe(schema.items), "]"];
  return [schema.type ?? "JSON"];
}

function content(types = {}) {
  const phrase = ([type, { schema }]) => [" or ", ...(schema ? describe(schema) : [type])];
  return Object.entries(types).flatMap(phrase).slice(1);
}

/** The document's texts put code between backticks. */
function prose(text = "") {
  return text.split("`").map((piece, at) => (at % 2 ? element("code", {}, piece) : piece));
}

function table(rows) {
  const line = ([name, type, meaning]) =>
    element(
      "tr",
      {},
      element("th", { scope: "row" }, element("code", {}, name)),
      element("td", {}, type),
      element("td", {}, prose(meaning)),
    );
  return element("table", {}, element("tbody", {}, rows.map(line)));
}

function card(id, title, ...content) {
  return element("section", { className: "card", id }, element("h2", {}, title), content);
}

function sample(title, text) {
  return text && [element("h3", {}, title), element("pre", {}, text)];
}

function exampleIn(types) {
  const { example, examples = {} } = types?.["application/json"] ?? {};
  return example ?? Object.values(examples)[0]?.value;
}

function curl(path, { requestBody, security }) {
  const quote = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  const body = exampleIn(requestBody?.content);
  const address = new URL(`.${path.replace(/{(\w+)}/, (_, name) => name.toUpperCase())}`, location);
  const lines = [
    `curl ${quote(address.href)}`,
    security && '-H "Authorization: Bearer $SEMUQ_API_KEY"',
    requestBody && "-H 'Content-Type: application/json'",
    requestBody && `-d ${body ? quote(JSON.stringify(body)) : "@request.json"}`,
  ];
  return lines.filter(Boolean).join(" \\\n  ");
}

function route({ path, title, operation }) {
  const { operationId, summary, parameters = [], requestBody, responses } = operation;
  const inputs = parameters.map((one) => [
    one.in === "query" ? `?${one.name}` : one.name,
    describe(one.schema),
    one.description,
  ]);
  if (requestBody) inputs.push(["body", content(requestBody.content), ""]);
  const replies = Object.entries(responses).map(([status, reply]) => [
    status,
    content(reply.content),
    reply.description,
  ]);
  return card(
    operationId,
    element("code", {}, title),
    element("p", {}, prose(summary)),
    table([...inputs, ...replies]),
    sample("Request", curl(path, operation)),
    sample("Sample reply", JSON.stringify(exampleIn(responses[200]?.content), null, 2)),
  );
}

function model([name, { description, properties = {} }]) {
  const field = ([key, schema]) => [key, describe(schema), schema.description];
  const about = element("p", {}, prose(description));
  return card(name, element("code", {}, name), about, table(Object.entries(properties).map(field)));
}

const api = await (await fetch("openapi.json")).json();
const routes = Object.entries(api.paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, operation]) => {
    return { path, operation, title: `${method.toUpperCase()} ${path}` };
  }),
);
const link = ({ title, operation }) =>
  element("a", { href: `#${operation.operationId}` }, element("code", {}, title));
fill(byId("contents"), routes.map(link));
byId("reference").append(
  ...routes.map(route),
  ...Object.entries(api.components.schemas).map(model),
);
