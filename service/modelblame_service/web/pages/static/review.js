// Review from the keyboard, without leaving the page. Every form also works with no script.

import { fetchPage } from "./live.js";

const rows = [...document.querySelectorAll(".row")];
const alert = document.getElementById("alert");
const decided = [];
let current = null;
// Keys and clicks take turns, so that a quick typist's next key meets the next row.
let turn = Promise.resolve();

function select(row) {
  row?.focus({ preventScroll: true });
  row?.scrollIntoView({ block: "nearest" });
}

function move(step) {
  select(current ? rows[rows.indexOf(current) + step] : rows[0]);
}

async function send(form, button) {
  const row = form.closest(".row");
  if (!row?.isConnected) return;
  const body = new URLSearchParams(new FormData(form, button));
  const page = await fetchPage(`${form.action}?part`, { method: "POST", body }).catch(() => null);
  const parts = page?.querySelectorAll(".decision, .tally") ?? [];
  alert.hidden = parts.length > 0;
  if (!parts.length) {
    const why = page?.getElementById("problem")?.textContent;
    alert.textContent = `Not saved. ${why ?? (page ? "Sign in again." : "There was no answer.")}`;
    return;
  }
  for (const part of parts) document.getElementById(part.id).replaceWith(part);
  select(row);
  if (!body.has("undo")) {
    decided.push(row);
    select(rows.slice(rows.indexOf(row)).find((next) => !next.querySelector("[data-decided]")));
  }
}

function press(key) {
  if (key === "j" || key === "k") return move(key === "j" ? 1 : -1);
  if (!current) return move(1);
  const find = (row) => row.querySelector(`[data-key="${key}"]`);
  const control = find(current) ?? (key === "u" ? decided.map(find).findLast(Boolean) : null);
  if (control?.matches("button")) return send(control.form, control);
  return control?.matches("summary") ? control.click() : control?.focus();
}

for (const row of rows) {
  row.addEventListener("focusin", () => {
    current?.classList.remove("current");
    (current = row).classList.add("current");
  });
  row.addEventListener("submit", (event) => {
    event.preventDefault();
    turn = turn.then(() => send(event.target, event.submitter));
  });
}

document.addEventListener("keydown", (event) => {
  if (!rows.length || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.matches("input:not([type=checkbox]), select")) {
    if (event.key === "Escape") select(current);
    if (event.key === "Enter" && event.target.matches("select")) {
      event.preventDefault();
      event.target.form.requestSubmit();
    }
  } else if (/^[jkysrxuo]$/.test(event.key)) {
    event.preventDefault();
    if (!event.repeat || "jk".includes(event.key)) turn = turn.then(() => press(event.key));
  }
});
