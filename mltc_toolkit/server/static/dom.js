// Builds elements. A string always becomes text, never markup.

export const byId = (id) => document.getElementById(id);

/** `element("p.quiet", {title: "…"}, "text", child)`. False and empty children are left out. */
export function element(selector, properties = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const made = Object.assign(document.createElement(tag), properties);
  if (classes.length) made.classList.add(...classes);
  fill(made, children);
  return made;
}

export function fill(parent, children) {
  parent.replaceChildren();
  for (const child of children.flat()) if (child) parent.append(child);
}

/** The text with a `mark` around each span. Spans count code points, and JavaScript does not. */
export function marked(text, spans) {
  const characters = Array.from(text);
  const part = (start, end) => characters.slice(start, end).join("");
  const pieces = [];
  let done = 0;
  for (const [start, end] of spans) {
    pieces.push(part(done, start), element("mark", {}, part(start, end)));
    done = end;
  }
  return [...pieces, part(done)];
}

export const counted = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** Tell a screen reader what has just happened. */
export function announce(message) {
  byId("status").textContent = message;
}

export function showError(message) {
  Object.assign(byId("error"), { textContent: message, hidden: !message });
  if (message) byId("error").scrollIntoView({ block: "nearest" });
}

/** An event handler that shows its errors on the page. */
export const reporting = (handler) => async (...values) => {
  try {
    await handler(...values);
  } catch (error) {
    showError(error.message);
  }
};
