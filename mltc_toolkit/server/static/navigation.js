// Moves between the views. Each has its own address, so a reload or a link comes back to it.

import { reviews } from "./client.js";
import { inBrowser, inTab, session } from "./session.js";
import { needReviewer } from "./sign-in.js";

/** Also opens afresh the view that is already there. */
export function go(path) {
  if (location.hash === `#/${path}`) dispatchEvent(new Event("hashchange"));
  else location.hash = `#/${path}`;
}

/** Leaves notes for the view that opens next. */
export function goWithNotes(path, notes) {
  inTab.set("notes", notes);
  go(path);
}

export const queueOrder = () => inBrowser.get("order") ?? "file";

export async function goToNextRecord(batch) {
  await needReviewer();
  const { record } = await reviews("POST", `batches/${batch}/next`, { query: { order: queueOrder() } });
  if (record) go(`record/${record}`);
  else goWithNotes(`batch/${batch}`, ["Nothing is left for you: each record is finished, or with a colleague."]);
}

export async function goToText(fields) {
  if (session.desk.fault) {
    inTab.set("unsaved", fields);
    return go("unsaved");
  }
  const { record } = await reviews("POST", "records", { json: fields });
  go(`record/${record.id}`);
}
