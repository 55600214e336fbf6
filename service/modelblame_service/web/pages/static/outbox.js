// Decisions on their way to the service. Each is kept in the browser's storage until the service
// has it, so it outlasts a lost connection, a reload and a closed tab. Any page of the site sends
// those that it finds. Two tabs may both send one, since the service takes each `key` only once.
//
// A decision has:
//   url, fields  the form that was sent
//   row          what it is bound to: a row of a fix, or of a list. A `link` may lead there
//   words        what it does, such as "Remove"
//   delay        why it is not saved yet, while it is being tried again
//   refusal      why it will not be saved. It then stays until the person has dealt with it
// One on a row of a fix also has:
//   seen         the id of the review that it replaces or undoes, or "" for none
//   isUndo       whether it is an undo, and then in `undoes` the `key` of what it takes back
//   review       once it is saved, the id of the review that then stands
//   rival        if another review was there first, the id of that one

import { say, settle } from "./alerts.js";
import { refresh } from "./live.js";
import { SignedOut, ask, inTurn } from "./requests.js";

const PREFIX = "modelblame decision ";
const RETRY_AFTER = 2000;
const main = document.querySelector("main");
const { person } = main.dataset;
/** Oldest first. */
let decisions = [];
/** The keys of all that this page has held, so that none is taken from storage twice. */
const known = new Set();
let retry;

/** Tells of a decision, as `detail`: `saved`, `refused`, and `change` for these and anything else. */
export const news = new EventTarget();
export const waiting = () => decisions.filter(({ refusal }) => !refusal);
export const onRow = (row) => decisions.filter((decision) => decision.row === row);

/** Send a form as `button` would. Returns the decision, which is updated as answers arrive. */
export function send(form, button, draft) {
  const url = button?.getAttribute("formaction") ?? form.getAttribute("action");
  const fields = String(new URLSearchParams(new FormData(form, button)));
  settle("news");
  onRow(draft.row).filter(({ refusal }) => refusal).forEach(discard);
  const key = crypto.getRandomValues(new Uint32Array(4)).join("-");
  const madeAt = Math.max(Date.now(), (decisions.at(-1)?.madeAt ?? 0) + 1);
  const decision = { ...draft, url, fields, key, madeAt, person };
  store(decision);
  hold(decision);
  return decision;
}

/** Take on the decisions that this person left unsent before a reload, or has in another tab. */
export function collect() {
  Object.entries(localStorage)
    .filter(([name]) => name.startsWith(PREFIX))
    .map(([, text]) => JSON.parse(text))
    .filter((decision) => decision.person === person && !known.has(decision.key))
    .sort((first, second) => first.madeAt - second.madeAt)
    .forEach(hold);
}

export function discard(decision) {
  decisions = decisions.filter((other) => other !== decision);
  localStorage.removeItem(PREFIX + decision.key);
  settle(decision.key);
  announce("change", decision);
}

function store(decision) {
  localStorage.setItem(PREFIX + decision.key, JSON.stringify(decision));
}

function hold(decision) {
  known.add(decision.key);
  decisions.push(decision);
  if (decision.refusal) showRefusal(decision);
  else inTurn(() => deliver(decision));
  announce("change", decision);
}

function announce(type, decision) {
  news.dispatchEvent(new CustomEvent(type, { detail: decision }));
}

async function deliver(decision) {
  // A row's decisions go in order, as each builds on the one before it.
  if (waiting().find(({ row }) => row === decision.row) !== decision) return;
  const fields = new URLSearchParams(decision.fields);
  fields.set("once", decision.key);
  fields.set("csrf", main.dataset.csrf);
  if ("seen" in decision) fields.set("seen", decision.seen);
  try {
    if (main.dataset.person !== person) throw new SignedOut("Someone else has signed in.");
    saved(decision, JSON.parse(await ask(decision.url, fields)));
  } catch (failure) {
    // After a new sign-in, a refresh brings the token that the form needs.
    const signInChanged = failure instanceof SignedOut || failure.problem?.field === "csrf";
    if (failure.lasting && !signInChanged) refused(decision, failure);
    else delayed(decision, failure);
  }
  showDelay();
  refresh();
}

function saved(decision, { review = "", message }) {
  decision.review = review;
  if (message) say("news", message, { tone: "neutral" });
  for (const other of onRow(decision.row).filter((other) => other !== decision)) {
    if (other.refusal) discard(other);
    else if (!other.isUndo || other.undoes === decision.key) {
      other.seen = review;
      store(other);
    }
  }
  announce("saved", decision);
  discard(decision);
}

function refused(decision, { message, problem }) {
  decision.refusal = message;
  if (problem.field === "seen") decision.rival = problem.value ?? "";
  const undo = decisions.find(({ undoes }) => undoes === decision.key);
  if (undo) return [decision, undo].forEach(discard);
  store(decision);
  showRefusal(decision);
  announce("refused", decision);
  announce("change", decision);
}

function delayed(decision, { message }) {
  decision.delay = message;
  announce("change", decision);
  retry ??= setTimeout(() => {
    retry = null;
    for (const own of waiting()) inTurn(() => deliver(own));
  }, RETRY_AFTER);
}

function showRefusal(decision) {
  const { key, words, refusal, link } = decision;
  say(key, `Not saved: ${words}. ${refusal}`, { link, onDismiss: () => discard(decision) });
}

function showDelay() {
  const [unsent, late] = [waiting().length, waiting().find(({ delay }) => delay)];
  if (!late) return settle("outbox");
  const [count, them] = unsent === 1 ? ["1 decision is", "it"] : [`${unsent} decisions are`, "them"];
  const text = `${count} not saved yet. ${late.delay} This browser keeps ${them} and will send ${them}.`;
  say("outbox", text, { tone: "open" });
}

collect();
