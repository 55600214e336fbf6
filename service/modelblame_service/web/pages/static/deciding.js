// Decide on the marked row, or take a decision back. Neither waits for the network: the mark moves
// on at once, and comes back if the service refuses. Every form also works with no script.

import { jump } from "./aim.js";
import { say, settle } from "./alerts.js";
import { mark, marked, select } from "./mark.js";
import * as outbox from "./outbox.js";
import { control, fieldsOf, isFree, nameOf, refusedOn, rowOf, rows, seenOn } from "./rows.js";

const isTakenBack = ({ key }) => outbox.waiting().some(({ undoes }) => undoes === key);
/** The decisions of this visit that have not been taken back, oldest first. */
let made = outbox.waiting().filter((own) => rowOf(own) && !own.isUndo && !isTakenBack(own));
/** The reviews that stood in this person's name when the page opened. Two people may share a
 * token, so a review that appears later is theirs only if it was made here. */
const earlier = new Set(rows().flatMap(({ dataset }) => ("own" in dataset ? dataset.review : [])));
/** The refused decisions that the mark has yet to come back to. */
let toRevisit = [];

/** Tells of `returned` when the mark has gone back by itself, with the decision as `detail`. */
export const news = new EventTarget();
/** Whether the person is part of the way through a label. The mark does not move under them. */
const isTyping = () =>
  document.activeElement.matches(".row :is(input, textarea)") || document.querySelector(".row[data-typing]");

function send(row, form, button, particulars) {
  const link = { href: `${location.pathname}${location.search}#${row.id}`, text: row.dataset.name };
  return outbox.send(form, button, { row: nameOf(row), link, ...particulars });
}

function decide(row, form, button) {
  const field = control(form, "r");
  const typed = field ? fieldsOf(form).map(({ value }) => value) : undefined;
  const words = field?.matches("textarea") ? "Rewrite" : field ? `label ${typed}` : button.textContent.trim();
  const decision = send(row, form, button, { words, typed, seen: seenOn(row) });
  made.push(decision);
  clearTyped(row);
  select(rows().slice(rows().indexOf(row)).find(isFree));
  revisit();
}

function report(row, text) {
  select(row);
  say("news", `${row.dataset.name}: ${text}`, { tone: "neutral" });
}

/** Undo one of this visit's decisions, or with none the review that the row shows. */
function undo(row, decision) {
  if (decision?.refusal) return drop(row, decision);
  const words = decision?.words ?? row.querySelector(".standing .tag").textContent.trim();
  const seen = decision ? (decision.review ?? "") : row.dataset.review;
  made = made.filter((other) => other !== decision && !(seen && other.review === seen));
  earlier.delete(seen);
  const button = control(row, "u");
  const particulars = { words: `undo of "${words}"`, seen, isUndo: true, undoes: decision?.key };
  send(row, button.form, button, particulars);
  report(row, `took back "${words}".`);
}

function drop(row, decision) {
  outbox.discard(decision);
  clearTyped(row);
  report(row, `dropped "${decision.words}", which was not saved. Nothing else was undone.`);
}

const lastOn = (row) => made.findLast((decision) => decision.row === nameOf(row));
const isUndoing = (row) => outbox.onRow(nameOf(row)).at(-1)?.isUndo;

/** Take back this person's decision on the marked row or, if it has none, their last one. */
export function takeBack() {
  const row = marked();
  if (refusedOn(row)) return drop(row, refusedOn(row));
  if (row && lastOn(row)) return undo(row, lastOn(row));
  if (row?.dataset.review && !isUndoing(row)) {
    if (earlier.has(row.dataset.review)) return undo(row);
    return report(row, "its decision was not made here by you, so nothing was undone.");
  }
  const last = made.findLast(rowOf);
  if (!last) return say("news", "You have no decision here to take back.", { tone: "neutral" });
  undo(rowOf(last), last);
}

/** Bring the mark back to a refused decision, unless the person is busy with a row. */
export function revisit() {
  toRevisit = toRevisit.filter((decision) => refusedOn(rowOf(decision)) === decision);
  if (!toRevisit.length || isTyping() || refusedOn(marked())) return;
  const decision = toRevisit.shift();
  jump(() => select(rowOf(decision)));
  news.dispatchEvent(new CustomEvent("returned", { detail: decision }));
}

function clearTyped(row) {
  control(row, "r").form.reset();
  row.querySelector(".rewrite")?.removeAttribute("open");
}

function restoreTyped(row) {
  const [fields, typed] = [fieldsOf(row), refusedOn(row)?.typed];
  if (!typed || fields.includes(document.activeElement)) return;
  fields.forEach((field, place) => (field.value = [typed].flat()[place]));
  row.querySelector(".rewrite")?.setAttribute("open", "");
}

outbox.news.addEventListener("refused", ({ detail: decision }) => {
  const row = rowOf(decision);
  if (!row) return;
  if (decision.isUndo) settle("news");
  restoreTyped(row);
  if (row !== marked()) toRevisit.push(decision);
  revisit();
});

// A refused decision that has been dismissed or replaced is no longer there to take back.
outbox.news.addEventListener("change", () => {
  made = made.filter((own) => !own.refusal || outbox.onRow(own.row).includes(own));
});

document.addEventListener("submit", (event) => {
  const { target: form, submitter: button } = event;
  const row = form.closest(".row");
  if (!row) return;
  event.preventDefault();
  mark(row);
  if (button?.name !== "undo") return decide(row, form, button);
  // The button is aimed at what the row shows: a decision on its way, or else the stored review.
  const last = lastOn(row);
  if (outbox.waiting().includes(last) || last?.review === row.dataset.review) undo(row, last);
  else if (row.dataset.review && !isUndoing(row)) undo(row);
});

rows().forEach(restoreTyped);
