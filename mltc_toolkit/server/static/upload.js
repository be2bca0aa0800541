// The dialog that shows how chosen files are read, and then makes a batch of them.

import { checkSize, Refusal, reviews } from "./client.js";
import { byId, counted, fill } from "./dom.js";
import { go } from "./navigation.js";
import { action } from "./notices.js";
import { session } from "./session.js";
import { FileCard } from "./upload-card.js";

const dialog = byId("upload");
const form = dialog.querySelector("form");
let isSending = false;

/** With `batch`, the files are added to it. */
export async function offerUpload(files, batch = null) {
  if (session.desk.fault) throw new Error("Without reviews, only plain text can be opened.");
  const closing = new AbortController();
  const { signal } = closing;
  const cards = files.map((file) => new FileCard(file, { isAlone: files.length === 1, onChange: lookAt }));

  function showButton() {
    const isReady = cards.some((card) => card.isWanted) && cards.every((card) => card.isSettled);
    byId("send-files").disabled = isSending || !isReady;
  }

  async function lookAt(card) {
    await card.lookAt(previewOf, showButton);
  }

  async function previewOf(file, reading) {
    checkSize(file.name, file.size, session.desk.max_upload_bytes);
    return reviews("POST", "preview", { query: { ...reading, name: file.name }, file, isLong: true });
  }

  byId("upload-heading").textContent = batch ? `Add to ${batch.name}` : "Check the new batch";
  byId("send-files").textContent = batch ? "Add the records" : "Make the batch";
  byId("batch-name-field").hidden = form.elements.batch.disabled = Boolean(batch);
  form.elements.batch.value = files.length === 1 ? files[0].name : `${files[0].name} and ${counted(files.length - 1, "more file")}`;
  byId("uploading").textContent = "";
  fill(byId("upload-files"), cards.map((card) => card.element));
  form.onsubmit = action(async (event) => {
    event.preventDefault();
    closing.abort(); // no further file need be looked at
    setSending(true);
    try {
      const { id, notes } = await send(cards, batch, form.elements.batch.value);
      dialog.close();
      await go(`batch/${id}`, notes);
    } finally {
      setSending(false);
      showButton();
    }
  });
  dialog.onclose = () => dialog.open || closing.abort();
  showButton();
  dialog.showModal();
  for (const card of cards) if (!signal.aborted) await lookAt(card);
}

function setSending(value) {
  isSending = byId("upload-files").inert = byId("send-files").disabled = value;
}

/** The server knows all the names first, so the batch can name the files that never arrive. */
async function send(cards, batch, name) {
  const alone = cards.filter((card) => card.isMarc && cards.length > 1);
  const together = cards.filter((card) => !alone.includes(card));
  const create = (json) => reviews("POST", "empty-batch", { json });
  const targets = new Map();
  if (together.length) {
    const awaited = together.map(({ file }) => file.name);
    const json = { awaited };
    const { id } = await (batch ? reviews("PATCH", `batches/${batch.id}`, { json }) : create({ name, awaited }));
    for (const card of together) targets.set(card, id);
  }
  for (const card of alone) targets.set(card, (await create({ name: card.file.name, awaited: [card.file.name] })).id);

  const notes = alone.map(({ file }) => `${file.name} is a batch of its own, so that it can be written back as MARC.`);
  for (const [place, card] of cards.entries()) {
    if (!dialog.open) break; // the reader has cancelled the rest
    byId("uploading").textContent = `Adding ${card.file.name}, ${place + 1} of ${cards.length}…`;
    notes.push(...(await sendFile(card, targets.get(card))));
  }
  return { id: targets.values().next().value, notes };
}

/** Gives what to tell the reader. */
async function sendFile({ file, reading, isWanted, fault }, batch) {
  if (!isWanted) return [fault];
  try {
    const query = { ...reading, name: file.name, batch };
    return (await reviews("POST", "batches", { query, file, isLong: true })).notes;
  } catch (error) {
    const isNamed = error instanceof Refusal && error.message.includes(file.name);
    return [isNamed ? error.message : `${file.name} was not added. ${error.message}`];
  }
}

addEventListener("beforeunload", (event) => isSending && event.preventDefault());
