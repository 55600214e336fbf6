// While any part of the page is marked data-live, fetch the page again and swap those parts in.

export async function fetchPage(url, options) {
  const response = await fetch(url, options);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

async function refresh() {
  if (!document.querySelector("[data-live]")) return;
  const page = document.hidden ? null : await fetchPage(location.href).catch(() => null);
  if (page && !page.getElementById("problem")) {
    if (page.body.dataset.phase !== document.body.dataset.phase) return location.reload();
    for (const part of document.querySelectorAll("[data-live]")) {
      part.replaceWith(page.getElementById(part.id) ?? part);
    }
  }
  setTimeout(refresh, 1000);
}

setTimeout(refresh, 300);
