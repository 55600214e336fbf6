// A download, a refit or a link waits for the saves under way, and is called off if one is refused.

import { say, settle } from "./alerts.js";
import * as outbox from "./outbox.js";

/** What the person last asked for, while it waits: its `name`, its `control`, and `go`. */
let wish = null;

const isSaving = () => outbox.waiting().length > 0;

function holdBack(event, control, go) {
  if (event.defaultPrevented) return;
  outbox.collect();
  if (!isSaving()) return settle("leaving");
  event.preventDefault();
  wish = { name: `"${control.textContent.trim()}"`, control, go };
  const options = { tone: "neutral", button: "Cancel", onDismiss: () => (wish = null) };
  say("leaving", `${wish.name} is waiting until your decisions are saved.`, options);
}

function proceed() {
  if (!wish || isSaving()) return;
  if (!wish.control.isConnected) return callOff("the page has changed");
  const { go } = wish;
  wish = null;
  settle("leaving");
  go();
}

function callOff(reason) {
  if (wish) say("leaving", `${wish.name} was called off, as ${reason}.`);
  wish = null;
}

outbox.news.addEventListener("refused", () => callOff("a decision was not saved"));
outbox.news.addEventListener("change", () => queueMicrotask(proceed));

// These listen on the window, and so come after the handlers that keep a form on the page.
addEventListener("submit", (event) => {
  const { target: form, submitter: button } = event;
  // Sending needs a sign-in, so signing in cannot wait for it.
  if (form.id !== "sign-in") holdBack(event, button ?? form, () => form.requestSubmit(button));
});

for (const type of ["click", "auxclick"]) {
  addEventListener(type, (event) => {
    const link = event.target.closest("main a[href], .top a[href]");
    if (!link || event.button > 1 || link.getAttribute("href").startsWith("#")) return;
    const inNewTab = event.button === 1 || event.ctrlKey || event.metaKey || event.shiftKey;
    if (!inNewTab || link.closest(".downloads")) holdBack(event, link, () => link.click());
  });
}

addEventListener("beforeunload", (event) => {
  if (isSaving()) event.preventDefault();
});
