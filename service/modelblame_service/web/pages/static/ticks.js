// A version's ticked bugs. The tab remembers them, so they outlast a search, another page of the
// list and a refresh. Their buttons act on all of them, whether or not they are listed just now.

import { ask, inTurn } from "./requests.js";

const list = () => document.getElementById("bug-list");
const boxes = () => [...list().querySelectorAll("[name=ticked]")];
const storeName = () => `modelblame ticks ${list().getAttribute("action")}`;
const ticked = () => JSON.parse(sessionStorage.getItem(storeName()) ?? "[]");

function unlisted() {
  const listed = new Set(boxes().map(({ value }) => value));
  return ticked().filter((id) => !listed.has(id));
}

function setTicked(ids) {
  sessionStorage.setItem(storeName(), JSON.stringify(ids));
  for (const box of boxes()) box.checked = ids.includes(box.value);
  const elsewhere = unlisted().length ? `, ${unlisted().length} not listed here` : "";
  const bar = list().querySelector(".ticked");
  bar.classList.toggle("some", ids.length > 0);
  bar.querySelector("span").textContent = `${ids.length} ticked${elsewhere}:`;
  bar.querySelector("[name=untick]").hidden = false;
}

const untick = (ids) => setTicked(ticked().filter((id) => !ids.includes(id)));

/** Show the ticks, less those of bugs that have been closed or deleted, by anyone. */
function restore() {
  if (!list()) return;
  const closed = list().querySelectorAll("tr[data-id]:not(:has([name=ticked]))");
  untick([...closed].map(({ dataset }) => dataset.id));
  if (!unlisted().length) return;
  const fields = [["csrf", list().elements.csrf.value], ...unlisted().map((id) => ["ticked", id])];
  // If this fails, the next refresh asks again. The service leaves out closed bugs in any case.
  const learn = (answer) => untick(JSON.parse(answer).gone);
  inTurn(() => ask(list().dataset.ticks, fields).then(learn, () => {}));
}

document.addEventListener("change", ({ target: box }) => {
  if (!box.matches("#bug-list [name=ticked]")) return;
  if (box.checked) setTicked([...new Set([...ticked(), box.value])]);
  else untick([box.value]);
});
document.addEventListener("click", ({ target }) => {
  if (target.matches("#bug-list [name=untick]")) setTicked([]);
});
document.addEventListener("formdata", ({ target, formData }) => {
  if (target === list()) for (const id of unlisted()) formData.append("ticked", id);
});
document.addEventListener("refreshed", restore);
// Going back in the history restores the page's old ticks, which may be out of date.
addEventListener("pageshow", ({ persisted }) => persisted && restore());
restore();
