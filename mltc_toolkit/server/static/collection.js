// The reviewed documents of one model. The browser keeps them, and the server does not.

import { element, showError } from "./dom.js";

export class Collection {
  #prefix;
  /** Documents that the browser's storage had no room for. */
  #unsaved = new Map();

  constructor(project) {
    this.#prefix = `mltc-toolkit/${project}/`;
    this.fileName = `${project.replace(/[^\p{L}\p{N}._]+/gu, "-")}-reviewed.jsonl`;
    addEventListener("beforeunload", (event) => this.#unsaved.size && event.preventDefault());
  }

  /** Oldest first. Each has its own key in the storage, so tabs do not overwrite one another. */
  get documents() {
    const stored = Object.keys(storage() ?? {})
      .filter((key) => key.startsWith(this.#prefix))
      .map((key) => JSON.parse(storage().getItem(key)));
    return [...stored, ...this.#unsaved.values()].sort((a, b) => a.time - b.time);
  }

  find(id) {
    return this.documents.find((kept) => kept.id === id);
  }

  put(reviewed) {
    const kept = { ...reviewed, time: this.find(reviewed.id)?.time ?? Date.now() };
    this.remove(kept.id);
    try {
      storage().setItem(this.#prefix + kept.id, JSON.stringify(kept));
    } catch {
      this.#unsaved.set(kept.id, kept);
      showError("The browser cannot store this document. Download it before you leave the page.");
    }
  }

  remove(id) {
    storage()?.removeItem(this.#prefix + id);
    this.#unsaved.delete(id);
  }

  /** Saves the documents in the form that `mltc-toolkit update` reads. */
  download() {
    const lines = this.documents.map(({ id, title, text, labels, date }) => {
      const record = { id, title, text, labels: labels.map((label) => label.id), date };
      return `${JSON.stringify(record, (_, value) => (value === "" ? undefined : value))}\n`;
    });
    const href = URL.createObjectURL(new Blob(lines, { type: "application/jsonl" }));
    element("a", { href, download: this.fileName }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }
}

function storage() {
  try {
    return localStorage;
  } catch {
    return null; // the user has blocked it
  }
}
