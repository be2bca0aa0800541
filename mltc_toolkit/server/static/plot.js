// A small line plot of shares over time, in SVG.

import { element, percent } from "./dom.js";

const HEIGHT = 200;
const MARGIN = { top: 10, right: 12, bottom: 26, left: 42 };
/** The room between the plot's edges and its first and last points. */
const INSET = 14;
const ROOM_FOR_A_DATE = 110;

function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/** `times` are `{at, name}`, in order. Each of `series` has a `name`, and `shares` that may be null. */
export function plot(times, series, width) {
  const left = MARGIN.left + INSET;
  const right = width - MARGIN.right - INSET;
  const span = times.at(-1).at - times[0].at;
  const xs = times.map(({ at }) => left + (right - left) * (span ? (at - times[0].at) / span : 0.5));
  const y = (share) => MARGIN.top + (1 - share) * (HEIGHT - MARGIN.top - MARGIN.bottom);

  const grid = [0, 0.25, 0.5, 0.75, 1].flatMap((share) => [
    shape("line", { x1: MARGIN.left, x2: width - MARGIN.right, y1: y(share), y2: y(share) }),
    shape("text", { x: MARGIN.left - 6, y: y(share) + 4, "text-anchor": "end" }, percent(share)),
  ]);
  const lines = series.map(({ name, shares }, place) => {
    const points = shares.map((share, at) => ({ share, at })).filter(({ share }) => share !== null);
    const dot = ({ share, at }) =>
      shape("circle", { cx: xs[at], cy: y(share), r: 3.5 }, shape("title", {}, `${name}, ${times[at].name}: ${percent(share)}`));
    const line = shape("polyline", { points: points.map(({ share, at }) => `${xs[at]},${y(share)}`).join(" ") });
    return shape("g", { class: `series-${place}` }, line, ...points.map(dot));
  });
  const label = `${series.map(({ name }) => name).join(" and ")} over time. The table below has the figures.`;
  return [
    element("ul.legend", {}, series.map(({ name }, place) => element(`li.series-${place}`, {}, name))),
    shape("svg", { width, height: HEIGHT, role: "img", "aria-label": label }, ...grid, ...dates(times, xs, width), ...lines),
  ];
}

/** The last date, and as many before it as there is room for. */
function dates(times, xs, width) {
  const texts = [];
  let taken = Infinity;
  for (let at = times.length - 1; at >= 0; at--) {
    const x = Math.min(xs[at], width - 40);
    if (x > taken - ROOM_FOR_A_DATE) continue;
    texts.push(shape("text", { x, y: HEIGHT - 6, "text-anchor": "middle" }, times[at].name));
    taken = x;
  }
  return texts;
}
