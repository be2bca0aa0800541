// The first view: the batches, a place to upload one, and a form for a single text.

import { checkSize, reviews } from "./client.js";
import { byId, counted, element, number, refill, showView, when } from "./dom.js";
import { go, goToNextRecord, goToText, goWithNotes } from "./navigation.js";
import { action } from "./notices.js";
import { progressOf } from "./progress.js";
import { inTab, session } from "./session.js";
import { checkedFields, fieldsOf, onControlEnter, readText, setFields } from "./text-form.js";

const form = byId("paste");
/** Files that are one document each, so that several of them make one batch. */
const isDocument = (file) => /\.(pdf|txt)$/i.test(file.name);
const isPlainText = (file) => /\.(txt|md)$/i.test(file.name);

export function openHome() {
  const { vocab, backend, language } = session.project;
  const { max_upload_bytes: bytes, max_records: records } = session.desk;
  byId("about").textContent = `${counted(vocab.size, "label")} · language ${language} · method ${backend.backend_id}`;
  byId("upload-limits").textContent = `Up to ${bytes / 1e6} MB and ${number(records)} records a file.`;
  form.lang = language;
  showView("home", "Review desk");
  if (matchMedia("(pointer: fine)").matches) form.elements.text.focus({ preventScroll: true });
  return { refresh };
}

async function refresh() {
  const batches = session.desk.fault ? [] : await reviews("GET", "batches");
  const removed = batches.filter((batch) => batch.removed_at);
  refill(byId("batches"), batches.filter((batch) => !batch.removed_at).map(batchRow));
  refill(byId("removed-batches"), removed.map(batchRow));
  byId("removed").hidden = !removed.length;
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

async function upload(files) {
  if (session.desk.fault) throw new Error("Without reviews, only plain text can be opened.");
  for (const file of files) checkSize(file.name, file.size, session.desk.max_upload_bytes);
  const notes = [];
  let [latest, documents] = [null, null];
  byId("choose-batch").disabled = true;
  for (const file of files) {
    byId("uploading").textContent = `Reading ${file.name}…`;
    try {
      const query = { name: file.name, batch: isDocument(file) ? documents : null };
      const answer = await reviews("POST", "batches", { query, file, isLong: true });
      latest = answer.batch.id;
      if (isDocument(file)) documents = latest;
      notes.push(...answer.notes);
    } catch (error) {
      notes.push(error.message);
    }
  }
  byId("uploading").textContent = "";
  byId("choose-batch").disabled = false;
  if (!latest) throw new Error([...new Set(notes)].join(" "));
  goWithNotes(`batch/${latest}`, notes);
}

const keepDraft = () => inTab.set("draft", fieldsOf(form));

/** The title and the date stay as they were typed. */
async function openText(file) {
  form.elements.text.value = await readText(file);
  keepDraft();
  form.elements.text.focus();
}

function onChosen(button, input, take) {
  button.onclick = () => input.click();
  input.onchange = action(() => {
    const files = [...input.files];
    input.value = ""; // so that the same file can be chosen again
    return files.length && take(files);
  });
}

function connectDropping() {
  const showDragging = (isDragging) => document.body.classList.toggle("dragging", isDragging);
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  const take = action((files) => {
    if (byId("home").hidden) go("");
    return files.length === 1 && isPlainText(files[0]) ? openText(files[0]) : upload(files);
  });
  addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    showDragging(true);
  });
  addEventListener("dragleave", () => showDragging(false));
  addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    showDragging(false);
    take([...event.dataTransfer.files]);
  });
}

export function connectHome() {
  if (inTab.get("draft")) setFields(form, inTab.get("draft"));
  form.oninput = keepDraft;
  form.onsubmit = action(async (event) => {
    event.preventDefault();
    await goToText(checkedFields(form));
    setFields(form, null);
    keepDraft();
  });
  onControlEnter(form, () => form.requestSubmit());
  onChosen(byId("choose-batch"), byId("batch-file"), upload);
  onChosen(byId("choose-text"), byId("text-file"), ([file]) => openText(file));
  connectDropping();
}
