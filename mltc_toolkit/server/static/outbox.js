// Verdicts on their way to the server. They wait in the browser's storage until it has them, so
// they outlast the tab. Any tab may send them: the server takes each key once.

import { call, projectPath, ROOT } from "./client.js";
import { Unreachable } from "./notices.js";
import { inBrowser, inTab, session } from "./session.js";

/** Several desks may lie under one origin, and share its storage. */
const PREFIX = `outbox ${ROOT.pathname} `;

/** Why each verdict was not taken at the last try, by its key. */
const faults = new Map();
let waiting = stored();
let count = 0;
let turn = Promise.resolve();

export const outbox = {
  /** Called with the server's answer each time that it has taken verdicts. */
  onSaved: () => {},
  /** Called when verdicts have come, gone or got stuck. */
  onChange: () => {},

  get size() {
    return waiting.length;
  },

  /** The verdicts that a try has failed for, each with its `fault`. */
  get stuck() {
    return waiting.filter(({ key }) => faults.has(key)).map((one) => ({ ...one, fault: faults.get(one.key) }));
  },

  waitingFor: (record) => waiting.filter((one) => isOn(one, record)),

  /** `name` is the label's, to show while the verdict waits. */
  add({ id, added_at: addedAt, heading }, name, verdict) {
    const key = `${Date.now()}-${String(++count).padStart(6, "0")}-${session.tab}`;
    const { project_id: project } = session.project;
    inBrowser.set(PREFIX + key, { key, project, record: id, addedAt, heading, name, reviewer: session.reviewer, verdict });
    changed();
  },

  forget(verdicts) {
    for (const { key } of verdicts) inBrowser.remove(PREFIX + key);
    changed();
  },

  /** Sends what is waiting, and then does `work`. Answers thus arrive in the order of asking. */
  sendThen(work = () => {}) {
    const result = turn.then(send).then(work);
    turn = result.catch(() => {});
    return result;
  },

  /** Refuses to go on while a record's verdicts are stuck. */
  checkSaved(record) {
    const [first] = this.stuck.filter((one) => isOn(one, record));
    if (first) throw first.fault;
  },

  /** Takes over the verdicts that an earlier release left waiting in this tab. */
  takeOverTab() {
    for (const { project, record, verdict } of inTab.get("outbox") ?? []) {
      if (project === session.project.project_id) this.add({ id: record, heading: `record ${record}` }, verdict.label, verdict);
    }
    inTab.remove("outbox");
  },
};

function isOn({ project, record, addedAt }, wanted) {
  return project === session.project.project_id && record === wanted?.id && addedAt === wanted.added_at;
}

function stored() {
  const keys = inBrowser.keys().filter((key) => key.startsWith(PREFIX));
  return keys.sort().map(inBrowser.get).filter(Boolean);
}

function changed() {
  waiting = stored();
  outbox.onChange();
}

/** A record's verdicts go together, in order. Those that are refused hold up no others. */
async function send() {
  const tried = new Set();
  let first;
  while ((first = waiting.find(({ key }) => !tried.has(key)))) {
    const isAlike = (one) => ["project", "record", "addedAt", "reviewer"].every((field) => one[field] === first[field]);
    const group = waiting.filter((one) => isAlike(one) && !tried.has(one.key));
    for (const { key } of group) tried.add(key);
    const fault = await deliver(group);
    if (fault instanceof Unreachable) return fail(waiting, fault);
    // One label that the thesaurus has lost spoils a whole request.
    if (fault?.status === 400 && group.length > 1) for (const one of group) await deliver([one]);
  }
}

/** Gives the error, if there is one. */
async function deliver(group) {
  const [{ project, record, addedAt, reviewer }] = group;
  const isShown = project === session.project?.project_id;
  try {
    // A proxy would credit them to whoever is signed in now.
    if (session.desk.proxy_user && session.desk.proxy_user !== reviewer) throw new Error(`They wait for ${reviewer} to sign in.`);
    const review = await call("POST", `${projectPath(project)}/reviews/records/${record}/verdicts`, {
      query: { language: isShown ? session.language : null, added_at: addedAt },
      json: group.map(({ key, verdict }) => ({ ...verdict, key })),
      reviewer,
    });
    if (isShown && reviewer === session.reviewer) outbox.onSaved(review);
    outbox.forget(group);
  } catch (error) {
    fail(group, error);
    return error;
  }
}

function fail(verdicts, error) {
  for (const { key } of verdicts) faults.set(key, error);
  outbox.onChange();
}

addEventListener("storage", changed);
addEventListener("beforeunload", (event) => outbox.size && event.preventDefault());
