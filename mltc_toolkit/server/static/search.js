// The box that searches the thesaurus: an ARIA combobox.

import { byId, counted, element, fill } from "./dom.js";
import { pathOf } from "./label-row.js";
import { action, announce } from "./notices.js";

export function connectSearch({ find, pick, leave }) {
  const input = byId("search");
  const list = byId("matches");
  let found = [];
  let active = 0;
  /** The query that `found` answers. */
  let answered = null;
  let latest = Promise.resolve();

  function show(isOpen) {
    list.hidden = !isOpen;
    input.ariaExpanded = isOpen;
    input.removeAttribute("aria-activedescendant");
    if (!isOpen) return;
    const nothing = element("li.quiet", { role: "option", ariaDisabled: true }, "No label matches.");
    fill(list, found.length ? found.map(option) : [nothing]);
    if (found.length) input.setAttribute("aria-activedescendant", `match-${active}`);
    list.children[active].scrollIntoView({ block: "nearest" });
  }

  const option = (label, at) =>
    element(
      "li",
      { id: `match-${at}`, role: "option", ariaSelected: at === active, onclick: () => choose(label) },
      element("span.name", { dir: "auto" }, label.label),
      label.matched !== label.label && element("span.quiet", {}, ` (${label.matched})`),
      pathOf(label),
      label.definition && element("span.path.definition", { dir: "auto" }, label.definition),
    );

  const choose = action((label) => {
    reset();
    return pick(label);
  });

  function reset() {
    input.value = "";
    forget();
  }

  function forget() {
    found = [];
    answered = null;
    show(false);
  }

  const search = action(async () => {
    const query = input.value;
    if (!query.trim()) return show(false);
    const labels = await find(query).catch((error) => {
      if (query === input.value) forget();
      throw error;
    });
    if (query !== input.value) return; // a later search is under way
    found = labels;
    answered = query;
    active = 0;
    show(document.activeElement === input);
    announce(`${counted(found.length, "label")} found`);
  });

  reset();
  input.oninput = input.onfocus = () => (latest = search());
  input.onblur = () => show(false);
  list.onmousedown = (event) => event.preventDefault(); // keeps the list open for the click
  input.onkeydown = async (event) => {
    if (event.isComposing) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && found.length && !list.hidden) {
      event.preventDefault();
      active = (active + step + found.length) % found.length;
      show(true);
    } else if (event.key === "Escape") {
      reset();
      leave();
    } else if (event.key === "Enter") {
      event.preventDefault(); // or it would also press the button that gets the focus
      const typed = input.value;
      if (answered !== typed) await latest; // a quick typist is ahead of the list
      // What was found for other words must not pass for the answer to these.
      if (answered === typed && input.value === typed && found.length) choose(found[active]);
    }
  };
}
