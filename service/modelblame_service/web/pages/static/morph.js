// Make a part of the page equal to a fresh copy of it, by changing only what differs. Elements that
// stay keep their focus, their scrolling, and whatever a person has typed, ticked or opened.

const PERSONS_OWN = ["open", "aria-current", "data-typing"];

function keyOf(node) {
  if (!(node instanceof Element)) return node.nodeName;
  const value = node.matches("button, [type=checkbox]") && node.getAttribute("value");
  const named = ["name", "action", "formaction", "href"].map((name) => node.getAttribute(name));
  return JSON.stringify([node.nodeName, node.dataset.id ?? node.getAttribute("id"), value, named]);
}

export function morph(node, fresh) {
  if (!(node instanceof Element)) {
    if (node.nodeValue !== fresh.nodeValue) node.nodeValue = fresh.nodeValue;
    return;
  }
  if (node.hasAttribute("data-held") || node.isEqualNode(fresh)) return;
  for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (PERSONS_OWN.includes(name) || value === node.getAttribute(name)) continue;
    if (value === null) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
  const unmatched = Map.groupBy(node.childNodes, keyOf);
  const pairs = [...fresh.childNodes].map((child) => [unmatched.get(keyOf(child))?.shift(), child]);
  for (const child of [...unmatched.values()].flat()) child.remove();
  // Moving an element would take its focus, so the others move around the one that has it.
  let previous = null;
  for (const [old, child] of pairs) {
    const own = old ?? child;
    const place = previous ? previous.nextSibling : node.firstChild;
    if (own !== place && !own.contains(document.activeElement)) node.insertBefore(own, place);
    if (old) morph(old, child);
    previous = own;
  }
}
