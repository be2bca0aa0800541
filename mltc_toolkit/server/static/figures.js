// How the model's recommendations compare with the subjects that finished records ended with.

import { reviews } from "./client.js";
import { byId, counted, day, element, fill, number, percent, refill, showView } from "./dom.js";
import { plot } from "./plot.js";

const MEASURES = [
  { name: "Recommendations kept", whole: "recommended", meaning: "labels that the model recommended became subjects" },
  { name: "Subjects recommended", whole: "subjects", meaning: "final subjects had been recommended by the model" },
];

export const tile = (caption, value, ...details) =>
  element(
    "div.card",
    {},
    element("dt.caption", {}, caption),
    element("dd.value", {}, value),
    details.filter(Boolean).map((detail) => element("dd.quiet", {}, detail)),
  );

export function measureTiles({ total }) {
  return MEASURES.map(({ name, whole, meaning }) => {
    if (!total[whole]) return tile(name, "–", total.records ? "There are none to count." : "Counted as records are finished.");
    const share = percent(total.kept / total[whole]);
    return tile(name, share, `${number(total.kept)} of ${number(total[whole])} ${meaning}, in ${counted(total.records, "finished record")}.`);
  });
}

export async function loadFigures() {
  const figures = await reviews("GET", "figures");
  return (signal) => {
    const { total, uncounted, batches, period, periods, versions } = figures;
    const left = uncounted > 0 && `${number(uncounted)} more are left out: they were finished by another program or an earlier release, with no note of what was recommended.`;
    refill(byId("totals"), [tile("Finished records", number(total.records), "A record counts once, and not while it has a conflict.", left), ...measureTiles(figures)]);
    const periodName = ({ start }) => (period === "month" ? day(start).replace(/^\d+ /, "") : day(start));
    const batchLink = ({ batch, name }) => element("a", { href: `#/batch/${batch}`, dir: "auto" }, name);
    const versionName = ({ version, modified }) => [`Version ${version}`, element("span.path", {}, `made ${day(modified)}`)];
    byId("by-time-heading").textContent = `By the ${period} of finishing`;
    fill(byId("by-time"), table(period === "week" ? "Week of" : "Date", periods.toReversed(), periodName));
    fill(byId("by-version"), table("Model", versions, versionName));
    fill(byId("by-batch"), table("Batch", batches, batchLink));
    byId("breakdown").hidden = !total.records;
    showView("quality", "How the model is doing");
    byId("quality-heading").focus();

    const series = MEASURES.map(({ name, whole }) => ({ name, shares: periods.map((row) => (row[whole] ? row.kept / row[whole] : null)) }));
    const times = periods.map((row) => ({ at: Date.parse(row.start), name: periodName(row) }));
    const draw = () => total.records && fill(byId("plot"), plot(times, series, byId("plot").clientWidth));
    draw();
    addEventListener("resize", draw, { signal });
    return {};
  };
}

function table(heading, rows, nameOf) {
  const share = (row, whole) => [row[whole] ? percent(row.kept / row[whole]) : "–", element("span.path", {}, `${number(row.kept)} of ${number(row[whole])}`)];
  const line = (row) =>
    element(
      "tr",
      {},
      element("th", { scope: "row" }, nameOf(row)),
      element("td", {}, number(row.records)),
      MEASURES.map(({ whole }) => element("td", {}, share(row, whole))),
    );
  const headings = [heading, "Records", ...MEASURES.map(({ name }) => name)];
  return [
    element("thead", {}, element("tr", {}, headings.map((text) => element("th", { scope: "col" }, text)))),
    element("tbody", {}, rows.map(line)),
  ];
}
