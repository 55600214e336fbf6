// Review from the keyboard. A key acts at once, on the row that is marked, and never waits for the
// network. Every form also works with no script.

import { settle, warn } from "./alerts.js";
import { refresh } from "./live.js";
import * as outbox from "./outbox.js";
import { inTurn } from "./requests.js";

const ROWS_AHEAD = 15;
const rows = () => [...document.querySelectorAll(".row")];
const control = (parent, key) => parent?.querySelector(`[data-key~="${key}"]`);
/** The rows that this person has decided, for `u`. */
const decided = [];
let current = null;
/** While no row is marked: how far past the last row the person has stepped. */
let beyond = 0;
/** True from an `r` that found no field until its label ends, so that the letters do nothing. */
let typingIntoNothing = false;

function mark(row) {
  if (row === current) return;
  current?.removeAttribute("aria-current");
  current = row;
  if (!row) return;
  beyond = 0;
  row.setAttribute("aria-current", "true");
  outbox.look(row);
  if (rows().slice(-ROWS_AHEAD).includes(row)) showMore();
}

function select(row) {
  mark(row ?? null);
  const target = row ?? document.getElementById("next");
  if (!row) beyond ||= 1;
  target.focus({ preventScroll: true });
  target.scrollIntoView({ block: "nearest" });
}

function showMore() {
  const link = document.getElementById("more");
  if (!link || link.search === location.search) return;
  const known = rows().length;
  history.replaceState(null, "", link.pathname + link.search);
  refresh().then(() => beyond && rows()[known] && select(rows()[known + beyond - 1]));
}

function move(step) {
  const all = rows();
  if (current?.isConnected) return select(all[Math.max(all.indexOf(current) + step, 0)]);
  if (!beyond) return select(all.find(outbox.isOpen) ?? all[0]);
  if (step < 0) return select(all.at(-1));
  beyond += 1;
}

function decide(row, form, button) {
  const fields = new FormData(form, button);
  const words = fields.has("typed") ? `label ${fields.get("typed")}` : button.textContent.trim();
  outbox.send(row, form.getAttribute("action"), fields, words);
  if (decided.includes(row)) decided.splice(decided.indexOf(row), 1);
  if (fields.has("undo")) return select(row);
  decided.push(row);
  form.reset();
  select(rows().slice(rows().indexOf(row)).find(outbox.isOpen));
}

function press(key) {
  if (key === "j" || key === "k") return move(key === "j" ? 1 : -1);
  let row = current;
  if (key === "u" && !(row && outbox.hasReview(row))) row = decided.findLast(outbox.hasReview);
  const target = control(key === "n" && beyond ? document : row, key);
  if (key === "r" && !target) {
    typingIntoNothing = true;
    warn("typing", "No row that takes a label is marked. Press Escape, then j.");
  } else if (key === "r") {
    target.focus();
    target.select();
  } else if (key === "u" && target) {
    decide(row, target.form, target);
  } else {
    target?.click();
  }
}

function stopTyping() {
  typingIntoNothing = false;
  settle("typing");
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || !rows().length) return;
  if (event.target.matches("input:not([type=checkbox]), select")) {
    if (event.key === "Escape" && current) select(current);
  } else if (typingIntoNothing) {
    if (["Enter", "Escape"].includes(event.key)) stopTyping();
  } else if (/^[jkysrxuon]$/.test(event.key)) {
    event.preventDefault();
    if (!event.repeat || "jk".includes(event.key)) press(event.key);
  }
});

document.addEventListener("pointerdown", stopTyping);
document.addEventListener("focusin", ({ target }) => {
  if (target.closest(".row")) mark(target.closest(".row"));
});

document.addEventListener("submit", (event) => {
  const { target: form, submitter: button } = event;
  const row = form.closest(".row");
  if (row) {
    event.preventDefault();
    mark(row);
    // A click on Undo is aimed at the review that is shown. The key is aimed at one's own.
    if (button?.name === "undo") outbox.look(row);
    decide(row, form, button);
  } else if (outbox.isSending() && !event.defaultPrevented) {
    // A refit, or the next rows, must not start without the decisions that were made before it.
    event.preventDefault();
    inTurn(() => outbox.hasUnsaved() || form.requestSubmit(button));
  }
});

mark(document.querySelector(".row:target"));
