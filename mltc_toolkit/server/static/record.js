// The view in which one document's labels are judged.

import { model, reviews } from "./client.js";
import { byId, counted, element, fill, refill, showView, when } from "./dom.js";
import { editText } from "./editing.js";
import { LabelList } from "./label-list.js";
import { go, goToNextRecord, recordPath } from "./navigation.js";
import { action, announce } from "./notices.js";
import { outbox } from "./outbox.js";
import { progressOf } from "./progress.js";
import { PAST } from "./reasons.js";
import { PAGE, Review } from "./review-state.js";
import { connectSearch } from "./search.js";
import { session } from "./session.js";
import { needReviewer } from "./sign-in.js";

const HOLD_EVERY_MS = 60_000;
/** The records that this tab has finished or skipped, for going back. */
const passed = [];

export async function loadRecord(id, batch) {
  const review = await Review.ofRecord(id, batch);
  return (signal) => open(review, signal);
}

/** The suggestions for a text that cannot be kept. */
export async function loadUnsaved(fields) {
  const review = await Review.ofText(fields);
  return (signal) => open(review, signal);
}

function open(review, signal) {
  const id = review.record?.id;
  const path = id && recordPath(review.batch.id, id);
  const hasQueue = review.batch?.kind === "upload";
  const list = new LabelList(review, { judge: judgeByButton, settle });
  let heldAt = session.reviewer ? Date.now() : 0;
  let isLeaving = false;
  let isWarned = false;

  function show() {
    if (signal.aborted) return;
    list.show();
    showState(review);
  }

  function take(answer) {
    if (answer.record.id === id) review.take(answer);
    show();
  }

  const step = (name, json) =>
    outbox.sendThen(async () => {
      if (name !== "hold") outbox.checkSaved(review.record);
      take(await reviews("POST", `records/${id}/${name}`, { json }));
    });

  // Judging

  /** The page shows a verdict at once, and says when the server has it. */
  async function give(labels, verdict, options) {
    if (!review.record) throw new Error(`${session.desk.fault}.`);
    if (!session.reviewer) await needReviewer();
    for (const label of labels) review.give(label, verdict, options);
    announce(`${labels.map(({ label }) => label).join(", ")}: ${PAST[verdict] ?? "undecided"}`);
    await outbox.sendThen();
  }

  /** Giving the same verdict again takes it back. */
  const toggled = (label, verdict) => (review.opinionOn(label).yours === verdict ? null : verdict);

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
    const shown = new Set(review.labels.map((label) => label.id));
    await review.suggest(review.limit + PAGE);
    if (!signal.aborted) list.select(review.labels.find((label) => !shown.has(label.id)) ?? review.labels[0]);
  }

  function enlarge() {
    byId("enlarge").ariaPressed = byId("enlarge").ariaPressed !== "true";
  }

  // Moving on

  async function leave(how) {
    if (isLeaving) return;
    isLeaving = true;
    try {
      if (hasQueue || (id && how === "finish")) await needReviewer();
      if (id && !review.record.finished_at && session.reviewer) {
        await step(how, how === "finish" ? review.recommended : undefined);
      }
      if (id) passed.push(path);
      await (hasQueue ? goToNextRecord(review.batch.id) : go(""));
    } finally {
      isLeaving = false;
    }
  }

  /** The key cannot show that it would teach the model that no label applies, so it asks first. */
  function finishByKey() {
    const isEmpty = id && !review.record.finished_at && !review.withOutcome("accept").length;
    if (!isEmpty || isWarned) return leave("finish");
    isWarned = true;
    throw new Error("No label is accepted. Press N again if none applies, or S to skip the record.");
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
    if (isCorrected && !signal.aborted && !byId("editing").open && !byId("record").inert) await go(path);
  }

  /** A record that was only looked at goes back to the queue. If that fails, its hold runs out. */
  function close() {
    if (!review.record?.is_yours || review.hasYourVerdicts) return;
    reviews("POST", `records/${id}/release`, { keepalive: true }).catch(() => {});
  }

  const buttons = {
    "accept-recommended": acceptRecommended,
    more: showMore,
    enlarge,
    edit: () => editText(review),
    previous: () => passed.length && go(passed.at(-1)).then(() => passed.pop()).then(showPrevious),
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
    n: finishByKey,
    s: buttons.skip,
    p: buttons.previous,
  };
  addEventListener("keydown", (event) => isLeaving || byId("record").inert || onKey(event, keys), { signal });
  connectSearch({
    find: async (query) => (await model("GET", "labels", { query: { query, limit: 8 } })).results,
    pick: add,
    leave: () => list.select(list.selected),
  });
  outbox.onSaved = take;

  showPrevious();
  showDocument(review);
  showState(review);
  list.select(review.withOutcome("conflict")[0] ?? review.labels[0]);
  byId("document").scrollTop = 0; // a document is read from its title, wherever the first mark is
  announce(`${review.record?.heading ?? "The text"}: ${counted(review.labels.length, "label")}`);
  return { refresh, update: show, close, record: id, batch: () => review.batch };
}

function showPrevious() {
  byId("previous").hidden = !passed.length;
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
  const givenId = record && !record.document_id.startsWith("review-") && record.document_id;
  byId("document").lang = language || session.project.language;
  byId("labels").lang = session.language;
  byId("document-origin").textContent = [givenId, date, language].filter(Boolean).join(" · ");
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
  byId("skip").hidden = !isOpen;
  byId("reopen").hidden = !record?.finished_at;
  const isStuck = outbox.stuck.length > 0;
  const saving = outbox.size ? "Saving…" : review.hasYourVerdicts ? "Saved" : "";
  byId("saving").textContent = isStuck ? "Not saved yet" : saving;
  byId("saving").classList.toggle("stuck", isStuck);
  refill(byId("record-progress"), [batch?.kind === "upload" && progressOf(batch)]);
  const conflicts = review.withOutcome("conflict").length;
  const elsewhere = record?.holder?.toLowerCase() === session.reviewer.toLowerCase() ? " in another browser" : "";
  const notes = record && [
    record.state === "removed" && "This record was removed. Its batch's list can restore it.",
    record.holder && !record.is_yours && `${record.holder} is working on this record${elsewhere}.`,
    record.finished_at && `Finished by ${record.finished_by}, ${when(record.finished_at)}.`,
    conflicts && `Reviewers disagree on ${counted(conflicts, "label")}. Until that is settled, downloads leave this record out.`,
  ];
  byId("record-notes").textContent = [...review.doubts.map(inWords), ...(notes ?? [])].filter(Boolean).join(" ");
}

function inWords(doubt) {
  const [kind, language] = doubt.split(":");
  if (kind === "unknown-words") return "The model knows too few of this text's words.";
  if (kind === "unfamiliar") return "This text is unlike those that the model learned from, so it recommends nothing.";
  return `The text seems to be in a language that the model has not seen (${language}).`;
}
