// The dialog that changes a text. Only the reviewer knows whether it is still the same document.

import { reviews } from "./client.js";
import { byId } from "./dom.js";
import { go, goToText } from "./navigation.js";
import { action } from "./notices.js";
import { checkedFields, onControlEnter, setFields } from "./text-form.js";

export function editText({ record, fields }) {
  const dialog = byId("editing");
  const form = dialog.querySelector("form");
  const choice = (keep) => action(async () => {
    if (!form.reportValidity()) return;
    await keep(checkedFields(form));
    dialog.close();
  });
  setFields(form, fields);
  byId("as-correction").hidden = !record;
  byId("as-new").onclick = choice(goToText);
  byId("as-correction").onclick = choice(async (changed) => {
    await reviews("PUT", `records/${record.id}/text`, { json: { ...changed, revision: fields.revision } });
    go(`record/${record.id}`);
  });
  form.onsubmit = (event) => event.preventDefault();
  onControlEnter(form, () => byId("as-new").focus());
  form.elements.text.setSelectionRange(0, 0);
  dialog.showModal();
}
