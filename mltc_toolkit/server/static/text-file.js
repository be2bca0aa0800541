// Reads a dropped or chosen file.

import { byId, reporting } from "./dom.js";

export function connectFileInputs(take) {
  const open = reporting(async (files) => files.length && take(await readText(files)));
  const showDragging = (isDragging) => document.body.classList.toggle("dragging", isDragging);
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");

  byId("choose-file").onclick = () => byId("file").click();
  byId("file").onchange = ({ target }) => {
    open([...target.files]);
    target.value = ""; // so that the same file can be chosen again
  };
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
    open([...event.dataTransfer.files]);
  });
}

/** UTF-8, or UTF-16 with its byte order mark. Anything else is refused, not guessed at. */
async function readText(files) {
  if (files.length > 1) throw new Error("Drop one file at a time.");
  const bytes = new Uint8Array(await files[0].arrayBuffer());
  const encoding = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.slice(0, 2)] ?? "utf-8";
  const text = new TextDecoder(encoding).decode(bytes);
  if (/^%PDF-|^\{\\rtf|[\0\uFFFD]/.test(text)) {
    throw new Error(`${files[0].name} is not plain text in UTF-8. Open it, and paste its text here.`);
  }
  return text;
}
