// Calls the REST API. Addresses are relative, so the page also works under a proxy's prefix.

import { byId } from "./dom.js";
import { serverAnswered, Unreachable } from "./notices.js";
import { inBrowser, session } from "./session.js";

export const ROOT = new URL("..", import.meta.url);
const SLOW_MS = 4000;
const PATIENCE_MS = 30_000;
/** For work that may wait its turn behind large requests. */
const LONG_PATIENCE_MS = 15 * 60_000;

export class Refusal extends Error {
  constructor(status, detail) {
    super(`${(detail ?? `The server answered with status ${status}`).replace(/\.$/, "")}.`);
    this.status = status;
  }
}

let slowRequests = 0;

function countSlow(change) {
  slowRequests += change;
  byId("slow").hidden = !slowRequests;
}

function headers(body, reviewer) {
  const token = inBrowser.get("token");
  return {
    "X-Reviewer": encodeURIComponent(reviewer),
    "X-Seat": `${session.browser}/${session.tab}`,
    ...(token && { Authorization: `Bearer ${token}` }),
    ...(typeof body === "string" && { "Content-Type": "application/json" }),
  };
}

/** Sends `json` or a `file`, and gives what `read` makes of the response. */
export async function call(method, path, { query = {}, json, file, isLong, read, keepalive, reviewer = session.reviewer } = {}) {
  const url = new URL(`v1/${path}`, ROOT);
  url.search = new URLSearchParams(Object.entries(query).filter(([, value]) => value != null));
  const body = file ?? JSON.stringify(json);
  const signal = AbortSignal.timeout(isLong ? LONG_PATIENCE_MS : PATIENCE_MS);
  let isSlow = false;
  const timer = setTimeout(() => {
    isSlow = true;
    countSlow(1);
  }, file ? PATIENCE_MS : SLOW_MS); // an upload has its own sign of progress
  try {
    const response = await fetch(url, { method, body, signal, keepalive, headers: headers(body, reviewer) });
    if ([502, 504].includes(response.status)) throw new Error("Only a proxy answers");
    serverAnswered();
    if (response.status === 204) return null;
    if (response.ok) return await (read ? read(response) : response.json());
    const { title, detail } = await response.json().catch(() => ({}));
    throw new Refusal(response.status, title === "Project not found" ? "The server does not have this model now" : detail);
  } catch (error) {
    if (error instanceof Refusal) throw error;
    throw new Unreachable("The server does not answer.");
  } finally {
    clearTimeout(timer);
    if (isSlow) countSlow(-1);
  }
}

export const projectPath = (id = session.project.project_id) => `projects/${encodeURIComponent(id)}`;

/** Calls a route of the chosen model, in the chosen language. */
export const model = (method, path, { query, ...more } = {}) =>
  call(method, `${projectPath()}/${path}`, { query: { language: session.language, ...query }, ...more });

export const reviews = (method, path, options) => model(method, `reviews/${path}`, options);

/** Refuses at once what the server would refuse after the upload. */
export function checkSize(name, bytes, limit) {
  if (bytes > limit) throw new Error(`${name} is larger than the limit of ${limit / 1e6} MB.`);
}
