// Review from the keyboard. This tells commands from the letters of a label, and ignores the keys
// that cannot have been meant for the marked row.

import { say, settle } from "./alerts.js";
import * as deciding from "./deciding.js";
import { isPastTheEnd, marked, move, select } from "./mark.js";
import { control, rows } from "./rows.js";

const COMMAND = /^[jkysrxuon]$/;
const LETTER = /^\p{L}$/u;
const LABEL_START = /^[\p{L}\p{N}+.-]$/u;
/** Milliseconds: a person's time to notice a change, the longest gap within a word, and a pause. */
const [REACTION, WORD_GAP, PAUSE] = [500, 700, 1000];

/** Commands that may yet turn out to begin a class, as `s` and `o` begin "solved". */
let held = "";
let heldTimer;
/** Why the letters of a label are being ignored, if they are. That lasts until Enter or Escape. */
let skippingLabel = null;
/** Whether `r` opened the field, and so may have been the first letter of a class. */
let openedByR = false;
let lastKeyAt = 0;
/** Set when the mark goes back by itself. Keys before `until` were meant for where it had been. */
let surprise = { until: 0, allowsLabel: false };

/** The classes that the marked row can take. With no row marked, those of any row. */
function classes() {
  const list = marked() ? control(marked(), "r")?.list : document.getElementById("rows");
  return [...(list?.querySelectorAll("option") ?? [])].map(({ value }) => value);
}

const isClass = (text) => classes().some((name) => name.toLowerCase() === text.toLowerCase());
const beginsClass = (text) => classes().some((name) => name.toLowerCase().startsWith(text));
const startsLabel = (key) => key === "r" || !COMMAND.test(key);

function ignore(key, why) {
  skippingLabel = startsLabel(key) ? why : null;
  say("keys", skippingLabel ? `${why} Press Escape to go on.` : why, { tone: "open" });
}

function stopSkipping() {
  if (skippingLabel) say("keys", skippingLabel, { tone: "open" });
  skippingLabel = null;
}

/** Open the marked row's field with `text` in it, or else with its old text ready to be replaced. */
function openField(text) {
  const field = control(marked(), "r");
  if (!field) return ignore("r", "No row that takes a label is marked.");
  const isProse = field.matches("textarea");
  if (isProse && text) return ignore(text, "To rewrite this row, press r first.");
  settle("keys");
  openedByR = !text;
  field.closest("details")?.setAttribute("open", "");
  field.focus();
  if (text) field.value = text;
  else if (isProse) field.setSelectionRange(field.value.length, field.value.length);
  else field.select();
}

function isOutOfView(row) {
  const { top, bottom } = row.getBoundingClientRect();
  const heading = document.querySelector("#rows > header").getBoundingClientRect();
  return top > innerHeight || bottom < heading.bottom;
}

function run(command) {
  const row = marked();
  if ("ysx".includes(command) && row && isOutOfView(row)) {
    select(row);
    return ignore(command, "The marked row was out of view, so nothing was decided. Here it is.");
  }
  settle("keys");
  if (command === "j" || command === "k") move(command === "j" ? 1 : -1);
  else if (command === "u") deciding.takeBack();
  else if (command === "r") openField();
  else control(command === "n" && isPastTheEnd() ? document : row, command)?.click();
}

function hold(letters) {
  clearTimeout(heldTimer);
  held = letters;
  marked()?.toggleAttribute("data-typing", Boolean(held));
  if (held) heldTimer = setTimeout(release, WORD_GAP);
}

/** The held letters were commands after all. Those after an `r` begin a label. */
function release() {
  if (!held) return;
  const [, commands, label] = held.match(/^([^r]*r?)(.*)$/);
  const row = marked();
  clearTimeout(heldTimer);
  held = "";
  [...commands].forEach(run);
  if (label) openField(label);
  row?.removeAttribute("data-typing");
  deciding.revisit();
}

function releaseAsLabel(letters) {
  openField(letters);
  hold("");
}

/** A letter, digit or sign that is typed outside any field. */
function type(event) {
  const { key } = event;
  const word = held + key;
  if (word !== "r" && !event.repeat && beginsClass(word.toLowerCase())) {
    event.preventDefault();
    return COMMAND.test(key) ? hold(word) : releaseAsLabel(word);
  }
  // In "sovled", the v is no command and begins no class, so the held letters began a mistyped one.
  if (held && marked() && LETTER.test(key) && !COMMAND.test(key) && !beginsClass(key.toLowerCase())) {
    event.preventDefault();
    return releaseAsLabel(word);
  }
  if (held) {
    // What the held commands did decides what this key means.
    release();
    return press(event);
  }
  if (COMMAND.test(key)) {
    event.preventDefault();
    if (!event.repeat || "jk".includes(key)) run(key);
  } else if (LABEL_START.test(key)) {
    event.preventDefault();
    openField(key);
  }
}

function pressInField({ key }, field) {
  if (key === "Escape" && marked()) {
    select(marked());
    deciding.revisit();
  } else if (key === "Enter" && openedByR && !isClass(field.value) && isClass(`r${field.value}`)) {
    field.value = `r${field.value}`;
  }
}

function press(event) {
  const [{ key }, focused] = [event, document.activeElement];
  const isText = [...key].length === 1 && (key !== " " || held);
  if (focused.matches("input:not([type=checkbox]), select, textarea")) return pressInField(event, focused);
  if (skippingLabel) {
    if (key === "Enter" || key === "Escape") stopSkipping();
  } else if (isText && Date.now() < surprise.until && !(surprise.allowsLabel && startsLabel(key))) {
    event.preventDefault();
    surprise = { until: Date.now() + PAUSE, allowsLabel: false };
    ignore(key, "The mark went back to a refused row, so what you typed just then was ignored.");
  } else if (isText) {
    type(event);
  } else if (key === "Enter" && held && (held.length > 1 || isClass(held))) {
    event.preventDefault();
    releaseAsLabel(held);
    document.activeElement.form?.requestSubmit();
  } else if (key === "Escape" || key === "Backspace") {
    hold("");
    deciding.revisit();
  } else if (key !== "Shift") {
    release();
  }
}

document.addEventListener("keydown", (event) => {
  const savesRewrite = event.key === "Enter" && (event.ctrlKey || event.metaKey);
  if (savesRewrite && event.target.matches(".row textarea")) event.target.form.requestSubmit();
  if (event.ctrlKey || event.metaKey || event.altKey || !rows().length) return;
  lastKeyAt = Date.now();
  press(event);
});

deciding.news.addEventListener("returned", ({ detail: decision }) => {
  // Someone who has only waited since a refused label may type it again at once.
  const hasWaited = lastKeyAt <= decision.madeAt;
  const allowsLabel = hasWaited && Boolean(decision.typed);
  surprise = { until: Date.now() + (hasWaited ? REACTION : PAUSE), allowsLabel };
});

document.addEventListener("pointerdown", () => {
  stopSkipping();
  release();
});
// Before anything else hears of it, so that a held decision is among those that are kept.
addEventListener("beforeunload", release, true);
