// Starts Swagger UI. Its addresses are relative, so that it also works under a proxy's prefix.

const root = new URL("..", import.meta.url);
const get = async (path) => (await fetch(new URL(`v1/${path}`, root))).json();
const [spec, { projects }] = await Promise.all([get("openapi.json"), get("projects")]);

// Offer the models that are served, so that a route can be tried with one click.
for (const { parameters = [] } of Object.values(spec.paths).flatMap(Object.values)) {
  for (const { name, schema } of parameters) {
    if (name === "project_id") schema.enum = projects.map((project) => project.project_id);
  }
}

SwaggerUIBundle({
  dom_id: "#swagger",
  spec: { ...spec, servers: [{ url: root.href.replace(/\/$/, "") }] },
  tryItOutEnabled: true,
  validatorUrl: null,
});
