// The review page: a text is composed, then its labels are judged, and the result is collected.

import { explain, listProjects, searchLabels } from "./client.js";
import { listCollection } from "./collection-list.js";
import { Collection } from "./collection.js";
import { announce, byId, counted, element, fill, marked, reporting, showError } from "./dom.js";
import { labelRow, updateRow } from "./label-row.js";
import { connectSearch } from "./search.js";
import { connectFileInputs } from "./text-file.js";

const FIELDS = ["title", "text", "date"];
const PAGE = 10;
const MOST = 100;

/** By id: what the API says of each model, and its collection. */
const projects = new Map();
const project = () => projects.get(byId("project").value);

/** The document under review: its fields, id, labels, verdicts by label id, and selected label. */
let review = null;
/** Counts up whenever an answer that is on its way becomes stale. */
let requests = 0;

// Composing

function compose(fields = {}) {
  requests += 1;
  for (const name of FIELDS) byId(name).value = fields[name] ?? "";
  showError("");
  showView("compose");
  byId("text").focus();
}

function nextDocument() {
  review = null;
  compose();
}

function showView(name) {
  for (const view of ["compose", "review"]) byId(view).hidden = view !== name;
}

async function suggest(limit = PAGE) {
  const fields = Object.fromEntries(FIELDS.map((name) => [name, byId(name).value.trim().toWellFormed()]));
  if (!fields.text && !fields.title) throw new Error("Paste a text first.");
  const request = ++requests;
  showError("");
  document.body.ariaBusy = true;
  const answer = await explain(project().project_id, fields, limit).finally(() => {
    document.body.ariaBusy = false;
  });
  if (request === requests) startReview(fields, answer, limit);
}

function open(fields) {
  review = null;
  compose(fields);
  return suggest();
}

// Judging

function startReview(fields, { document_id: id, probabilities, results }, limit) {
  const { collection } = project();
  // Verdicts outlast a longer list or a small correction, but not a different text.
  const earlier = review && (review.id === id || isCorrection(review.fields, fields)) ? review : null;
  if (earlier && earlier.id !== id) collection.remove(earlier.id);
  const kept = earlier ? accepted() : (collection.find(id)?.labels ?? []);
  const added = kept.filter((label) => !results.some((result) => result.id === label.id));
  review = {
    id,
    fields,
    limit,
    best: probabilities ? null : results[0]?.score,
    labels: [...results, ...added.map(withoutReasons)],
    verdicts: earlier?.verdicts ?? new Map(kept.map((label) => [label.id, "accept"])),
  };
  byId("more").hidden = results.length < limit || limit >= MOST;
  showView("review");
  if (!earlier) byId("document").scrollTop = 0;
  listLabels();
  select(review.labels[limit - PAGE] ?? review.labels[0]);
  collect();
  announce(`${counted(results.length, "label")} suggested`);
}

/** Whether two versions share most of their words. */
function isCorrection(...versions) {
  const [before, after] = versions.map(({ title, text }) => new Set(`${title} ${text}`.split(/\s+/)));
  const shared = [...before].filter((word) => after.has(word)).length;
  return shared >= 0.8 * Math.max(before.size, after.size);
}

const withoutReasons = ({ id, label, notation, synonyms, path }) => ({ id, label, notation, synonyms, path });
const accepted = () => review.labels.filter((label) => review.verdicts.get(label.id) === "accept");
const pending = () => review.labels.filter((label) => label.decided && !review.verdicts.has(label.id));
const rowOf = (label) => byId("labels").children[review.labels.indexOf(label)];

function listLabels() {
  fill(byId("labels"), review.labels.map((label) => labelRow(label, review.best, { select, judge })));
}

function select(label) {
  review.selected = label;
  for (const field of FIELDS) {
    const shown = byId(`document-${field}`);
    fill(shown, marked(review.fields[field], label?.highlights?.[field] ?? []));
    shown.hidden = !review.fields[field];
  }
  showVerdicts();
  revealFirstMark();
  rowOf(label)?.querySelector(".summary").focus({ preventScroll: true });
  rowOf(label)?.scrollIntoView({ block: "nearest" });
}

/** Scrolls the document alone; `scrollIntoView` would move the whole page. */
function revealFirstMark() {
  const pane = byId("document");
  const top = pane.querySelector("mark")?.offsetTop ?? pane.scrollTop;
  const isInSight = top >= pane.scrollTop && top <= pane.scrollTop + pane.clientHeight - 40;
  if (!isInSight) pane.scrollTop = top - pane.clientHeight / 2;
}

/** Keys act on the row with the focus, which Tab or a click may have moved off the selected one. */
const current = () =>
  review.labels.find((label) => rowOf(label).contains(document.activeElement)) ?? review.selected;

function move(step) {
  select(review.labels[review.labels.indexOf(current()) + step] ?? current());
}

/** Giving the same verdict again takes it back. */
function judge(label, verdict) {
  const isNew = review.verdicts.get(label.id) !== verdict;
  if (isNew) review.verdicts.set(label.id, verdict);
  else review.verdicts.delete(label.id);
  announce(`${label.label}: ${isNew ? `${verdict}ed` : "undecided"}`);
  collect();
}

function judgeCurrent(verdict) {
  const label = current();
  if (label) judge(label, verdict);
  if (review.verdicts.has(label?.id)) move(1);
}

function acceptDecided() {
  for (const label of pending()) judge(label, "accept");
  announce(`${counted(accepted().length, "label")} accepted`);
  select(review.selected);
}

function addLabel(found) {
  if (!review.labels.some(({ id }) => id === found.id)) review.labels.push(withoutReasons(found));
  const label = review.labels.find(({ id }) => id === found.id);
  listLabels();
  review.verdicts.delete(label.id);
  judge(label, "accept");
  select(label);
}

function showVerdicts() {
  for (const label of review.labels) {
    updateRow(rowOf(label), label === review.selected, review.verdicts.get(label.id));
  }
  fill(byId("accepted"), accepted().map(({ label }) => element("li", { dir: "auto" }, label)));
  byId("none-accepted").hidden = accepted().length > 0;
  byId("accept-decided").hidden = !pending().length;
  byId("accept-decided").textContent = `Accept ${pending().length} recommended`;
}

const SHORTCUTS = {
  arrowdown: () => move(1),
  arrowup: () => move(-1),
  a: () => judgeCurrent("accept"),
  r: () => judgeCurrent("reject"),
  "/": () => byId("search").focus(),
  n: nextDocument,
};

function onReviewKey(event) {
  const key = event.key.toLowerCase();
  const scrollsText = key.startsWith("arrow") && event.target === byId("document");
  const isTaken = event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input");
  if (!SHORTCUTS[key] || scrollsText || isTaken) return;
  event.preventDefault();
  SHORTCUTS[key]();
}

// Collecting

/** The collection holds the document for as long as it has an accepted label. */
function collect() {
  const labels = accepted().map(withoutReasons);
  if (labels.length) project().collection.put({ id: review.id, ...review.fields, labels });
  else project().collection.remove(review.id);
  showVerdicts();
  showCollection();
}

function showCollection() {
  listCollection(project().collection, { open, discard });
}

function discard(documents) {
  for (const { id } of documents) project().collection.remove(id);
  if (documents.some(({ id }) => id === review?.id)) {
    review.verdicts.clear();
    showVerdicts();
  }
  showCollection();
}

// Starting

function showProject() {
  const { vocab, backend, language } = project();
  byId("about").textContent = `${counted(vocab.size, "label")} · language ${language} · method ${backend.backend_id}`;
  for (const id of ["title", "text", "document"]) byId(id).lang = language;
  showCollection();
}

async function changeProject() {
  const wasReviewing = !byId("review").hidden;
  review = null;
  requests += 1;
  history.replaceState(null, "", `?${new URLSearchParams({ project: project().project_id })}`);
  showProject();
  showView("compose");
  if (wasReviewing) await suggest();
}

function connect() {
  const clicks = {
    "accept-decided": acceptDecided,
    edit: () => compose(review.fields),
    next: nextDocument,
    more: () => suggest(review.limit + PAGE),
  };
  for (const [id, handler] of Object.entries(clicks)) byId(id).onclick = reporting(handler);
  byId("project").onchange = reporting(changeProject);
  byId("review").onkeydown = onReviewKey;
  byId("form").onsubmit = reporting((event) => {
    event.preventDefault();
    return suggest();
  });
  byId("form").onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) byId("form").requestSubmit();
  };
  connectFileInputs((text) => open({ text }));
  connectSearch({
    find: (query) => searchLabels(project().project_id, query),
    pick: addLabel,
    leave: () => select(review.selected),
  });
  addEventListener("storage", showCollection);
}

await reporting(async () => {
  for (const found of await listProjects()) {
    projects.set(found.project_id, { ...found, collection: new Collection(found.project_id) });
  }
  const wanted = new URLSearchParams(location.search).get("project");
  fill(byId("project"), [...projects.keys()].map((id) => new Option(id, id, false, id === wanted)));
  showProject();
  connect();
})();
