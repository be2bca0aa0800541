// The view in which one document's labels are judged.

import { model, reviews } from "./client.js";
import { byId, counted, element, fill, refill, showView, when } from "./dom.js";
import { editText } from "./editing.js";
import { LabelList } from "./label-list.js";
import { go, goToNextRecord, goToText } from "./navigation.js";
import { action, announce } from "./notices.js";
import { outbox } from "./outbox.js";
import { progressOf } from "./progress.js";
import { PAST } from "./reasons.js";
import { PAGE, Review } from "./review-state.js";
import { connectSearch } from "./search.js";
import { inTab, session } from "./session.js";
import { needReviewer } from "./sign-in.js";

const HOLD_EVERY_MS = 60_000;
/** The records that this tab has finished or skipped, for going back. */
const passed = [];

export const openRecord = async (id, signal) => open(await Review.ofRecord(id), signal);

/** Shows the suggestions for a text that cannot be kept. It becomes a record once it can. */
export async function openUnsaved(signal) {
  const fields = inTab.get("unsaved");
  if (fields && session.desk.fault) return open(await Review.ofText(fields), signal);
  history.replaceState(null, "", "#/");
  await (fields ? goToText(fields) : go(""));
  return {};
}

function open(review, signal) {
  signal.throwIfAborted();
  const id = review.record?.id;
  const hasQueue = review.batch?.kind === "upload";
  const list = new LabelList(review, { judge: judgeByButton, settle });
  let heldAt = session.reviewer ? Date.now() : 0;
  let isLeaving = false;

  function show() {
    if (signal.aborted) return;
    list.show();
    showState(review);
  }

  function take(answer) {
    if (answer.record.id === id) review.take(answer);
    show();
  }

  const step = (name) => outbox.sendThen(async () => take(await reviews("POST", `records/${id}/${name}`)));

  // Judging

  /** The page shows a verdict at once, and says when the server has it. */
  async function give(labels, verdict, options) {
    if (!review.record) throw new Error(`${session.desk.fault}.`);
    if (!session.reviewer) await needReviewer();
    for (const label of labels) review.give(label, verdict, options);
    announce(`${labels.map(({ label }) => label).join(", ")}: ${PAST[verdict] ?? "undecided"}`);
    show();
    await outbox.sendThen().finally(show);
  }

  /** Giving the same verdict again takes it back. */
  const toggled = (label, verdict) => (review.opinionOn(label).own === verdict ? null : verdict);

  function judgeByButton(label, verdict) {
    list.follow(label);
    return give([label], toggled(label, verdict));
  }

  async function judgeByKey(key) {
    const label = list.selected;
    if (!label) return;
    if (review.record && !session.reviewer) await needReviewer();
    const verdict = toggled(label, key);
    list.move(verdict ? 1 : 0);
    await give([label], verdict);
  }

  function settle(label, verdict) {
    list.select(label);
    return give([label], verdict, { settles: true });
  }

  function acceptRecommended() {
    list.select(list.selected);
    return review.pending.length && give(review.pending, "accept");
  }

  function add(found) {
    const label = review.include(found);
    list.select(label);
    return review.record && give([label], "accept");
  }

  async function showMore() {
    const shown = review.limit;
    await review.suggest(shown + PAGE);
    if (!signal.aborted) list.select(review.labels[shown] ?? review.labels[0]);
  }

  function enlarge() {
    byId("enlarge").ariaPressed = byId("enlarge").ariaPressed !== "true";
  }

  // Moving on

  async function leave(how) {
    if (isLeaving) return;
    isLeaving = true;
    try {
      if (hasQueue) await needReviewer();
      if (id && session.reviewer) await step(how);
      if (id) passed.push(id);
      if (hasQueue) await goToNextRecord(review.batch.id);
      else go("");
    } catch (error) {
      isLeaving = false;
      throw error;
    }
  }

  async function refresh() {
    if (!id || isLeaving) return;
    if (session.reviewer && review.record.state === "open" && Date.now() - heldAt > HOLD_EVERY_MS) {
      await step("hold");
      heldAt = Date.now();
    }
    await outbox.sendThen(async () => take(await reviews("GET", `records/${id}`)));
    review.batch = await reviews("GET", `batches/${review.batch.id}`);
    show();
    const isCorrected = review.record.revision !== review.fields.revision;
    if (isCorrected && !signal.aborted && !byId("editing").open) go(`record/${id}`);
  }

  /** A record that was only looked at goes back to the queue. */
  function close() {
    const isOwn = review.record?.holder === session.reviewer;
    if (isOwn && !review.hasOwnVerdicts) return step("release");
  }

  const buttons = {
    "accept-recommended": acceptRecommended,
    more: showMore,
    enlarge,
    edit: () => editText(review),
    previous: () => passed.length && go(`record/${passed.pop()}`),
    skip: () => byId("skip").hidden || leave("skip"),
    finish: () => leave("finish"),
    reopen: async () => {
      await needReviewer();
      await step("reopen");
      list.select(list.selected);
    },
  };
  for (const [name, handler] of Object.entries(buttons)) byId(name).onclick = action(handler);
  const keys = {
    arrowdown: () => list.move(1),
    arrowup: () => list.move(-1),
    a: (event) => (event.shiftKey ? acceptRecommended() : judgeByKey("accept")),
    r: () => judgeByKey("reject"),
    "/": () => byId("search").focus(),
    pagedown: () => turnPage(1),
    pageup: () => turnPage(-1),
    t: enlarge,
    n: buttons.finish,
    s: buttons.skip,
    p: buttons.previous,
  };
  addEventListener("keydown", (event) => isLeaving || onKey(event, keys), { signal });
  connectSearch({
    find: async (query) => (await model("GET", "labels", { query: { query, limit: 8 } })).results,
    pick: add,
    leave: () => list.select(list.selected),
  });
  outbox.onSaved = take;

  byId("previous").hidden = !passed.length;
  showDocument(review);
  showState(review);
  list.select(review.withOutcome("conflict")[0] ?? review.labels[0]);
  byId("document").scrollTop = 0; // a document is read from its title, wherever the first mark is
  announce(`${review.record?.heading ?? "The text"}: ${counted(review.labels.length, "label")}`);
  return { refresh, close, batch: () => review.batch };
}

/** The text can be read while the keys stay with the labels. */
const turnPage = (pages) => byId("document").scrollBy(0, 0.85 * pages * byId("document").clientHeight);

function onKey(event, keys) {
  // On a keyboard for another script, a letter counts by its place.
  const isLatin = /^[\0-\u024f]+$/.test(event.key);
  const key = (isLatin ? event.key : event.code.replace("Key", "")).toLowerCase();
  const isMove = /^(arrow|page)/.test(key);
  const isTyping = event.target.closest("input, textarea, select, dialog[open]");
  const isScrolling = isMove && event.target.matches("#document, #reasons");
  const isModified = event.ctrlKey || event.metaKey || event.altKey;
  if (!Object.hasOwn(keys, key) || isTyping || isScrolling || isModified) return;
  event.preventDefault();
  if (isMove || !event.repeat) action(keys[key])(event);
}

function showDocument({ record, batch, fields }) {
  const { date, language, metadata = {} } = fields;
  const ownId = batch?.kind === "upload" && record.document_id;
  byId("document").lang = language || session.project.language;
  byId("labels").lang = session.language;
  byId("document-origin").textContent = [ownId, date, language].filter(Boolean).join(" · ");
  const entry = ([name, value]) => [element("dt", {}, name), element("dd", { dir: "auto" }, [value].flat().join("; "))];
  fill(byId("metadata"), Object.entries(metadata).flatMap(entry));
  Object.assign(byId("back"), { href: batch ? `#/batch/${batch.id}` : "#/", textContent: batch?.name ?? "Desk" });
  showView("record", record?.heading || "Suggested labels");
}

function showState(review) {
  const { record, batch, pending } = review;
  byId("accept-recommended").hidden = !pending.length;
  byId("accept-recommended").textContent = `Accept ${pending.length} recommended`;
  const isOpen = record && !record.finished_at;
  const finish = review.withOutcome("accept").length ? "Finish" : "Finish without labels";
  byId("finish").textContent = isOpen ? finish : "Next";
  byId("skip").hidden = !isOpen || batch.kind !== "upload";
  byId("reopen").hidden = !record?.finished_at;
  const saved = review.hasOwnVerdicts ? "Saved" : "";
  byId("saving").textContent = outbox.size ? (outbox.isStuck ? "Not saved yet" : "Saving…") : saved;
  byId("saving").classList.toggle("stuck", outbox.isStuck);
  refill(byId("record-progress"), [batch?.kind === "upload" && progressOf(batch)]);
  const conflicts = review.withOutcome("conflict").length;
  const notes = record && [
    record.state === "removed" && "This record was removed. Its batch's list can restore it.",
    record.holder && record.holder !== session.reviewer && `${record.holder} is working on this record.`,
    record.finished_at && `Finished by ${record.finished_by}, ${when(record.finished_at)}.`,
    conflicts && `Reviewers disagree on ${counted(conflicts, "label")}. Until that is settled, downloads leave this record out.`,
  ];
  byId("record-notes").textContent = [...review.doubts.map(inWords), ...(notes ?? [])].filter(Boolean).join(" ");
}

function inWords(doubt) {
  const [kind, language] = doubt.split(":");
  if (kind === "unknown-words") return "The model knows too few of this text's words.";
  return `The text seems to be in a language that the model has not seen (${language}).`;
}
