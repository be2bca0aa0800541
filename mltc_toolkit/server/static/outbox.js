// Verdicts on their way to the server. They wait here, even over a reload, until it has them.

import { call, projectPath, Refusal } from "./client.js";
import { inTab, session } from "./session.js";

let waiting = inTab.get("outbox") ?? [];
let turn = Promise.resolve();

export const outbox = {
  /** Whether the last try failed. */
  isStuck: false,
  /** Called with the server's answer each time that it has taken verdicts. */
  onSaved: () => {},

  get size() {
    return waiting.length;
  },

  verdictsFor: (record) => waiting.filter((one) => one.record === record).map((one) => one.verdict),

  add(record, verdicts) {
    const project = session.project.project_id;
    keep([...waiting, ...verdicts.map((verdict) => ({ project, record, verdict }))]);
  },

  /** Sends what is waiting, and then does `work`. Answers thus arrive in the order of asking. */
  sendThen(work = () => {}) {
    const result = turn.then(send).then(work);
    turn = result.catch(() => {});
    return result;
  },
};

function keep(verdicts) {
  waiting = verdicts;
  inTab.set("outbox", waiting);
}

async function send() {
  while (waiting.length) {
    const { project, record } = waiting[0];
    const sent = waiting.filter((one) => one.record === record);
    const forget = () => keep(waiting.filter((one) => !sent.includes(one)));
    const language = project === session.project.project_id ? session.language : null;
    const path = `${projectPath(project)}/reviews/records/${record}/verdicts`;
    try {
      const review = await call("POST", path, { query: { language }, json: sent.map((one) => one.verdict) });
      forget();
      outbox.isStuck = false;
      outbox.onSaved(review);
    } catch (error) {
      const isFinal = error instanceof Refusal && [400, 404].includes(error.status);
      if (isFinal) forget();
      outbox.isStuck = !isFinal;
      error.message += isFinal ? " The verdict was not saved." : " Your verdicts wait in this tab.";
      throw error;
    }
  }
}

addEventListener("beforeunload", (event) => outbox.isStuck && event.preventDefault());
