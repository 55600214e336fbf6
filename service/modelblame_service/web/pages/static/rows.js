// The rows of a fix as this person knows them: what the service last showed, and their own
// decisions since. Each row's note says how far its last decision has got.

import * as outbox from "./outbox.js";

/** By row, the id of the review that the person has seen on it, or "" for none. */
const seen = new WeakMap();

export const rows = () => [...document.querySelectorAll(".row")];
export const control = (parent, key) => parent?.querySelector(`[data-key~="${key}"]`);
/** Where a label is typed: one field, or a text area for each of a chat's turns. */
export const fieldsOf = (parent) => [...parent.querySelectorAll("[name=typed]")];
/** The name by which the outbox knows a row. It does not depend on the row's place. */
export const nameOf = (row) => `${location.pathname} ${row.dataset.id}`;
export const rowOf = (decision) => rows().find((row) => nameOf(row) === decision.row);
export const seenOn = (row) => seen.get(row) ?? row.dataset.review;

const unsaved = (row) => outbox.onRow(nameOf(row)).at(-1);

/** The row's last decision, if the service refused it. */
export const refusedOn = (row) => (row && unsaved(row)?.refusal ? unsaved(row) : null);

/** The person has turned to this row, and sees what stands on it. */
export function look(row) {
  if (!unsaved(row) || refusedOn(row)) seen.set(row, row.dataset.review);
}

/** Whether the row still needs a decision. */
export function isOpen(row) {
  const last = unsaved(row);
  if (last) return Boolean(last.refusal || last.isUndo);
  return !row.dataset.review && !("removed" in row.dataset) && Boolean(control(row, "y"));
}

/** Whether it needs a decision, and no colleague is about to make one. */
export const isFree = (row) => isOpen(row) && !row.querySelector(".reserved");

function note(row, state, text) {
  Object.assign(row.querySelector(".note"), { className: `note ${state}`, textContent: text });
}

function describe(row) {
  const last = unsaved(row);
  if (!last) return note(row, "", "");
  if (last.refusal) return note(row, "failed", `Not saved: ${last.words}. ${last.refusal}`);
  note(row, "saving", `${last.delay ? "Not saved yet" : "Saving"}: ${last.words}`);
}

outbox.news.addEventListener("change", ({ detail: decision }) => {
  const row = rowOf(decision);
  if (!row) return;
  if ("review" in decision && !unsaved(row)) note(row, "saved", `Saved: ${decision.words}`);
  else describe(row);
});

function learn(row, review) {
  if (!row || review === undefined) return;
  row.dataset.review = review;
  seen.set(row, review);
}

outbox.news.addEventListener("saved", ({ detail }) => learn(rowOf(detail), detail.review));
// A refusal tells the person of a colleague's review, so their next decision may replace it.
outbox.news.addEventListener("refused", ({ detail }) => learn(rowOf(detail), detail.rival));

// Requests take turns, so a refresh shows every decision that has been saved by then.
document.addEventListener("refreshed", () => {
  for (const row of rows()) if (row.querySelector(".saved") || unsaved(row)) describe(row);
});

rows().filter(unsaved).forEach(describe);
