// Version 0.1 kept reviews in the browser. They move to the server when the page opens.

import { call, projectPath } from "./client.js";
import { counted } from "./dom.js";
import { needReviewer } from "./sign-in.js";

function keysOf(project) {
  try {
    return Object.keys(localStorage).filter((key) => key.startsWith(`mltc-toolkit/${project}/`));
  } catch {
    return []; // the user has blocked the storage
  }
}

/** Gives what to tell the reader. */
export async function moveBrowserReviews(projects) {
  const kept = projects.flatMap((project) => keysOf(project).map((key) => ({ project, key })));
  if (!kept.length) return [];
  const amount = counted(kept.length, "earlier review");
  await needReviewer(`This browser holds ${amount}, which will move to the server under your name.`);
  const failures = [];
  for (const { project, key } of kept) {
    try {
      const stored = localStorage.getItem(key);
      await call("POST", `${projectPath(project)}/reviews/from-browser`, { json: JSON.parse(stored) });
      localStorage.removeItem(key);
      localStorage.setItem(key.replace("mltc-toolkit", "mltc-moved"), stored); // a spare copy
    } catch (error) {
      failures.push(`One stays in the browser: ${error.message}`);
    }
  }
  const moved = counted(kept.length - failures.length, "review");
  return [`Moved ${moved} from this browser to Pasted texts.`, ...new Set(failures)];
}
