// The notice about verdicts that the server has not taken.

import { byId, counted, element, refill } from "./dom.js";
import { action } from "./notices.js";
import { outbox } from "./outbox.js";
import { PAST } from "./reasons.js";

export function showWaiting() {
  const { stuck } = outbox;
  const causes = new Set(stuck.map(({ fault }) => fault.message));
  byId("waiting").hidden = !stuck.length;
  byId("waiting-count").textContent = `${counted(stuck.length, "verdict")} not saved yet.`;
  byId("waiting-causes").textContent = [...causes].join(" ");
  const line = ({ name, verdict, heading }) => element("li", { dir: "auto" }, `${name}: ${PAST[verdict.verdict] ?? "taken back"}, on “${heading}”`);
  refill(byId("waiting-list"), stuck.map(line));
  byId("discard").onclick = action(() => outbox.forget(stuck));
}
