// Makes a part of the page like a newer copy of it, touching only what differs, so that scroll and focus stay.

// What the reader or a script has set, and the server knows nothing of.
const OURS = new Set(["style", "open", "aria-busy"]);

export function morph(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeType !== Node.ELEMENT_NODE) {
    old.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (!OURS.has(name) && !fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  const value = fresh.matches("input:not([type=checkbox]), select[name]") ? fresh.value : null;
  if (!old.hasAttribute("data-keep")) morphChildren(old, fresh);
  if (value !== null && old !== document.activeElement) old.value = value;
}

const keyOf = (node) => (node.nodeType === Node.ELEMENT_NODE && node.getAttribute("id")) || "";

function morphChildren(old, fresh) {
  const wanted = new Set([...fresh.children].map(keyOf));
  const keyed = new Map();
  for (const child of [...old.children].filter(keyOf)) {
    if (wanted.has(keyOf(child))) keyed.set(keyOf(child), child);
    else child.remove();
  }
  let next = old.firstChild;
  const dropNext = () => {
    const gone = next;
    next = next.nextSibling;
    gone.remove();
  };
  for (const child of [...fresh.childNodes]) {
    const known = keyed.get(keyOf(child));
    // To move an element loses its scroll and focus, so what is in its way goes instead.
    while (known && next !== known && !keyOf(next)) dropNext();
    const match = known ?? (next && !keyOf(child) && !keyOf(next) && next.nodeName === child.nodeName ? next : null);
    if (match && match === next) next = next.nextSibling;
    else old.insertBefore(match ?? child, next);
    if (match) morph(match, child);
  }
  while (next) dropNext();
}
