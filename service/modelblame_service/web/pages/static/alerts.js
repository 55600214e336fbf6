// Messages at the foot of the window. Each stays until its cause is gone, or a person dismisses it.

const shown = new Map();

/** Show a message in place of the last one with this `cause`. `link` has an `href` and a `text`. */
export function say(cause, text, { link, tone = "bad", button = "Dismiss", onDismiss } = {}) {
  const alert = document.getElementById("alert").content.firstElementChild.cloneNode(true);
  alert.classList.add(tone);
  alert.querySelector("span").textContent = text;
  const anchor = alert.querySelector("a");
  if (link) Object.assign(anchor, link);
  else anchor.remove();
  alert.querySelector("button").textContent = button;
  alert.querySelector("button").addEventListener("click", () => {
    settle(cause);
    onDismiss?.();
  });
  if (shown.get(cause)?.textContent === alert.textContent) return;
  settle(cause);
  shown.set(cause, alert);
  document.getElementById("alerts").append(alert);
}

export function settle(cause) {
  shown.get(cause)?.remove();
  shown.delete(cause);
}
