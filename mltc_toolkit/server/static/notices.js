// What the page tells the reader beside the work itself.

import { byId } from "./dom.js";

/** The reader has closed a dialog without answering, which is no error. */
export class Cancelled extends Error {}

/** The server did not answer. Such an error is over when it answers again. */
export class Unreachable extends Error {}

let shown = null;

export function showError(error) {
  if (error instanceof Cancelled) return;
  shown = error;
  // A modal dialog covers the page's banner, so each has its own.
  const banner = document.querySelector("dialog[open] .error") ?? byId("error");
  for (const other of document.querySelectorAll(".error")) {
    other.hidden = !error || other !== banner;
  }
  if (error && banner.textContent !== error.message) banner.textContent = error.message;
}

export function serverAnswered() {
  if (shown instanceof Unreachable) showError(null);
}

/** Takes an error away, unless another has taken its place. */
export function endError(error) {
  if (error && error === shown) showError(null);
}

/** Tell a screen reader what has just happened. */
export function announce(message) {
  byId("status").textContent = message;
}

let lastClicked = null;

/**
 * The second click of a double click would land on whatever the first has put there. Quick taps on
 * two labels count as a double click too, but each is meant.
 */
function isSecondClick({ detail, target }) {
  const isOnAnotherLabel = target !== lastClicked && [target, lastClicked].every((one) => one?.matches(".verdict"));
  lastClicked = target;
  return detail > 1 && !isOnAnotherLabel;
}

/** A handler for something that the reader does. It replaces any earlier error by its own. */
export const action = (handler) => async (...values) => {
  if (values[0]?.type === "click" && isSecondClick(values[0])) return;
  showError(null);
  try {
    await handler(...values);
  } catch (error) {
    showError(error);
  }
};
