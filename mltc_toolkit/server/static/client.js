// Calls the REST API. Addresses are relative, so the pages also work under a proxy's prefix.

export const ROOT = new URL("..", import.meta.url);

async function call(path, query = {}, body = undefined) {
  const url = new URL(`v1/${path}`, ROOT);
  url.search = new URLSearchParams(query);
  const headers = { "Content-Type": "application/json" };
  const request = body && { method: "POST", headers, body: JSON.stringify(body) };
  const response = await fetch(url, request).catch(() => {
    throw new Error("The server does not answer. Is mltc-toolkit serve still running?");
  });
  if (response.ok) return response.json();
  const problem = await response.json().catch(() => ({}));
  throw new Error(`${problem.detail ?? `The server answered with status ${response.status}`}.`);
}

const route = (project, name) => `projects/${encodeURIComponent(project)}/${name}`;

export const openApi = () => call("openapi.json");

export const listProjects = async () => (await call("projects")).projects;

export const explain = (project, { title, text, date }, limit) =>
  call(route(project, "explain"), { limit }, { text, metadata: { title, date } });

export const searchLabels = async (project, query) =>
  (await call(route(project, "labels"), { query, limit: 8 })).results;
