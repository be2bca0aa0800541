// One batch: its progress, how the suggestions fare, and its records.

import { reviews } from "./client.js";
import { byId, counted, element, number, percent, refill, showView, when } from "./dom.js";
import { measureTiles, tile } from "./figures.js";
import { onChosen } from "./files.js";
import { goToNextRecord, queueOrder, recordPath } from "./navigation.js";
import { action, announce } from "./notices.js";
import { finishedOf, progressOf, sizeOf } from "./progress.js";
import { inBrowser, inTab } from "./session.js";
import { offerUpload } from "./upload.js";

const PAGE = 50;
const MOST_NAMES = 20;
const filters = byId("filters");

const fetchBatch = (id) => Promise.all([reviews("GET", `batches/${id}`), reviews("GET", "figures", { query: { batch: id } })]);

const fetchRecords = (id, { state, query, offset }) =>
  reviews("GET", `batches/${id}/records`, { query: { state: state || null, query, offset, order: queueOrder(), limit: PAGE } });

export async function loadBatch(id) {
  // Whoever goes through the list comes back from a record to the same page of it.
  const wanted = inTab.get(`list-${id}`) ?? { state: "", query: "", offset: 0 };
  const [[batch, figures], page] = await Promise.all([fetchBatch(id), fetchRecords(id, wanted)]);
  return (signal) => open({ batch, figures, wanted, page }, signal);
}

function open({ batch, figures, wanted, page }, signal) {
  const { id } = batch;
  let listings = 0;
  /** Records removed from this list. They keep their rows, so that nothing moves under the pointer. */
  const justRemoved = new Map();

  async function listRecords() {
    const listing = ++listings;
    const found = await fetchRecords(id, wanted);
    if (!signal.aborted && listing === listings) await showRecords(found);
  }

  function showRecords({ total, records }) {
    const { offset } = wanted;
    if (offset && offset >= total) return turnTo(0); // the list has shrunk
    inTab.set(`list-${id}`, wanted);
    const rows = records.filter((record) => !justRemoved.has(record.id));
    for (const { place, record } of [...justRemoved.values()].sort((a, b) => a.place - b.place)) {
      rows.splice(place, 0, record);
    }
    refill(byId("records"), rows.map((record, place) => recordRow(id, record, action(() => toggle(record, place)))));
    byId("page").textContent = records.length
      ? `${number(offset + 1)}–${number(offset + records.length)} of ${number(total)}`
      : "No records";
    byId("earlier").disabled = !offset;
    byId("later").disabled = offset + PAGE >= total;
  }

  async function toggle(record, place) {
    const wasRemoved = record.state === "removed";
    const changed = await reviews(wasRemoved ? "DELETE" : "PUT", `records/${record.id}/removed`);
    if (wasRemoved) justRemoved.delete(record.id);
    else justRemoved.set(record.id, { place, record: changed });
    announce(`${wasRemoved ? "Restored" : "Removed"} ${record.heading}`);
    await refresh();
  }

  async function refresh() {
    [[batch, figures]] = await Promise.all([fetchBatch(id), listRecords()]);
    if (!signal.aborted) showBatch(batch, figures);
  }

  async function change(json) {
    await reviews("PATCH", `batches/${id}`, { json });
    await refresh();
  }

  function rename() {
    const form = byId("renaming").querySelector("form");
    form.elements.batch.value = batch.name;
    form.onsubmit = action(async (event) => {
      event.preventDefault();
      await change({ name: form.elements.batch.value });
      byId("renaming").close();
    });
    byId("renaming").showModal();
    form.elements.batch.select();
  }

  function turnTo(offset) {
    wanted = { state: filters.elements.state.value, query: filters.elements.query.value, offset };
    justRemoved.clear();
    return listRecords();
  }

  async function turnPage(pages) {
    await turnTo(Math.max(0, wanted.offset + pages * PAGE));
    byId("records").querySelector("a")?.focus({ preventScroll: true });
    filters.scrollIntoView();
  }

  const setRemoved = (method) => action(async () => {
    await reviews(method, `batches/${id}/removed`);
    await refresh();
    byId(method === "PUT" ? "restore-batch" : "remove-batch").focus();
  });

  for (const choice of filters.elements.state) choice.checked = choice.value === wanted.state;
  filters.elements.query.value = wanted.query;
  byId("records").replaceChildren();
  byId("order").value = queueOrder();
  byId("order").onchange = action(() => {
    inBrowser.set("order", byId("order").value);
    return turnTo(0);
  });
  filters.oninput = action(() => turnTo(0));
  filters.onsubmit = (event) => event.preventDefault();
  byId("earlier").onclick = action(() => turnPage(-1));
  byId("later").onclick = action(() => turnPage(1));
  byId("start").onclick = action(() => goToNextRecord(id));
  byId("remove-batch").onclick = setRemoved("PUT");
  byId("restore-batch").onclick = setRemoved("DELETE");
  byId("rename").onclick = rename;
  byId("forget-files").onclick = action(() => change({ forgotten: batch.awaited }));
  onChosen(byId("add-files"), byId("more-files"), (files) => offerUpload(files, batch));
  byId("add-missing").onclick = byId("add-files").onclick;
  showBatch(batch, figures);
  action(showRecords)(page);
  showView("batch", batch.name);
  byId(byId("queue").hidden ? "batch-name" : "start").focus();
  return { refresh, batch: () => batch };
}

function showBatch(batch, figures) {
  const isRemoved = Boolean(batch.removed_at);
  byId("batch-name").textContent = batch.name;
  byId("batch-origin").textContent = [counted(sizeOf(batch), "record"), batch.created_by, when(batch.created_at)]
    .filter(Boolean)
    .join(" · ");
  byId("queue").hidden = isRemoved || !batch.records.open;
  byId("batch-removed").hidden = !isRemoved;
  byId("remove-batch").hidden = byId("rename").hidden = isRemoved;
  byId("add-files").hidden = isRemoved || batch.is_marc || batch.kind !== "upload";
  byId("awaited").hidden = isRemoved || !batch.awaited.length;
  const more = batch.awaited.length > MOST_NAMES ? ` and ${number(batch.awaited.length - MOST_NAMES)} more` : "";
  byId("awaited-names").textContent = `Not added yet: ${batch.awaited.slice(0, MOST_NAMES).join(", ")}${more}.`;
  const finishers = Object.entries(batch.finished_by).map(([name, count]) => `${name} ${number(count)}`);
  refill(byId("figures"), [
    tile("Progress", percent(finishedOf(batch) / sizeOf(batch) || 0), progressOf(batch), finishers.join(" · ")),
    ...measureTiles(figures),
  ]);
  for (const count of filters.querySelectorAll(".count")) {
    count.textContent = number(batch.records[count.dataset.state] ?? sizeOf(batch));
  }
}

function recordRow(batch, record, toggleRemoved) {
  const isRemoved = record.state === "removed";
  const name = record.heading || record.document_id;
  const verb = isRemoved ? "Restore" : "Remove";
  return element(
    `li.${record.state}`,
    {},
    element(
      "div.naming",
      {},
      element("a.name", { href: `#/${recordPath(batch, record.id)}`, dir: "auto" }, name),
      element("span.path", {}, record.document_id),
    ),
    stateOf(record),
    element("button.plain", { ariaLabel: `${verb} ${name}`, onclick: toggleRemoved }, verb),
  );
}

function stateOf({ state, holder, judged, finished_by: finisher, skipped_by: skipper }) {
  if (state === "conflict") return element("span.badge.warning", {}, "Conflict");
  if (state === "removed") return element("span.badge.muted", {}, "Removed");
  if (state === "finished") return element("span.badge", {}, `Finished by ${finisher}`);
  const whereabouts = holder ? `With ${holder}` : skipper && `Skipped by ${skipper}`;
  const progress = [whereabouts, judged > 0 && `${counted(judged, "label")} judged`].filter(Boolean).join(" · ");
  return progress && element("span.badge.marked", {}, progress);
}
