// The dialog that says what a download holds, and saves it.

import { reviews } from "./client.js";
import { byId, counted, element, fill, number } from "./dom.js";
import { action, announce } from "./notices.js";
import { outbox } from "./outbox.js";

const form = byId("download").querySelector("form");

/** Offers one batch's records or, without `batch`, those of all batches. */
export async function offerDownload(batch) {
  const query = { batch: batch?.id };
  const contents = await outbox.sendThen(() => reviews("GET", "download/contents", { query }));
  const { format, unfinished, others } = form.elements;
  byId("download-scope").textContent = batch?.name ?? "All batches";
  byId("marc-choice").hidden = !batch?.is_marc;
  if (format.value === "marc" && !batch?.is_marc) format.value = "jsonl";
  form.onchange = () => showContents(contents);
  form.onsubmit = action(async (event) => {
    event.preventDefault();
    const choices = { format: format.value, only_finished: !unfinished.checked, only_reviewed: !others.checked };
    const { count, name, blob } = await reviews("GET", "download", { query: { ...query, ...choices }, isLong: true, read });
    const href = URL.createObjectURL(blob);
    element("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    byId("download").close();
    announce(`Saved ${counted(count, "reviewed record")} as ${name}`);
  });
  showContents(contents);
  byId("download").showModal();
}

function showContents({ finished, without_labels: withoutLabels, unfinished, conflicts, untouched }) {
  const isMarc = form.elements.format.value === "marc";
  const taken = form.elements.unfinished.checked ? unfinished : 0;
  const skipped = unfinished - taken;
  const keepsOthers = isMarc && form.elements.others.checked;
  const line = (count, noun, meaning) => count > 0 && element("li", {}, element("strong", {}, counted(count, noun)), meaning);
  const noneApplies = withoutLabels ? ` For ${number(withoutLabels)} of them, it is that no label applies.` : "";
  const others = [
    line(skipped, "unfinished record", "."),
    line(conflicts, "record", " with a conflict to settle."),
    line(untouched, "record", " that nobody has judged."),
  ];
  fill(byId("download-holds"), [
    line(finished, "finished record", `, with the whole set of labels.${noneApplies}`),
    line(taken, "unfinished record", ", with only the labels accepted or rejected so far."),
    !finished && !taken && element("li", {}, "No reviewed record yet."),
  ]);
  fill(byId("download-lacks"), [
    ...others,
    line(outbox.size, "verdict", " that the server does not have yet."),
  ]);
  byId("download-rest").textContent = keepsOthers ? "Written back unchanged" : "Left out";
  byId("download-rest").hidden = !byId("download-lacks").children.length;
  byId("unfinished-choice").hidden = !unfinished;
  byId("others-choice").hidden = !isMarc;
  byId("save-file").disabled = !finished && !taken;
}

const read = async (response) => ({
  count: Number(response.headers.get("X-Reviewed-Records")),
  name: decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]),
  blob: await response.blob(),
});
