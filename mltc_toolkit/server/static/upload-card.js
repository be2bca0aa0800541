// One file in the upload dialog: its columns, its first records, and what the desk already has.

import { counted, element, fill, number } from "./dom.js";
import { action, Unreachable } from "./notices.js";

const ROLES = { "": "Other detail", id: "Id", title: "Title", text: "Text", labels: "Labels", date: "Date" };
const DATE_ORDERS = { "": "Choose…", dmy: "1 February 2024", mdy: "January 2, 2024" };
const SEPARATORS = { "": "Found by itself", ";": "Semicolon", ",": "Comma", "|": "Vertical bar", space: "Space", none: "One label a cell" };
const ENCODINGS = {
  "": "Found by itself",
  "utf-8": "Unicode",
  cp1252: "Western",
  cp1250: "Central European",
  cp1251: "Cyrillic",
  cp1253: "Greek",
  cp1254: "Turkish",
  cp1257: "Baltic",
  mac_roman: "Old Mac",
};

export class FileCard {
  element = element("details.file");
  /** The reader's corrections, as the upload takes them. */
  reading = {};
  fault = "";
  #preview = null;
  #isLoading = true;
  #isUnreachable = false;
  #looks = 0;
  #onChange;

  constructor(file, { isAlone, onChange }) {
    this.file = file;
    this.#onChange = onChange;
    this.element.open = isAlone || !this.#isOneDocument;
    this.#show();
  }

  /** Such a file has no columns, so nobody need wait for a look at it. */
  get #isOneDocument() {
    return /\.(pdf|txt)$/i.test(this.file.name);
  }

  get isMarc() {
    return Boolean(this.#preview?.is_marc);
  }

  get isWanted() {
    return !this.fault || (this.#isUnreachable && this.#isOneDocument);
  }

  /** Whether nothing is left to wait for or to answer. */
  get isSettled() {
    return (!this.#isLoading || this.#isOneDocument) && !this.#preview?.table?.dates_are_ambiguous;
  }

  async lookAt(previewOf, onProgress) {
    const look = ++this.#looks;
    this.#isLoading = true;
    onProgress();
    const { preview = this.#preview, error } = await previewOf(this.file, this.reading).then(
      (preview) => ({ preview }),
      (error) => ({ error }),
    );
    if (look !== this.#looks) return;
    this.#preview = preview;
    this.reading = error ? this.reading : preview.reading;
    // Of two columns that could be the labels, the reader shows one but takes neither unasked.
    const labels = preview?.table?.fields.labels.join("+");
    if (!error && labels && !preview.records && !this.reading.labels) return this.#change({ labels });
    this.fault = error?.message ?? preview.fault;
    this.#isUnreachable = error instanceof Unreachable || error?.status >= 500;
    this.#isLoading = false;
    this.#show();
    onProgress();
  }

  #change = action((choices) => {
    this.reading = { ...this.reading, ...choices };
    return this.#onChange(this);
  });

  #show() {
    const preview = this.#preview;
    const focused = this.element.contains(document.activeElement) && document.activeElement.name;
    const state = this.fault && !preview?.table ? element("span.badge.warning", {}, "Not read") : element("span.quiet", {}, this.#summary());
    const isOnlyAsking = preview?.table?.dates_are_ambiguous && preview.records > 0;
    const retry = element("button", { type: "button", onclick: () => this.#change({}) }, "Try again");
    if (this.fault) this.element.open = true;
    fill(this.element, [
      element("summary", {}, element("span.name", { dir: "auto" }, this.file.name), " ", state),
      this.fault && !isOnlyAsking && element("p.fault", { role: "alert" }, this.fault, this.#isUnreachable && retry),
      preview && element("div.notice", {}, remarksOn(preview).map((remark) => element("p", {}, remark))),
      preview?.table && this.#questions(preview.table),
      preview && element("div.halves", {}, preview.table && this.#columns(preview.table), firstRecords(preview)),
      preview && (preview.table || preview.notes.length > 0) && this.#rareChoices(preview.table),
    ]);
    if (focused) [...this.element.querySelectorAll("select")].find(({ name }) => name === focused)?.focus();
  }

  #summary() {
    if (!this.#preview) return "Reading…";
    const { records, labelled, known } = this.#preview;
    const parts = [counted(records, "record"), labelled && `${number(labelled)} with labels`, known && `${number(known)} already here`];
    return records ? parts.filter(Boolean).join(" · ") : "";
  }

  #menu(caption, name, options, value, choicesFor = (chosen) => ({ [name]: chosen || null })) {
    const items = Object.entries(options).map(([key, text]) => new Option(text, key, false, key === (value ?? "")));
    const onchange = ({ target }) => this.#change(choicesFor(target.value));
    return element("label", {}, caption, element("select", { name, onchange }, items));
  }

  #questions({ sheets, sheet, dates_are_ambiguous: isAmbiguous }) {
    const sheetNames = Object.fromEntries(sheets.map((name) => [name, name]));
    const otherSheet = (name) => ({ id: null, title: null, text: null, labels: null, date: null, sheet: name });
    const asksDates = isAmbiguous || this.reading.date_order;
    return element(
      isAmbiguous ? "div.questions.open" : "div.questions",
      {},
      sheets.length > 1 && this.#menu("Sheet", "sheet", sheetNames, sheet, otherSheet),
      asksDates && this.#menu("In this file, 01/02/2024 means", "date_order", DATE_ORDERS, this.reading.date_order),
    );
  }

  #columns({ examples, fields }) {
    const roleOf = (column) => Object.keys(fields).find((role) => fields[role].includes(column)) ?? "";
    /** Columns can be joined to a title, a text or labels, but there is one id and one date. */
    function choicesFor(column, role) {
      const before = roleOf(column);
      const others = (field) => fields[field].filter((name) => name !== column);
      const choices = {};
      if (before) choices[before] = others(before).join("+") || "none";
      if (role) choices[role] = ["id", "date"].includes(role) ? column : [...others(role), column].join("+");
      return choices;
    }
    const row = ([column, example]) => {
      const caption = element("span.naming", {}, element("span.name", { dir: "auto" }, column), element("span.path", { dir: "auto" }, example));
      const menu = this.#menu(caption, `column ${column}`, ROLES, roleOf(column), (role) => choicesFor(column, role));
      return element(roleOf(column) ? "li.used" : "li", {}, menu);
    };
    return element("div", {}, element("h3.caption", {}, "Columns"), element("ul.file-columns", {}, Object.entries(examples).map(row)));
  }

  #rareChoices(table) {
    const { label_separator: separator, encoding } = this.reading;
    return element(
      "div.questions",
      {},
      table?.fields.labels.length > 0 && this.#menu("Between labels", "label_separator", SEPARATORS, separator),
      !/\.(xls[xm]|pdf)$/i.test(this.file.name) && this.#menu("Characters", "encoding", ENCODINGS, encoding),
    );
  }
}

function remarksOn({ labelled, known, finished, notes }) {
  const progress = finished ? `, ${number(finished)} finished` : "";
  return [
    known > 0 && `The desk already has ${counted(known, "record")} of this file${progress}. They keep their verdicts, and are not reviewed twice.`,
    labelled > 0 && "The labels in the file count as accepted, until someone rejects them.",
    ...notes,
  ].filter(Boolean);
}

function firstRecords({ first }) {
  const chip = ({ label, is_known: isKnown }) =>
    element(isKnown ? "li" : "li.unknown", { dir: "auto" }, label, !isKnown && " (not in the thesaurus)");
  const record = ({ id, date, title, text, labels }) =>
    element(
      "li",
      {},
      element("p.quiet", {}, [id || "No id", date].filter(Boolean).join(" · ")),
      title && element("p.name", { dir: "auto" }, title),
      text && element("p", { dir: "auto" }, text),
      labels.length > 0 && element("ul.chips", {}, labels.map(chip)),
    );
  return first.length > 0 && element("div", {}, element("h3.caption", {}, "First records"), element("ul.file-records", {}, first.map(record)));
}
