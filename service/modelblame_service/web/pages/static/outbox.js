// Decisions on their way to the service. Each is bound to its row when it is made, and names the
// review that its author saw there. Nothing that happens later can move it or change its meaning.

import { isShown, settle, warn } from "./alerts.js";
import { refresh } from "./live.js";
import { ask, inTurn } from "./requests.js";

const states = new Map();

function stateOf(row) {
  if (!states.has(row)) states.set(row, { seen: row.dataset.review, queue: [] });
  return states.get(row);
}

function note(row, state, text) {
  Object.assign(row.querySelector(".note"), { className: `note ${state}`, textContent: text });
}

/** The person has turned to this row, and sees what stands on it. */
export function look(row) {
  const state = stateOf(row);
  if (!state.queue.length) state.seen = row.dataset.review;
}

/** As far as the person knows. */
export function hasReview(row) {
  const { queue, seen } = stateOf(row);
  return queue.length ? !queue.at(-1).fields.has("undo") : Boolean(seen);
}

export function isOpen(row) {
  if (states.get(row)?.queue.length) return !hasReview(row);
  return !row.dataset.review && Boolean(row.querySelector("form"));
}

export const isSending = () => [...states.values()].some((state) => state.queue.length);
export const hasUnsaved = () => [...states.keys()].some(isShown);

export function send(row, url, fields, words) {
  const decision = { url, fields, words };
  stateOf(row).queue.push(decision);
  settle(row);
  note(row, "saving", `Saving: ${words}`);
  inTurn(() => deliver(row, decision));
}

async function deliver(row, decision) {
  const state = stateOf(row);
  if (state.queue[0] !== decision) return;
  decision.fields.set("seen", state.seen);
  decision.fields.set("csrf", document.querySelector("main [name=csrf]").value);
  try {
    const { review } = JSON.parse(await ask(decision.url, decision.fields));
    state.seen = row.dataset.review = review;
    state.queue.shift();
    if (!state.queue.length) note(row, "saved", `Saved: ${decision.words}`);
    refresh().then((current) => current && row.querySelector(".saved") && note(row, "", ""));
  } catch (failure) {
    // What was queued behind it took it for granted.
    const { words } = state.queue.splice(0).at(-1);
    const text = `${failure.lasting ? "Not saved" : "Not confirmed"}: ${words}. ${failure.message}`;
    note(row, "failed", text);
    warn(row, text, { href: `#${row.id}`, text: row.dataset.name });
    refresh().then(() => look(row));
  }
}

addEventListener("beforeunload", (event) => {
  if (isSending() || hasUnsaved()) event.preventDefault();
});
