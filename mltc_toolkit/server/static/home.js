// The first view: a place to upload records, the batches, and a form for a single text.

import { reviews } from "./client.js";
import { byId, counted, element, number, refill, showView, when } from "./dom.js";
import { onChosen } from "./files.js";
import { go, goToNextRecord, pathOfText } from "./navigation.js";
import { action } from "./notices.js";
import { progressOf } from "./progress.js";
import { inTab, session } from "./session.js";
import { checkedFields, fieldsOf, onControlEnter, readText, setFields } from "./text-form.js";
import { offerUpload } from "./upload.js";

const form = byId("paste");

export const isPlainText = (file) => /\.(txt|md)$/i.test(file.name);

const fetchBatches = async () => (session.desk.fault ? [] : reviews("GET", "batches"));

export async function loadHome() {
  const batches = await fetchBatches();
  return () => {
    const { vocab, backend, language } = session.project;
    const { max_upload_bytes: bytes, max_records: records } = session.desk;
    byId("about").textContent = `${counted(vocab.size, "label")} · language ${language} · method ${backend.backend_id}`;
    byId("upload-limits").textContent = `Up to ${bytes / 1e6} MB and ${number(records)} records a file.`;
    form.lang = language;
    showBatches(batches);
    showView("home", "Review desk");
    if (matchMedia("(pointer: fine)").matches) form.elements.text.focus({ preventScroll: true });
    return { refresh: async () => showBatches(await fetchBatches()) };
  };
}

function showBatches(batches) {
  const removed = batches.filter((batch) => batch.removed_at);
  const kept = batches.filter((batch) => !batch.removed_at);
  refill(byId("batches"), kept.map(batchRow));
  refill(byId("removed-batches"), removed.map(batchRow));
  byId("removed").hidden = !removed.length;
  byId("to-figures").hidden = !kept.some((batch) => batch.records.finished);
}

function batchRow(batch) {
  const origin = [batch.created_by, when(batch.created_at)].filter(Boolean).join(" · ");
  const hasQueue = batch.kind === "upload" && batch.records.open > 0 && !batch.removed_at;
  const review = action(() => goToNextRecord(batch.id));
  return element(
    "li",
    {},
    element(
      "div.naming",
      {},
      element("a.name", { href: `#/batch/${batch.id}`, dir: "auto" }, batch.name),
      element("span.quiet", {}, origin),
      progressOf(batch),
    ),
    hasQueue && element("button.primary", { ariaLabel: `Review ${batch.name}`, onclick: review }, "Review"),
  );
}

const keepDraft = () => inTab.set("draft", fieldsOf(form));

/** The title and the date stay as they were typed. */
export async function openText(file) {
  form.elements.text.value = await readText(file);
  keepDraft();
  if (byId("home").hidden) await go("");
  form.elements.text.focus();
}

export function connectHome() {
  if (inTab.get("draft")) setFields(form, inTab.get("draft"));
  form.oninput = keepDraft;
  form.onsubmit = action(async (event) => {
    event.preventDefault();
    await go(await pathOfText(checkedFields(form)));
    setFields(form, null);
    keepDraft();
  });
  onControlEnter(form, () => form.requestSubmit());
  onChosen(byId("choose-batch"), byId("batch-file"), offerUpload);
  onChosen(byId("choose-text"), byId("text-file"), ([file]) => openText(file));
}
