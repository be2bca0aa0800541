// The dialog that saves reviewed records as a file.

import { reviews } from "./client.js";
import { byId, counted, element } from "./dom.js";
import { action, announce } from "./notices.js";
import { outbox } from "./outbox.js";

/** Offers one batch's records or, without `batch`, those of all batches. */
export async function offerDownload(batch) {
  const all = (await reviews("GET", "batches")).filter((one) => !one.removed_at);
  const chosen = batch ? all.filter((one) => one.id === batch.id) : all;
  const conflicts = chosen.reduce((sum, one) => sum + one.records.conflict, 0);
  const form = byId("download").querySelector("form");
  byId("download-scope").textContent = batch?.name ?? "All batches";
  byId("marc-choice").hidden = !batch?.is_marc;
  if (form.elements.format.value === "marc" && !batch?.is_marc) form.elements.format.value = "jsonl";
  byId("download-conflicts").hidden = !conflicts;
  byId("download-conflicts").textContent = `The verdicts on ${counted(conflicts, "record")} are left out until the conflict is settled.`;
  form.onsubmit = action(async (event) => {
    event.preventDefault();
    const { format, finished } = form.elements;
    await outbox.sendThen();
    const query = { batch: batch?.id, format: format.value, only_finished: finished.checked };
    const { count, name, blob } = await reviews("GET", "download", { query, isLong: true, read });
    if (!count) throw new Error("No record is ready to be downloaded yet.");
    const href = URL.createObjectURL(blob);
    element("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    byId("download").close();
    announce(`Saved ${counted(count, "reviewed record")} as ${name}`);
  });
  byId("download").showModal();
}

const read = async (response) => ({
  count: Number(response.headers.get("X-Reviewed-Records")),
  name: decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]),
  blob: await response.blob(),
});
