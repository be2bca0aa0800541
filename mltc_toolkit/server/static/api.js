// Shows the OpenAPI document, with a form that tries each route.

import { ROOT, listProjects, openApi } from "./client.js";
import { byId, element, reporting } from "./dom.js";

const JSON_TYPE = "application/json";
const pretty = (value) => JSON.stringify(value, null, 2);

/** A value in a schema's shape, whose plain parts come from `leaf`. */
function sample(schema, schemas, leaf) {
  const inner = (part) => sample(part, schemas, leaf);
  if (schema.$ref) return inner(schemas[schema.$ref.split("/").at(-1)]);
  if (schema.prefixItems) return schema.prefixItems.map(inner);
  if (schema.items) return [inner(schema.items)];
  if (!schema.properties) return leaf(schema);
  return Object.fromEntries(Object.entries(schema.properties).map(([name, part]) => [name, inner(part)]));
}

function typeOf(schema) {
  const type = (schema.anyOf ?? [schema]).map((choice) => choice.type).join(" or ");
  return schema.description ? `${type}: ${schema.description}` : type;
}

function field({ name, required, schema, description = schema.description }, value, tag = "input") {
  const control = element(tag, { name, required: Boolean(required), value: value ?? "" });
  if (tag === "textarea") control.rows = 9;
  const note = element("span.quiet", {}, description, required && " Required.");
  return element("label", {}, element("span", {}, element("code", {}, name), note), control);
}

/** An operation's parameters, with those of its form. */
function parametersOf(operation) {
  const form = operation.requestBody?.content["application/x-www-form-urlencoded"]?.schema;
  const inForm = Object.entries(form?.properties ?? {})
    .map(([name, schema]) => ({ name, schema, in: "form", required: form.required.includes(name) }))
    .sort((a, b) => b.required - a.required);
  return [...(operation.parameters ?? []), ...inForm];
}

async function send(method, path, parameters, values) {
  const from = (place) =>
    new URLSearchParams(
      parameters.filter((p) => p.in === place && values.get(p.name)).map((p) => [p.name, values.get(p.name)]),
    );
  const url = new URL(`.${path.replace(/{(\w+)}/g, (_, name) => encodeURIComponent(values.get(name)))}`, ROOT);
  url.search = from("query");
  const request = { method };
  if (values.has("body")) Object.assign(request, { body: values.get("body"), headers: { "Content-Type": JSON_TYPE } });
  else if (method === "POST") request.body = from("form");
  const response = await fetch(url, request);
  return `${response.status} ${response.statusText}\n${pretty(await response.json())}`;
}

function route(method, path, operation, schemas, project) {
  const parameters = parametersOf(operation);
  const initial = (p) => (p.in === "path" ? project : (p.schema.examples?.[0] ?? p.schema.default));
  const body = operation.requestBody?.content[JSON_TYPE]?.schema;
  const example = body && pretty(sample(body, schemas, (schema) => schema.examples?.[0]));
  const shape = sample(operation.responses[200].content[JSON_TYPE].schema, schemas, typeOf);
  const answer = element("pre", { ariaLive: "polite" }, pretty(shape));
  const onsubmit = reporting(async (event) => {
    event.preventDefault();
    answer.textContent = await send(method, path, parameters, new FormData(event.target));
  });
  return element(
    "details.card",
    { id: operation.operationId },
    element(
      "summary",
      {},
      element(`span.badge.${method.toLowerCase()}`, {}, method),
      element("code", {}, path),
      element("span.quiet", {}, operation.description),
    ),
    element(
      "form",
      { onsubmit },
      parameters.map((parameter) => field(parameter, initial(parameter))),
      body && field({ name: "body", required: true, description: "JSON." }, example, "textarea"),
      element("button.primary", {}, "Send"),
      element("h3.caption", {}, "Response"),
      answer,
    ),
  );
}

await reporting(async () => {
  const [{ paths, components }, [{ project_id: project }]] = await Promise.all([openApi(), listProjects()]);
  let heading;
  for (const [path, operations] of Object.entries(paths)) {
    for (const [method, operation] of Object.entries(operations)) {
      if (heading !== operation.tags[0]) byId("routes").append(element("h2", {}, (heading = operation.tags[0])));
      byId("routes").append(route(method.toUpperCase(), path, operation, components.schemas, project));
    }
  }
})();
