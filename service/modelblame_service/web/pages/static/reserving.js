// Reserve this person's next few rows, so that colleagues on the same list are sent to others.
// The page tags the rows that colleagues have. If a request fails, two people may meet on a row.

import { refresh } from "./live.js";
import { ask, inTurn } from "./requests.js";
import { rows } from "./rows.js";

const main = document.querySelector("main");
const address = () => document.getElementById("rows")?.dataset.reserve;
/** The place in the ranking from which rows were last asked for. */
let start = null;
let isWaiting = false;

/** Reserve the first free rows from this one on, in place of those that the person has. */
export function reserveFrom(row) {
  start = rows().indexOf(row);
  if (isWaiting) return;
  isWaiting = true;
  inTurn(async () => {
    isWaiting = false;
    const answer = await ask(address(), { csrf: main.dataset.csrf, start }).catch(() => "{}");
    if (JSON.parse(answer).shared) refresh();
  });
}

/** Before the first key, so that two who open the list together start on different rows. */
function begin() {
  if (start === null && rows().length && !document.hidden) reserveFrom(rows()[0]);
}

addEventListener("pagehide", () => {
  if (start === null) return;
  start = null;
  navigator.sendBeacon(address(), new URLSearchParams({ csrf: main.dataset.csrf, count: 0 }));
});
document.addEventListener("refreshed", begin);
begin();
