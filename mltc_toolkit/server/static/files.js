// The two ways in which files reach the page: chosen, or dropped.

import { action } from "./notices.js";

export function onChosen(button, input, take) {
  button.onclick = () => input.click();
  input.onchange = action(() => {
    const files = [...input.files];
    input.value = ""; // so that the same file can be chosen again
    return files.length && take(files);
  });
}

export function connectDropping(take) {
  const showDragging = (isDragging) => document.body.classList.toggle("dragging", isDragging);
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    showDragging(true);
  });
  addEventListener("dragleave", () => showDragging(false));
  addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    showDragging(false);
    action(take)([...event.dataTransfer.files]);
  });
}
