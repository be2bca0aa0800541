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

/** Like `fill`, but an unchanged list is left alone, and a changed one keeps the focus's place. */
export function refill(parent, children) {
  const fresh = element("div", {}, ...children);
  if (fresh.innerHTML === parent.innerHTML) return;
  const controls = () => [...parent.querySelectorAll("a, button")];
  const focused = controls().indexOf(document.activeElement);
  fill(parent, [...fresh.childNodes]);
  if (focused >= 0) (controls()[focused] ?? controls().at(-1))?.focus({ preventScroll: true });
}

/** The text with a `mark` around each span. Spans count code points, and JavaScript does not. */
export function marked(text, spans) {
  const characters = /[\ud800-\udfff]/.test(text) ? Array.from(text) : null;
  const part = (start, end) => characters?.slice(start, end).join("") ?? text.slice(start, end);
  const pieces = [];
  let done = 0;
  for (const [start, end] of spans) {
    pieces.push(part(done, start), element("mark", {}, part(start, end)));
    done = end;
  }
  return [...pieces, part(done)];
}

/** A bar that is filled to `share`, from 0 to 1. */
export function bar(share) {
  const made = element("span.bar");
  made.style.setProperty("--share", Math.max(0, share || 0));
  return made;
}

export const number = (count) => count.toLocaleString("en");

export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

export function percent(share) {
  if (share > 0 && share < 0.005) return "<1%";
  return share >= 0.995 && share < 1 ? ">99%" : `${Math.round(100 * share)}%`;
}

export const when = (time) =>
  new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });

export const day = (time) => new Date(time).toLocaleDateString("en-GB", { dateStyle: "medium", timeZone: "UTC" });

export function showView(name, title) {
  for (const view of document.querySelectorAll(".view")) {
    Object.assign(view, { hidden: view.id !== name, inert: false });
  }
  scrollTo(0, 0);
  document.title = `${title} · mltc-toolkit`;
}
