// The menus for the model and for the labels' language. Each names what is in use, always.

import { byId, fill } from "./dom.js";
import { action } from "./notices.js";
import { inBrowser, session } from "./session.js";

const addressOf = (project) => `?${new URLSearchParams({ project })}`;

/** Gives what to tell the reader. */
export function chooseProject(projects) {
  const ids = projects.map((project) => project.project_id);
  const wanted = new URLSearchParams(location.search).get("project") ?? ids[0];
  const isServed = ids.includes(wanted);
  const chosen = isServed ? wanted : ids[0];
  session.project = projects[ids.indexOf(chosen)];
  // With the model in the address, a reload cannot pass to another one unnoticed.
  history.replaceState(null, "", addressOf(chosen) + (isServed ? location.hash : ""));
  const menu = byId("project");
  fill(menu, ids.map((id) => new Option(id, id, false, id === chosen)));
  menu.onchange = () => {
    const next = menu.value;
    menu.value = chosen; // the reader may yet decide to stay
    location.href = addressOf(next);
  };
  return isServed ? [] : [`This server has no model “${wanted}”. You are working with “${chosen}”.`];
}

export function chooseLanguage(reopenView) {
  const { languages } = session.project.vocab;
  const preferred = [inBrowser.get("language"), ...navigator.languages.map((tag) => tag.split("-")[0])];
  session.language = preferred.find((code) => languages.includes(code)) ?? languages[0];
  const menu = byId("language");
  fill(menu, languages.map((code) => new Option(nameOf(code), code, false, code === session.language)));
  menu.hidden = languages.length < 2;
  menu.onchange = action(async () => {
    const before = session.language;
    session.language = menu.value;
    try {
      await reopenView();
      inBrowser.set("language", session.language);
    } catch (error) {
      menu.value = session.language = before;
      throw error;
    }
  });
}

function nameOf(language) {
  try {
    return new Intl.DisplayNames([language], { type: "language" }).of(language);
  } catch {
    return language; // a thesaurus may have a tag that is no language's
  }
}
