// Keep the page true without leaving it. `data-refresh` on <main> gives the seconds between looks.
// After each look, the document gets a `refreshed` event.

import { rearrange } from "./aim.js";
import { say, settle } from "./alerts.js";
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
      rearrange(() => {
        morph(main, page.querySelector("main"));
        document.dispatchEvent(new Event("refreshed"));
      });
      document.title = page.title;
      document.body.classList.remove("stale");
      settle("connection");
      plan(5 * (performance.now() - start));
      return true;
    } catch (failure) {
      document.body.classList.add("stale");
      const sequel = failure.lasting ? "This page is no longer current." : "Trying again.";
      const link = failure.lasting && { href: location.pathname + location.search, text: "Reload" };
      say("connection", `${failure.message} ${sequel}`, { link });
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

document.addEventListener("visibilitychange", () => {
  if (!document.hidden && main.dataset.refresh) refresh();
});
plan();
