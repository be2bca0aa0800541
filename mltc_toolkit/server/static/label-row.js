// One label in the list: its score, its buttons and what colleagues have said.

import { bar, element, percent, refill } from "./dom.js";
import { action } from "./notices.js";
import { PAST } from "./reasons.js";

const FLAGS = { unknown: "Not in this thesaurus", deprecated: "Deprecated" };
const HINTS = { earlier: "From an earlier run", missing: "Audit: probably missing", doubtful: "Audit: probably wrong" };

export const pathOf = (label) =>
  label.path.length > 0 && element("span.path", { dir: "auto" }, label.path.join(" › "));

/** `best` is the top score, or null if scores are probabilities. */
export function labelRow(label, best, { open, judge }) {
  const verdictButton = (verdict, name) =>
    element(`button.verdict.${verdict}`, {
      title: name,
      ariaLabel: `${name} ${label.label}`,
      onclick: action(() => judge(label, verdict)),
    });
  const summary = element(
    "button.summary",
    { onclick: () => open(label) },
    element(
      "span.naming",
      {},
      element("span.name", { dir: "auto" }, label.label),
      label.decided && element("span.badge", { title: "The model would assign this label" }, "Recommended"),
      element("span.notes"),
      pathOf(label),
    ),
    label.explanation && score(label.score, best),
  );
  const line = element("div.line", {}, summary, verdictButton("accept", "Accept"), verdictButton("reject", "Reject"));
  return element(label.decided ? "li.label.decided" : "li.label", {}, line, element("div.dispute"));
}

/** `opinion` is what `Review.opinionOn` gives. */
export function updateRow(row, label, { yours, others, outcome, given, hint, flag }, settle) {
  row.dataset.outcome = outcome ?? "";
  for (const kind of ["accept", "reject"]) row.querySelector(`.verdict.${kind}`).ariaPressed = yours === kind;
  const badge = (kind, text) => element(`span.badge.${kind}`, {}, text);
  refill(row.querySelector(".notes"), [
    flag && badge("warning", FLAGS[flag]),
    given && badge("muted", given === "accept" ? "In the record" : "Rejected in the record"),
    hint && badge(hint === "doubtful" ? "warning" : "marked", HINTS[hint]),
    !label.explanation && !given && !hint && outcome === "accept" && badge("marked", "Added"),
    others.map(({ reviewer, verdict }) => badge("muted", `${reviewer} ${PAST[verdict]}`)),
  ]);
  const settling = (verdict) =>
    element(
      "button",
      { ariaLabel: `Settle as ${PAST[verdict]}: ${label.label}`, onclick: action(() => settle(label, verdict)) },
      `Settle as ${PAST[verdict]}`,
    );
  const dispute = [element("strong", {}, "Conflict"), settling("accept"), settling("reject")];
  refill(row.querySelector(".dispute"), outcome === "conflict" ? dispute : []);
}

function score(value, best) {
  const shown = best === null ? percent(Math.min(value, 0.999)) : value.toPrecision(3);
  const share = best === null ? value : best > 0 ? value / best : 0;
  return element("span.score", {}, shown, bar(share));
}
