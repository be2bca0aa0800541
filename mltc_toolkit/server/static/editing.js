// The dialog that changes a text. Only the reviewer knows whether it is still the same document.

import { reviews } from "./client.js";
import { byId } from "./dom.js";
import { go, pathOfText, recordPath } from "./navigation.js";
import { action } from "./notices.js";
import { checkedFields, onControlEnter, setFields } from "./text-form.js";

export function editText({ record, batch, fields }) {
  const dialog = byId("editing");
  const form = dialog.querySelector("form");
  const choice = (keep) => action(async () => {
    if (!form.reportValidity()) return;
    await keep(checkedFields(form));
    dialog.close();
  });
  setFields(form, fields);
  byId("as-correction").hidden = !record;
  byId("as-new").onclick = choice(async (changed) => {
    const isChanged = Object.entries(changed).some(([name, value]) => value !== fields[name]);
    if (!isChanged) throw new Error("Nothing is changed, so this is still the same document.");
    await go(await pathOfText(changed));
  });
  byId("as-correction").onclick = choice(async (changed) => {
    await reviews("PUT", `records/${record.id}/text`, { json: { ...changed, revision: fields.revision } });
    await go(recordPath(batch.id, record.id));
  });
  form.onsubmit = (event) => event.preventDefault();
  onControlEnter(form, () => byId("as-new").focus());
  form.elements.text.setSelectionRange(0, 0);
  dialog.showModal();
}
