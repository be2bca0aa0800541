// A form with a document's title, date and text.

import { checkSize } from "./client.js";
import { session } from "./session.js";

const FIELDS = ["title", "text", "date"];

export const fieldsOf = (form) =>
  Object.fromEntries(FIELDS.map((name) => [name, form.elements[name].value.trim().toWellFormed()]));

export function setFields(form, fields) {
  for (const name of FIELDS) form.elements[name].value = fields?.[name] ?? "";
}

export function checkedFields(form) {
  const fields = fieldsOf(form);
  if (!fields.text && !fields.title) throw new Error("Paste a text first.");
  checkSize("The text", new Blob([JSON.stringify(fields)]).size, session.desk.max_request_bytes);
  return fields;
}

export function onControlEnter(form, handler) {
  form.onkeydown = (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    handler();
  };
}

/** UTF-8, or UTF-16 with its byte order mark. Anything else is refused, not guessed at. */
export async function readText(file) {
  checkSize(file.name, file.size, session.desk.max_request_bytes);
  const bytes = new Uint8Array(await file.arrayBuffer());
  const encoding = { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.slice(0, 2)] ?? "utf-8";
  const text = new TextDecoder(encoding).decode(bytes);
  if (/^%PDF-|^\{\\rtf|[\0\uFFFD]/.test(text)) {
    throw new Error(`${file.name} is not plain text in UTF-8. Upload it as a batch, or paste its text.`);
  }
  if (!text.trim()) throw new Error(`${file.name} is empty.`);
  return text;
}
