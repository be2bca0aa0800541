// Asks for the reviewer's name, and for the server's token if it has one.

import { call } from "./client.js";
import { byId } from "./dom.js";
import { action, Cancelled } from "./notices.js";
import { inBrowser, session } from "./session.js";

export async function loadDesk() {
  const desk = (session.desk = await call("GET", "reviews"));
  byId("signed-out").hidden = !desk.needs_token;
  byId("unavailable").hidden = !desk.fault || desk.needs_token;
  byId("fault").textContent = `${desk.fault}.`;
  byId("reviewer").hidden = Boolean(desk.fault);
  byId("reviewer").disabled = Boolean(desk.proxy_user);
  byId("reviewer").textContent = session.reviewer || "Your name";
  document.body.classList.toggle("without-reviews", Boolean(desk.fault));
}

export function signIn(reason = "It is saved with each of your verdicts, and colleagues see it.") {
  const dialog = byId("sign-in");
  byId("sign-in-reason").textContent = reason;
  byId("name").value = session.reviewer;
  byId("token-field").hidden = byId("token").disabled = !session.desk.needs_token;
  byId("sign-out").hidden = !session.reviewer || session.desk.needs_token;
  dialog.showModal();
  return new Promise((resolve, reject) => {
    dialog.onclose = () => dialog.open || reject(new Cancelled());
    dialog.querySelector("form").onsubmit = action(async (event) => {
      event.preventDefault();
      const name = byId("name").value.toWellFormed().trim();
      inBrowser.set("reviewer", name);
      if (session.desk.needs_token) inBrowser.set("token", byId("token").value.trim());
      await loadDesk();
      if (session.desk.needs_token) throw new Error(`${session.desk.fault}.`);
      dialog.close();
      resolve();
    });
  });
}

/** `leave` closes the open view, while its record can still be let go under the reviewer's name. */
export async function signOut(leave) {
  byId("sign-in").close();
  await leave().catch(() => {}); // the name and the token go even if the server is away
  inBrowser.remove("reviewer");
  inBrowser.remove("token");
  await loadDesk();
  await leave();
}

export async function needReviewer(reason) {
  if (!session.reviewer) await signIn(reason);
}
