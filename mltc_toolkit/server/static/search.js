// The box that searches the thesaurus: an ARIA combobox.

import { announce, byId, counted, element, fill, reporting } from "./dom.js";
import { pathOf } from "./label-row.js";

export function connectSearch({ find, pick, leave }) {
  const input = byId("search");
  const list = byId("matches");
  let found = [];
  let active = 0;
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
    );

  function choose(label) {
    reset();
    pick(label);
  }

  function reset() {
    input.value = "";
    found = [];
    show(false);
  }

  const search = reporting(async () => {
    const query = input.value;
    if (!query.trim()) return show(false);
    const labels = await find(query);
    if (query !== input.value) return; // a later search is under way
    [found, active] = [labels, 0];
    show(document.activeElement === input);
    announce(`${counted(found.length, "label")} found`);
  });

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
      await latest; // a quick typist is ahead of the list
      if (found.length && !list.hidden) choose(found[active]);
    }
  };
}
