// Starts the review desk, opens the view that the address names, and keeps it current.

import { loadBatch } from "./batch.js";
import { moveBrowserReviews } from "./browser-reviews.js";
import { call } from "./client.js";
import { byId, element, fill } from "./dom.js";
import { offerDownload } from "./download.js";
import { connectDropping } from "./files.js";
import { loadFigures } from "./figures.js";
import { connectHome, isPlainText, loadHome, openText } from "./home.js";
import { chooseLanguage, chooseProject } from "./menus.js";
import { go, pathOfText, router } from "./navigation.js";
import { action, endError, showError } from "./notices.js";
import { outbox } from "./outbox.js";
import { loadRecord, loadUnsaved } from "./record.js";
import { inTab, session } from "./session.js";
import { loadDesk, signIn, signOut } from "./sign-in.js";
import { offerUpload } from "./upload.js";
import { showWaiting } from "./waiting.js";

const REFRESH_MS = 4000;

/** The open view, which may have `refresh`, `update`, `close`, `record` and `batch`. */
let view = null;
let shownPath = null;
/** Ends the open view's listeners. */
let showing = new AbortController();
let openings = 0;
let isRefreshing = false;
let refreshError = null;

const addressedPath = () => location.hash.replace(/^#\/?/, "");

/** Fetches what a view needs, and gives the function that shows it. */
function load(path) {
  const [, batch, record] = path.match(/^(?:batch\/(\d+))?\/?(?:record\/(\d+))?$/) ?? [];
  if (record) return loadRecord(Number(record), batch && Number(batch));
  if (batch) return loadBatch(Number(batch));
  if (path === "figures") return loadFigures();
  if (path === "unsaved" && session.desk.fault && inTab.get("unsaved")) return loadUnsaved(inTab.get("unsaved"));
  return loadHome();
}

function setBusy(isBusy) {
  byId("record").inert = byId("batch").inert = isBusy;
}

async function open(path, notes = []) {
  const opening = ++openings;
  setBusy(true);
  const show = await load(path).catch((error) => {
    if (opening !== openings) return;
    setBusy(false);
    if (view) history.replaceState(null, "", `#/${shownPath}`);
    throw error;
  });
  if (opening !== openings) return; // the reader has already gone elsewhere

  const left = view;
  showing.abort();
  showing = new AbortController();
  for (const dialog of document.querySelectorAll("dialog.of-view")) dialog.close();
  if (path !== addressedPath()) history.pushState(null, "", `#/${path}`);
  shownPath = path;
  fill(byId("notes"), notes.map((note) => element("p", {}, note)));
  view = show(showing.signal);
  if (left?.record !== view.record) left?.close?.();
}

/** Brings in colleagues' work, and sends verdicts that had to wait. */
async function refresh() {
  if (isRefreshing || (document.hidden && !outbox.size)) return;
  isRefreshing = true;
  try {
    await outbox.sendThen();
    if (session.desk.fault && !session.desk.needs_token) await loadDesk();
    await view?.refresh?.();
    endError(refreshError);
  } catch (error) {
    refreshError = error;
    if (!outbox.stuck.some(({ fault }) => fault.message === error.message)) showError(error);
    if (error.status === 401) await loadDesk();
  } finally {
    isRefreshing = false;
  }
}

/** Opens the address's view or, failing that, the first one. */
async function enter(projects, notes = []) {
  const isKeptAtLast = addressedPath() === "unsaved" && !session.desk.fault && inTab.get("unsaved");
  setBusy(true); // a text takes no verdicts until it has its record
  try {
    await open(isKeptAtLast ? await pathOfText(inTab.get("unsaved")) : addressedPath(), notes);
  } catch (error) {
    setBusy(false);
    view ??= (await loadHome())(showing.signal);
    shownPath ??= "";
    if (!session.desk.needs_token) showError(error);
  }
  if (!session.desk.fault) {
    const moved = await moveBrowserReviews(projects.map((project) => project.project_id));
    if (moved.length) await go("", moved);
  }
  if (outbox.size) await refresh();
}

function takeDropped(files) {
  if (document.querySelector("dialog[open]")) return;
  const batch = !view?.record && view?.batch?.();
  if (batch?.kind === "upload" && !batch.removed_at) return offerUpload(files, batch);
  if (files.length === 1 && isPlainText(files[0])) return openText(files[0]);
  return offerUpload(files);
}

function connectDialogs() {
  for (const button of document.querySelectorAll("dialog .cancel")) {
    button.onclick = () => button.closest("dialog").close();
  }
  for (const dialog of document.querySelectorAll("dialog")) {
    dialog.addEventListener("close", () => (dialog.querySelector(".error").hidden = true));
  }
}

async function start() {
  const [{ projects }] = await Promise.all([call("GET", "projects"), loadDesk()]);
  const notes = chooseProject(projects);
  chooseLanguage(() => open(shownPath));
  connectHome();
  connectDialogs();
  connectDropping(takeDropped);
  router.open = open;
  outbox.onChange = () => {
    showWaiting();
    view?.update?.();
  };
  outbox.takeOverTab();

  byId("reviewer").onclick = byId("sign-in-now").onclick = action(() => signIn().then(() => enter(projects)));
  byId("sign-out").onclick = action(() => signOut(() => go("")));
  byId("offer-download").onclick = action(() => offerDownload(view?.batch?.()));
  byId("error").onclick = () => showError(null);
  addEventListener("hashchange", action(() => open(addressedPath())));
  addEventListener("pagehide", () => view?.close?.());
  document.addEventListener("visibilitychange", refresh);
  setInterval(refresh, REFRESH_MS);
  await enter(projects, notes);
}

action(start)();
