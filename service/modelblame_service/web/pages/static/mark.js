// The mark: the one row of a fix that a key acts on.

import { refresh } from "./live.js";
import { reserveFrom } from "./reserving.js";
import { isFree, look, rows } from "./rows.js";

const ROWS_AHEAD = 15;
let current = null;
/** While no row is marked: how far past the last row the person has stepped. */
let beyond = 0;

export const marked = () => (current?.isConnected ? current : null);
export const isPastTheEnd = () => beyond > 0;

export function mark(row) {
  if (row === current) return;
  current?.removeAttribute("aria-current");
  current = row;
  if (!row) return;
  beyond = 0;
  row.setAttribute("aria-current", "true");
  look(row);
  reserveFrom(row);
  if (rows().slice(-ROWS_AHEAD).includes(row)) showMore();
}

/** Mark a row and bring it into view. With no row, go to what follows the last one. */
export function select(row) {
  mark(row ?? null);
  const target = row ?? document.getElementById("next");
  if (!row) beyond ||= 1;
  target.focus({ preventScroll: true });
  target.scrollIntoView({ block: "nearest" });
  // A row that is taller than the window is read from its top.
  if (target.getBoundingClientRect().top < 0) target.scrollIntoView({ block: "start" });
}

export function move(step) {
  const all = rows();
  if (marked()) return select(all[Math.max(all.indexOf(current) + step, 0)]);
  if (!beyond) return select(all.find(isFree) ?? all[0]);
  if (step < 0) return select(all.at(-1));
  beyond += 1;
}

function showMore() {
  const link = document.getElementById("more");
  if (!link || link.search === location.search) return;
  const known = rows().length;
  history.replaceState(null, "", link.pathname + link.search);
  refresh().then(() => beyond && rows()[known] && select(rows()[known + beyond - 1]));
}

document.addEventListener("focusin", ({ target }) => {
  if (target.closest(".row")) mark(target.closest(".row"));
});

mark(document.querySelector(".row:target"));
