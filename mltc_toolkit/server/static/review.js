// Starts the review desk, opens the view that the address names, and keeps it current.

import { openBatch } from "./batch.js";
import { moveBrowserReviews } from "./browser-reviews.js";
import { call } from "./client.js";
import { byId, element, fill } from "./dom.js";
import { offerDownload } from "./download.js";
import { connectHome, openHome } from "./home.js";
import { action, showError } from "./notices.js";
import { outbox } from "./outbox.js";
import { openRecord, openUnsaved } from "./record.js";
import { inBrowser, inTab, session } from "./session.js";
import { loadDesk, signIn } from "./sign-in.js";

const REFRESH_MS = 4000;

/** The open view, which may have `refresh`, `close` and `batch`; and what ends its listeners. */
let view = {};
let opening = new AbortController();
let isRefreshing = false;

async function route() {
  opening.abort();
  const { signal } = (opening = new AbortController());
  const [, name, id] = location.hash.match(/^#\/(record|batch|unsaved)\/?(\d*)$/) ?? [];
  const closing = view.close?.();
  view = {};
  showNotes(inTab.get("notes") ?? []);
  inTab.set("notes", []);
  byId("record").inert = byId("batch").inert = true; // they still show what is being left
  try {
    await closing?.catch(() => {}); // a hold also ends by itself
    if (name === "record") view = await openRecord(Number(id), signal);
    else if (name === "batch") view = await openBatch(Number(id), signal);
    else if (name === "unsaved") view = await openUnsaved(signal);
    else await (view = openHome()).refresh();
  } catch (error) {
    if (signal.aborted) return;
    view = openHome();
    throw error;
  }
}

function showNotes(notes) {
  fill(byId("notes"), notes.map((note) => element("p", {}, note)));
}

/** Brings in colleagues' work, and sends verdicts that had to wait. */
async function refresh() {
  if (isRefreshing || (document.hidden && !outbox.size)) return;
  isRefreshing = true;
  try {
    if (outbox.size) await outbox.sendThen();
    await view.refresh?.();
  } catch (error) {
    showError(error);
    if (error.status === 401) await loadDesk();
  } finally {
    isRefreshing = false;
  }
}

function chooseProject(projects) {
  const wanted = new URLSearchParams(location.search).get("project");
  session.project = projects.find(({ project_id: id }) => id === wanted) ?? projects[0];
  const option = ({ project_id: id }) => new Option(id, id, false, id === session.project.project_id);
  fill(byId("project"), projects.map(option));
  byId("project").onchange = ({ target }) => {
    location.href = `?${new URLSearchParams({ project: target.value })}`;
  };
}

function chooseLanguage() {
  const { languages } = session.project.vocab;
  const preferred = [inBrowser.get("language"), ...navigator.languages.map((tag) => tag.split("-")[0])];
  session.language = preferred.find((code) => languages.includes(code)) ?? languages[0];
  fill(byId("language"), languages.map((code) => new Option(nameOf(code), code, false, code === session.language)));
  byId("language").hidden = languages.length < 2;
  byId("language").onchange = action(({ target }) => {
    inBrowser.set("language", (session.language = target.value));
    return route();
  });
}

function nameOf(language) {
  try {
    return new Intl.DisplayNames([language], { type: "language" }).of(language);
  } catch {
    return language; // a thesaurus may have a tag that is no language's
  }
}

async function start() {
  const [{ projects }] = await Promise.all([call("GET", "projects"), loadDesk()]);
  chooseProject(projects);
  chooseLanguage();
  connectHome();

  async function enter() {
    await route();
    if (session.desk.fault) return;
    const notes = await moveBrowserReviews(projects.map((project) => project.project_id));
    if (notes.length) showNotes(notes);
    if (notes.length || outbox.size) await refresh();
  }

  byId("reviewer").onclick = byId("sign-in-now").onclick = action(() => signIn().then(enter));
  byId("offer-download").onclick = action(() => offerDownload(view.batch?.()));
  for (const button of document.querySelectorAll("dialog .cancel")) {
    button.onclick = () => button.closest("dialog").close();
  }
  for (const dialog of document.querySelectorAll("dialog")) {
    dialog.addEventListener("close", () => (dialog.querySelector(".error").hidden = true));
  }
  byId("error").onclick = () => showError(null);
  addEventListener("hashchange", action(route));
  document.addEventListener("visibilitychange", refresh);
  setInterval(refresh, REFRESH_MS);
  await enter();
}

action(start)();
