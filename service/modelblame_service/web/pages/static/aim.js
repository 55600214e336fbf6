// A click counts only on what the person aimed at. The second half of a double tap is ignored, and
// so is a click on a row that has just slid under the pointer.

/** Milliseconds in which a person cannot have taken in a change and aimed again. */
const UNAWARE = 700;
/** Pixels by which a finger strays between two taps. */
const STRAY = 30;
let pointer = null;
/** Where and until when clicks are ignored. With no `spot`, that is anywhere on a blamed row. */
let guard = { spot: null, until: 0 };

function guardAt(spot) {
  guard = { spot, until: Date.now() + UNAWARE };
}

function isUnaimed({ clientX, clientY, detail, target }) {
  const byKeyboard = detail === 0;
  if (byKeyboard || Date.now() > guard.until || !target.closest(".row, main button")) return false;
  if (!guard.spot) return Boolean(target.closest(".row"));
  return Math.hypot(clientX - guard.spot.x, clientY - guard.spot.y) < STRAY;
}

/** Run a change that the person did not ask for, which may put another row under their pointer. */
export function rearrange(change) {
  const under = () =>
    pointer && document.elementFromPoint(pointer.x, pointer.y)?.closest("[data-id]");
  const before = under();
  change();
  if (before && under() !== before) guardAt(pointer);
}

/** The same for scrolling, which moves every row, also under a finger that has yet to land. */
export function jump(scroll) {
  const before = scrollY;
  scroll();
  if (scrollY !== before) guardAt(null);
}

for (const type of ["pointermove", "pointerdown"]) {
  addEventListener(type, ({ clientX, clientY }) => (pointer = { x: clientX, y: clientY }));
}
// A mousedown would move the focus, and with it the mark.
addEventListener("mousedown", (event) => isUnaimed(event) && event.preventDefault(), true);
addEventListener(
  "click",
  (event) => {
    if (isUnaimed(event)) {
      event.preventDefault();
      event.stopPropagation();
    } else if (event.detail && event.target.closest(".row button, [data-in-place]")) {
      guardAt({ x: event.clientX, y: event.clientY });
    }
  },
  true,
);
