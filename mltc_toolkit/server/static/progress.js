// How far a batch has come.

import { bar, counted, element, number } from "./dom.js";

export const sizeOf = ({ records }) => records.open + records.finished + records.conflict;

/** A record with a conflict may be finished too. */
export const finishedOf = (batch) => Object.values(batch.finished_by).reduce((a, b) => a + b, 0);

export const progressOf = (batch) =>
  element(
    "span.progress",
    {},
    bar(finishedOf(batch) / sizeOf(batch)),
    element("span.quiet", {}, `${number(finishedOf(batch))} of ${number(sizeOf(batch))} finished`),
    batch.records.conflict > 0 && element("span.badge.warning", {}, counted(batch.records.conflict, "conflict")),
    batch.awaited.length > 0 && element("span.badge.marked", {}, `${counted(batch.awaited.length, "file")} missing`),
  );
