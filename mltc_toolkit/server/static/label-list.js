// The list of labels, in which one is selected: its words are marked and its reasons are shown.

import { byId, element, fill, marked, refill } from "./dom.js";
import { labelRow, updateRow } from "./label-row.js";
import { reasonsFor } from "./reasons.js";

/** Marks past this many would only make the page slow. */
const MOST_MARKS = 2000;
const narrow = matchMedia("(width < 56rem)");
const reasons = byId("reasons");

export class LabelList {
  selected = null;
  #review;
  #handlers;
  #rows = new Map();
  /** On a narrow screen the reasons open under their label, and only when they are asked for. */
  #isUnfolded = false;

  constructor(review, { judge, settle }) {
    this.#review = review;
    this.#handlers = { judge, settle, open: (label) => this.#unfold(label) };
    byId("labels").replaceChildren();
    // Tab moves the selection too. A press of the mouse must not: rows would move under it.
    byId("labels").onkeyup = ({ key, target }) => {
      const label = review.labels.find((one) => this.#rows.get(one).contains(target));
      if (key === "Tab" && label && label !== this.selected) this.select(label, { focus: false });
    };
    narrow.onchange = () => this.show();
  }

  show() {
    const review = this.#review;
    const list = byId("labels");
    for (const label of review.labels) {
      if (!this.#rows.has(label)) this.#rows.set(label, labelRow(label, review.best, this.#handlers));
      const row = this.#rows.get(label);
      updateRow(row, label, review.opinionOn(label), this.#handlers.settle);
      row.classList.toggle("selected", label === this.selected);
      row.querySelector(".summary").ariaCurrent = label === this.selected;
    }
    const rows = review.labels.map((label) => this.#rows.get(label));
    const isExtended = [...list.children].every((row, place) => row === rows[place]);
    if (isExtended) list.append(...rows.slice(list.children.length));
    else fill(list, rows);
    this.#showReasons();
    const chips = review.withOutcome("accept").map(({ label }) => element("li", { dir: "auto" }, label));
    refill(byId("accepted"), chips);
    byId("none-accepted").hidden = chips.length > 0;
    byId("no-labels").hidden = rows.length > 0;
    byId("more").hidden = !review.hasMore;
  }

  select(label, { focus = true } = {}) {
    const row = this.#rows.get(label);
    const top = row?.getBoundingClientRect().top;
    this.selected = label;
    this.show();
    this.#markWords();
    reasons.scrollTop = 0;
    // Reasons that close above a row would pull it away from the finger.
    if (row) scrollBy(0, row.getBoundingClientRect().top - top);
    const line = this.#rows.get(label)?.querySelector(".line");
    if (focus) (line?.querySelector(".summary") ?? byId("search")).focus({ preventScroll: true });
    // As much of its conflict and reasons as fits, and in any case its name and buttons.
    for (const part of [line?.parentElement, line]) part?.scrollIntoView({ block: "nearest" });
  }

  move(step) {
    const { labels } = this.#review;
    this.select(labels[labels.indexOf(this.selected) + step] ?? this.selected);
  }

  /** Selects a label that was judged by its button. */
  follow(label) {
    if (label === this.selected) return;
    this.#isUnfolded = false;
    this.select(label, { focus: false });
  }

  #unfold(label) {
    this.#isUnfolded = label !== this.selected || !this.#isUnfolded;
    this.select(label);
  }

  #showReasons() {
    const label = this.selected;
    const place = narrow.matches ? this.#rows.get(label) : byId("reading");
    if (place && reasons.parentElement !== place) place.append(reasons);
    reasons.hidden = !label || (narrow.matches && !this.#isUnfolded);
    if (label) refill(reasons, reasonsFor(label, this.#review.opinionOn(label).history));
  }

  #markWords() {
    for (const field of ["title", "text"]) {
      const spans = this.selected?.highlights?.[field].slice(0, MOST_MARKS) ?? [];
      fill(byId(`document-${field}`), marked(this.#review.fields[field], spans));
      byId(`document-${field}`).hidden = !this.#review.fields[field];
    }
    // This scrolls the document alone; `scrollIntoView` would move the whole page.
    const pane = byId("document");
    const top = this.#leadingMark()?.offsetTop ?? pane.scrollTop;
    const isInSight = top >= pane.scrollTop && top <= pane.scrollTop + pane.clientHeight - 40;
    if (!isInSight) pane.scrollTop = top - pane.clientHeight / 2;
  }

  /** The first mark in the passage that speaks for the label or, without one, in the document. */
  #leadingMark() {
    const { explanation, highlights } = this.selected ?? {};
    const { text } = this.#review.fields;
    const found = explanation?.passage ? text.indexOf(explanation.passage) : -1;
    if (found < 0) return byId("document").querySelector("mark");
    const passageStart = Array.from(text.slice(0, found)).length; // spans count code points
    return byId("document-text").children[highlights.text.findIndex(([start]) => start >= passageStart)];
  }
}
