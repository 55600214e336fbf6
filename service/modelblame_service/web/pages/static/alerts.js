// What has gone wrong. Each alert stays until its own cause is gone, or a person dismisses it.

const shown = new Map();

export function warn(cause, text, link) {
  const alert = document.getElementById("alert").content.firstElementChild.cloneNode(true);
  alert.querySelector("span").textContent = text;
  const anchor = alert.querySelector("a");
  if (link) Object.assign(anchor, link);
  else anchor.remove();
  alert.querySelector("button").addEventListener("click", () => settle(cause));
  if (shown.get(cause)?.textContent === alert.textContent) return;
  settle(cause);
  shown.set(cause, alert);
  document.getElementById("alerts").append(alert);
}

export function settle(cause) {
  shown.get(cause)?.remove();
  shown.delete(cause);
}

export const isShown = (cause) => shown.has(cause);
