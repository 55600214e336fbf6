// A button with `data-in-place` sends its form through the outbox, so that a list keeps its place.

import * as outbox from "./outbox.js";

document.addEventListener("submit", (event) => {
  const { target: form, submitter: button } = event;
  if (!button?.hasAttribute("data-in-place")) return;
  event.preventDefault();
  if (button.ariaBusy) return;
  button.ariaBusy = "true"; // Until the next refresh, which follows the answer.
  const row = `${button.getAttribute("formaction") ?? form.getAttribute("action")} ${button.value}`;
  outbox.send(form, button, { row, words: button.textContent.trim() });
});
