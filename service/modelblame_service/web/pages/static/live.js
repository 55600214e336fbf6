// While any part of the page is marked data-live, fetch the page again and swap those parts in.

export async function fetchPage(url, options) {
  const response = await fetch(url, options);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

const fieldsOf = (part) => part.querySelectorAll("select, input:not([type=hidden])");
const keyOf = (field) =>
  [field.form?.getAttribute("action"), field.name, field.type === "checkbox" && field.value].join();

// The old fields move into the new part, so what a person has chosen or typed stays.
function swap(part, fresh) {
  const kept = new Map([...fieldsOf(part)].map((field) => [keyOf(field), field]));
  const focused = document.activeElement;
  part.replaceWith(fresh);
  for (const field of fieldsOf(fresh)) {
    const key = keyOf(field);
    if (kept.has(key)) field.replaceWith(kept.get(key));
    kept.delete(key);
  }
  focused?.focus({ preventScroll: true });
}

async function refresh() {
  if (!document.querySelector("[data-live]")) return;
  const page = document.hidden ? null : await fetchPage(location.href).catch(() => null);
  if (page && !page.getElementById("problem")) {
    if (page.body.dataset.phase !== document.body.dataset.phase) return location.reload();
    for (const part of document.querySelectorAll("[data-live]")) {
      const fresh = page.getElementById(part.id);
      if (fresh) swap(part, fresh);
    }
  }
  setTimeout(refresh, 1000);
}

setTimeout(refresh, 300);
