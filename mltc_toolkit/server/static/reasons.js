// Why a label was suggested, and who has said what of it.

import { bar, element, percent, when } from "./dom.js";

const FEATURES = {
  linear: "Typical words",
  names: "Label's names",
  "name-ngrams": "Parts of its names",
  heuristic: "Names, combined",
  subwords: "Similar meaning",
  "subword-words": "Meaning of single words",
  coherence: "Fit with other labels",
  "neighbours-text": "Similar texts",
  "neighbours-title": "Similar titles",
  lemmas: "Its names' base forms",
  definitions: "Its definition",
  transfer: "Best passages",
  "transfer-subwords": "Meaning, by the titles",
  "name-passages": "Names in passages",
  "subword-passages": "Meaning of passages",
  metadata: "Its metadata",
  support: "Related labels",
  usage: "How it is used",
  popularity: "Label's frequency",
  recency: "Use at that date",
};
export const PAST = { accept: "accepted", reject: "rejected" };

export function reasonsFor(label, history) {
  const { words = [], documents = [], features = {}, passage } = label.explanation ?? {};
  const shares = Object.entries(features)
    .sort(([, a], [, b]) => Math.abs(b) - Math.abs(a))
    .slice(0, 4)
    .sort(([, a], [, b]) => b - a);
  const largest = Math.max(...shares.map(([, share]) => Math.abs(share)));
  const part = (selector, heading, items) =>
    items.length > 0 &&
    element("div", {}, element("h3.caption", {}, heading), element(selector, {}, items));
  const code = [label.notation, label.id].filter(Boolean).join(" · ");
  const synonyms = label.synonyms.length > 0 && ` Also: ${label.synonyms.slice(0, 8).join(", ")}`;
  return [
    element("p.identity", {}, element("span.name", { dir: "auto" }, label.label), element("code", {}, code), synonyms),
    label.definition && element("p.definition", { dir: "auto" }, label.definition),
    part("ul.chips.words", "Words in the text", words.map((word) => element("li", { dir: "auto" }, word))),
    part("div.passage", "The passage that speaks most for it", passage ? [element("p", { dir: "auto" }, passage)] : []),
    part("ul.similar", "Similar documents with this label", documents.map(similarDocument)),
    part("ul.evidence", "What weighed most", shares.map((share) => evidence(...share, largest))),
    part("ul.history", "Verdicts", history.map(pastVerdict)),
  ];
}

function similarDocument({ id, title, similarity }) {
  return element(
    "li",
    {},
    element("span", { dir: "auto" }, title || id || "A training document"),
    element("span.quiet", {}, " ", title && id && `${id} · `, `${percent(similarity)} alike`),
  );
}

function evidence(name, share, largest) {
  return element(
    share < 0 ? "li.against" : "li",
    { title: name },
    element("span", {}, Object.hasOwn(FEATURES, name) ? FEATURES[name] : name),
    bar(Math.abs(share) / largest),
    element("span.quiet", {}, `${share < 0 ? "−" : "+"}${Math.abs(share).toFixed(2)}`),
  );
}

function pastVerdict({ reviewer, verdict, time, ended_by: ender }) {
  const ending = ender && (ender.toLowerCase() === reviewer.toLowerCase() ? "; taken back" : `; overruled by ${ender}`);
  return element("li", {}, `${reviewer} ${PAST[verdict]} it`, element("span.quiet", {}, ` ${when(time)}`, ending));
}
