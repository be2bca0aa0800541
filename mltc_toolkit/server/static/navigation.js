// Moves between the views. Each has its own address, so a reload or a link comes back to it.

import { reviews } from "./client.js";
import { inBrowser, inTab, session } from "./session.js";
import { needReviewer } from "./sign-in.js";

/** `open(path, notes)` shows a view. It fails, and leaves the old one, if the new cannot load. */
export const router = { open: null };

/** Also opens afresh the view that is already there. `notes` are shown above it. */
export const go = (path, notes = []) => router.open(path, notes);

export const recordPath = (batch, record) => `batch/${batch}/record/${record}`;

export const queueOrder = () => inBrowser.get("order") ?? "file";

export async function goToNextRecord(batch) {
  await needReviewer();
  const { record } = await reviews("POST", `batches/${batch}/next`, { query: { order: queueOrder() } });
  if (record) return go(recordPath(batch, record));
  return go(`batch/${batch}`, ["Nothing is left for you: each record is finished, or with a colleague."]);
}

/** Where a text is reviewed: in its record or, if reviews cannot be kept, without one. */
export async function pathOfText(fields) {
  if (session.desk.fault) {
    inTab.set("unsaved", fields);
    return "unsaved";
  }
  const { record } = await reviews("POST", "records", { json: fields });
  return recordPath(record.batch, record.id);
}
