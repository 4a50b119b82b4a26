// Shows the server's OpenAPI document. Swagger UI would have to be loaded from another site.
import { element } from "./dom.js";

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

function table(rows) {
  const line = ([name, type, meaning]) =>
    element(
      "tr",
      {},
      element("th", { scope: "row" }, element("code", {}, name)),
      element("td", {}, type),
      element("td", {}, meaning),
    );
  return element("table", {}, element("tbody", {}, rows.map(line)));
}

function route(path, method, { summary, parameters = [], requestBody, responses }) {
  const inputs = parameters.map((one) => [`?${one.name}`, describe(one.schema), one.description]);
  if (requestBody) inputs.push(["body", content(requestBody.content), ""]);
  const replies = Object.entries(responses).map(([status, reply]) => [
    status,
    content(reply.content),
    reply.description,
  ]);
  return element(
    "section",
    { className: "card" },
    element("h2", {}, element("code", {}, `${method.toUpperCase()} ${path}`)),
    element("p", {}, summary),
    table([...inputs, ...replies]),
  );
}

function model([name, { description, properties, examples = [] }]) {
  const field = ([key, schema]) => [key, describe(schema), schema.description];
  return element(
    "section",
    { className: "card", id: name },
    element("h2", {}, element("code", {}, name)),
    element("p", {}, description),
    table(Object.entries(properties).map(field)),
    examples.map((example) => element("pre", {}, JSON.stringify(example))),
  );
}

const api = await (await fetch("openapi.json")).json();
document.getElementById("reference").append(
  ...Object.entries(api.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => route(path, method, operation)),
  ),
  ...Object.entries(api.components.schemas).map(model),
);
