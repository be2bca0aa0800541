// The buttons and the dialog through which a collection is seen, downloaded and emptied.

import { byId, element, fill, reporting } from "./dom.js";

export function listCollection(collection, { open, discard }) {
  const { documents } = collection;
  const dialog = byId("collection");

  function remove(removed) {
    discard(removed);
    byId("close-collection").focus();
  }

  function row(kept) {
    const name = kept.title || Array.from(kept.text.slice(0, 200)).slice(0, 90).join("");
    const labels = kept.labels.map(({ label }) => label).join(", ");
    const reopen = reporting(() => {
      dialog.close();
      return open(kept);
    });
    return element(
      "li",
      {},
      element(
        "button.summary",
        { title: "Review again", onclick: reopen },
        element("span.naming", {}, element("span.name", {}, name), element("span.path", {}, labels)),
      ),
      element("button.verdict.reject", { title: "Remove", ariaLabel: `Remove ${name}`, onclick: () => remove([kept]) }),
    );
  }

  fill(byId("collected"), documents.map(row));
  byId("count").textContent = documents.length;
  byId("command").textContent = `mltc-toolkit update MODEL ${collection.fileName}`;
  byId("download").disabled = byId("clear").disabled = !documents.length;
  byId("download").onclick = () => collection.download();
  byId("clear").onclick = () => confirm("Remove all reviewed documents?") && remove(documents);
  byId("show-collection").onclick = () => dialog.showModal();
  byId("close-collection").onclick = () => dialog.close();
}
