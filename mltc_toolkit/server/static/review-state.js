// A document under review: its text, its suggested labels and everyone's verdicts.

import { model, reviews } from "./client.js";
import { outbox } from "./outbox.js";
import { session } from "./session.js";

export const PAGE = 10;
const MOST = 100;

export class Review {
  /** What the server says of the record, and of its batch. Null where reviews cannot be kept. */
  record = null;
  batch = null;
  fields = null;
  /** The labels with a hint, the suggested ones, and then any others that were judged or found. */
  labels = [];
  /** The top score, or null if scores are probabilities. */
  best = null;
  doubts = [];
  limit = PAGE;
  hasMore = false;
  /** The version of the model and the labels that it recommends, for the figures. */
  recommended = null;
  #judged = new Map();

  static async ofRecord(id, batch) {
    const review = new Review();
    review.take(await reviews(...(session.reviewer ? ["POST", `records/${id}/hold`] : ["GET", `records/${id}`])));
    [review.fields, review.batch] = await Promise.all([
      reviews("GET", `records/${id}/text`),
      reviews("GET", `batches/${batch ?? review.record.batch}`),
      review.suggest(PAGE),
    ]);
    return review;
  }

  static async ofText(fields) {
    const review = Object.assign(new Review(), { fields });
    await review.suggest(PAGE);
    return review;
  }

  async suggest(limit) {
    const options = { query: { limit }, isLong: true };
    const { text, ...metadata } = this.fields ?? {};
    const { version, modified, probabilities, results, doubts } = await (this.record
      ? reviews("GET", `records/${this.record.id}/suggestions`, options)
      : model("POST", "explain", { ...options, json: { text, metadata } }));
    const others = this.labels.filter((label) => !results.some(({ id }) => id === label.id));
    // What an audit or an earlier run points to must not lie out of sight.
    const isHinted = ({ id }) => Boolean(this.#judged.get(id)?.hint);
    this.labels = [...results, ...others].sort((a, b) => isHinted(b) - isHinted(a));
    this.best = probabilities ? null : results[0]?.score;
    this.recommended = { version, modified, labels: results.filter(({ decided }) => decided).map(({ id }) => id) };
    this.doubts = doubts;
    this.limit = limit;
    this.hasMore = results.length >= limit && limit < MOST;
  }

  /** Takes in the server's view of the record. */
  take({ record, labels }) {
    this.record = record;
    this.#judged = new Map(labels.map((label) => [label.id, label]));
    for (const label of labels) if (label.outcome || label.hint) this.include(label);
  }

  /** The list's own entry for a label, which is added if need be. */
  include(label) {
    if (!this.labels.some(({ id }) => id === label.id)) this.labels.push(label);
    return this.labels.find(({ id }) => id === label.id);
  }

  /** The reviewer's verdict, the others' and their outcome, with those still on their way. */
  opinionOn(label) {
    const { history = [], given, hint, flag } = this.#judged.get(label.id) ?? {};
    const waiting = outbox.waitingFor(this.record).filter(({ reviewer }) => reviewer === session.reviewer);
    const unsent = waiting.map(({ verdict }) => verdict).filter((verdict) => verdict.label === label.id);
    const overruled = unsent.flatMap((verdict) => verdict.overrules);
    const standing = history.filter(({ id, ended_at: ended }) => !ended && !overruled.includes(id));
    const latest = unsent.at(-1) ?? standing.findLast((verdict) => verdict.is_yours);
    // Records that were once apart may have left one person with two verdicts.
    const others = standing.filter((verdict) => verdict !== latest && !(verdict.is_yours && unsent.length));
    const yours = latest?.verdict;
    const choices = new Set([yours, ...others.map(({ verdict }) => verdict)].filter(Boolean));
    const outcome = choices.size > 1 ? "conflict" : ([...choices][0] ?? given);
    return { yours, others, outcome, given, hint, flag, history };
  }

  withOutcome(outcome) {
    return this.labels.filter((label) => this.opinionOn(label).outcome === outcome);
  }

  /** The recommended labels that nobody has judged. */
  get pending() {
    return this.labels.filter((label) => label.decided && !this.opinionOn(label).outcome);
  }

  get hasYourVerdicts() {
    return this.labels.some((label) => this.opinionOn(label).yours);
  }

  /** Null takes the reviewer's verdict back. To settle is to overrule those who said otherwise. */
  give(label, verdict, { settles = false } = {}) {
    const { given, hint, others } = this.opinionOn(label);
    const unsuggested = given || hint ? "given" : "added";
    const origin = label.decided ? "recommended" : label.explanation ? "suggested" : unsuggested;
    const opposed = settles ? others.filter((other) => other.verdict !== verdict) : [];
    outbox.add(this.record, label.label, { label: label.id, verdict, origin, overrules: opposed.map(({ id }) => id) });
  }
}
