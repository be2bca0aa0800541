// One batch: its progress, how the suggestions fare, and its records.

import { reviews } from "./client.js";
import { byId, counted, element, number, percent, refill, showView, when } from "./dom.js";
import { goToNextRecord, queueOrder } from "./navigation.js";
import { action, announce } from "./notices.js";
import { finishedOf, progressOf, sizeOf } from "./progress.js";
import { inBrowser, inTab } from "./session.js";

const PAGE = 50;
const filters = byId("filters");

export async function openBatch(id, signal) {
  // Whoever goes through the list comes back from a record to the same page of it.
  const left = inTab.get(`list-${id}`) ?? { state: "", query: "", offset: 0 };
  let [batch, offset, listing] = [null, left.offset, 0];
  /** Records removed from this list. They keep their rows, so that nothing moves under the pointer. */
  const justRemoved = new Map();

  async function listRecords() {
    const { state, query } = filters.elements;
    const own = ++listing;
    const wanted = { state: state.value || null, query: query.value, order: queueOrder(), offset, limit: PAGE };
    const { total, records } = await reviews("GET", `batches/${id}/records`, { query: wanted });
    if (signal.aborted || own !== listing) return;
    if (offset && offset >= total) return turnTo(0); // the list has shrunk
    inTab.set(`list-${id}`, { state: state.value, query: query.value, offset });
    const rows = records.filter((record) => !justRemoved.has(record.id));
    for (const { place, record } of [...justRemoved.values()].sort((a, b) => a.place - b.place)) {
      rows.splice(place, 0, record);
    }
    refill(byId("records"), rows.map((record, place) => recordRow(record, action(() => toggle(record, place)))));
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
    [batch] = await Promise.all([reviews("GET", `batches/${id}`), listRecords()]);
    if (!signal.aborted) showBatch(batch);
  }

  function turnTo(start) {
    offset = start;
    justRemoved.clear();
    return listRecords();
  }

  async function turnPage(pages) {
    await turnTo(Math.max(0, offset + pages * PAGE));
    byId("records").querySelector("a")?.focus({ preventScroll: true });
    filters.scrollIntoView();
  }

  const setRemoved = (method) => action(async () => {
    await reviews(method, `batches/${id}/removed`);
    await refresh();
    byId(method === "PUT" ? "restore-batch" : "remove-batch").focus();
  });

  for (const name of ["state", "query"]) filters.elements[name].value = left[name];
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
  await refresh();
  signal.throwIfAborted();
  showView("batch", batch.name);
  byId(byId("queue").hidden ? "batch-name" : "start").focus();
  return { refresh, batch: () => batch };
}

function showBatch(batch) {
  const { recommended, suggested, added } = batch.verdicts;
  const isRemoved = Boolean(batch.removed_at);
  byId("batch-name").textContent = batch.name;
  byId("batch-origin").textContent = [counted(sizeOf(batch), "record"), batch.created_by, when(batch.created_at)]
    .filter(Boolean)
    .join(" · ");
  byId("queue").hidden = isRemoved || !batch.records.open;
  byId("batch-removed").hidden = !isRemoved;
  byId("remove-batch").hidden = isRemoved;
  const finishers = Object.entries(batch.finished_by).map(([name, count]) => `${name} ${number(count)}`);
  refill(byId("figures"), [
    figure("Progress", percent(finishedOf(batch) / sizeOf(batch) || 0), progressOf(batch), finishers.join(" · ")),
    acceptance("Recommended labels accepted", recommended),
    acceptance("Other suggestions accepted", suggested),
    figure("Labels added by search", number(added.accept), "that the model had missed"),
  ]);
  for (const count of filters.querySelectorAll(".count")) {
    count.textContent = number(batch.records[count.dataset.state] ?? sizeOf(batch));
  }
}

const figure = (caption, value, ...details) =>
  element(
    "div.card",
    {},
    element("dt.caption", {}, caption),
    element("dd.value", {}, value),
    details.filter(Boolean).map((detail) => element("dd.quiet", {}, detail)),
  );

function acceptance(caption, { accept, reject }) {
  if (!accept && !reject) return figure(caption, "–", "none judged yet");
  return figure(caption, percent(accept / (accept + reject)), `${number(accept)} of ${number(accept + reject)} judged`);
}

function recordRow(record, toggleRemoved) {
  const isRemoved = record.state === "removed";
  const name = record.heading || record.document_id;
  const verb = isRemoved ? "Restore" : "Remove";
  return element(
    `li.${record.state}`,
    {},
    element(
      "div.naming",
      {},
      element("a.name", { href: `#/record/${record.id}`, dir: "auto" }, name),
      element("span.path", {}, record.document_id),
    ),
    stateOf(record),
    element("button.plain", { ariaLabel: `${verb} ${name}`, onclick: toggleRemoved }, verb),
  );
}

function stateOf({ state, holder, finished_by: finisher }) {
  if (state === "conflict") return element("span.badge.warning", {}, "Conflict");
  if (state === "removed") return element("span.badge.muted", {}, "Removed");
  if (state === "finished") return element("span.badge", {}, `Finished by ${finisher}`);
  return holder && element("span.badge.marked", {}, `With ${holder}`);
}
