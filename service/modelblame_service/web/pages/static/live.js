// Keep the page true without leaving it. `data-refresh` on <main> gives the seconds between looks.

import { settle, warn } from "./alerts.js";
import { morph } from "./morph.js";
import { ask, inTurn } from "./requests.js";

const main = document.querySelector("main");
let waiting = null;
let timer;

/** Resolves to whether the page is now current. */
export function refresh() {
  return (waiting ??= inTurn(async () => {
    waiting = null;
    const start = performance.now();
    try {
      const page = new DOMParser().parseFromString(await ask(location.href), "text/html");
      morph(main, page.querySelector("main"));
      document.title = page.title;
      document.body.classList.remove("stale");
      settle("connection");
      plan(5 * (performance.now() - start));
      return true;
    } catch (failure) {
      document.body.classList.add("stale");
      const sequel = failure.lasting ? "This page is no longer current." : "Trying again.";
      const way = failure.lasting && { href: location.pathname + location.search, text: "Reload" };
      warn("connection", `${failure.message} ${sequel}`, way);
      clearTimeout(timer);
      if (!failure.lasting) timer = setTimeout(refresh, 2000);
      return false;
    }
  }));
}

function plan(atLeast = 0) {
  clearTimeout(timer);
  if (!main.dataset.refresh) return;
  const pause = Math.max(1000 * main.dataset.refresh, Math.min(atLeast, 10_000));
  timer = setTimeout(() => document.hidden || refresh(), pause);
}

// A button with `data-in-place` sends its form from here, so a list keeps its place and its ticks.
document.addEventListener("submit", (event) => {
  const { target: form, submitter: button } = event;
  if (!button?.hasAttribute("data-in-place")) return;
  event.preventDefault();
  if (event.submitter.ariaBusy) return;
  const url = button.getAttribute("formaction") ?? form.getAttribute("action");
  const [fields, cause] = [new FormData(form, button), `${url} ${button.value}`];
  button.ariaBusy = "true";
  inTurn(() =>
    ask(url, fields).then(
      () => settle(cause),
      (failure) => warn(cause, `${button.textContent.trim()}: ${failure.message}`),
    ),
  );
  inTurn(() => void refresh().then(() => (button.ariaBusy = null)));
});

document.addEventListener("visibilitychange", () => {
  if (!document.hidden && main.dataset.refresh) refresh();
});
plan();
