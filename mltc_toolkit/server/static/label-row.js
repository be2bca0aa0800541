// One label in the list: its score, its buttons and its reasons.

import { element } from "./dom.js";

const FEATURES = {
  linear: "Typical words",
  names: "Label's names",
  "neighbours-text": "Similar texts",
  "neighbours-title": "Similar titles",
  support: "Related labels",
  popularity: "Label's frequency",
  recency: "Use at that date",
};

export const pathOf = (label) =>
  label.path.length > 0 && element("span.path", {}, label.path.join(" › "));

/** `best` is the top score, or null if scores are probabilities. */
export function labelRow(label, best, { select, judge }) {
  const verdictButton = (verdict, name) =>
    element(`button.verdict.${verdict}`, {
      type: "button",
      title: name,
      ariaLabel: `${name} ${label.label}`,
      onclick: () => judge(label, verdict),
    });
  const summary = element(
    "button.summary",
    { type: "button", onclick: () => select(label) },
    element(
      "span.naming",
      {},
      element("span.name", { dir: "auto" }, label.label),
      label.decided && element("span.badge", { title: "The model would assign this label" }, "Recommended"),
      !label.explanation && element("span.badge.added", {}, "Added"),
      pathOf(label),
    ),
    label.explanation && score(label.score, best),
  );
  const buttons = [verdictButton("accept", "Accept"), verdictButton("reject", "Reject")];
  const row = element("li.label", {}, element("div.line", {}, summary, buttons), reasons(label));
  row.classList.toggle("decided", Boolean(label.decided));
  return row;
}

export function updateRow(row, isSelected, verdict) {
  row.classList.toggle("selected", isSelected);
  row.dataset.verdict = verdict ?? "";
  row.querySelector(".summary").ariaExpanded = isSelected;
  row.querySelector(".reasons").hidden = !isSelected;
  for (const kind of ["accept", "reject"]) {
    row.querySelector(`.${kind}`).ariaPressed = verdict === kind;
  }
}

function score(value, best) {
  const shown = best === null ? percent(value) : value.toPrecision(3);
  const share = best === null ? value : best > 0 ? value / best : 0;
  return element("span.score", {}, shown, bar(share));
}

function percent(probability) {
  if (probability < 0.005) return "<1%";
  return probability >= 0.995 ? ">99%" : `${Math.round(100 * probability)}%`;
}

function bar(share) {
  const made = element("span.bar");
  made.style.setProperty("--share", Math.max(0, share));
  return made;
}

function reasons(label) {
  const { words = [], documents = [], features = {} } = label.explanation ?? {};
  const shares = Object.entries(features)
    .sort(([, a], [, b]) => Math.abs(b) - Math.abs(a))
    .slice(0, 4)
    .sort(([, a], [, b]) => b - a);
  const largest = Math.max(...shares.map(([, share]) => Math.abs(share)));
  const part = (selector, heading, items) =>
    items.length > 0 &&
    element("div", {}, element("h3.caption", {}, heading), element(selector, {}, items));
  const parts = [
    part("ul.chips.words", "Words in the text", words.map((word) => element("li", { dir: "auto" }, word))),
    part("ul.similar", "Similar documents with this label", documents.map(similarDocument)),
    part("ul.evidence", "What weighed most", shares.map((share) => evidence(...share, largest))),
  ];
  const code = [label.notation, label.id].filter(Boolean).join(" · ");
  const synonyms = label.synonyms.length > 0 && ` Also: ${label.synonyms.slice(0, 8).join(", ")}`;
  const identity = element("p.identity", {}, element("code", {}, code), synonyms);
  return element("div.reasons", {}, parts, identity);
}

function similarDocument({ id, title, similarity }) {
  const name = title || id || "A training document";
  return element(
    "li",
    {},
    element("span.similar-title", { dir: "auto", title: name }, name),
    element("span.quiet", {}, title && id && `${id} · `, `${percent(similarity)} alike`),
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
