// Panning and zooming a graph, by mouse, touch or keys.

const MARGIN = 24;
const LEGIBLE = 0.7;
const MOST_KEPT = 300;
const NEAR = 330; // Wider than any box.
const views = new WeakMap();

function place(canvas, view) {
  views.set(canvas, view);
  hideDistant(canvas, view);
  const drawing = canvas.querySelector(".drawing");
  drawing.style.transform = `translate(${view.x}px, ${view.y}px) scale(${view.scale})`;
  drawing.classList.toggle("far", view.scale < 0.3);
}

// Most of the cost of a large graph is in styling and laying out boxes that nobody sees.
function hideDistant(canvas, { x, y, scale }) {
  const nodes = canvas.querySelectorAll(".node");
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  for (const node of nodes) {
    const [left, top] = node.getAttribute("transform").slice("translate(".length, -1).split(" ");
    const isNear = (at, room) => at > -NEAR * scale && at < room + (NEAR / 3) * scale;
    const isSeen = isNear(x + left * scale, width) && isNear(y + top * scale, height);
    const display = isSeen || nodes.length <= MOST_KEPT || node.matches(".chosen") ? "" : "none";
    if (node.style.display !== display) node.style.display = display;
  }
}

// A graph too large to read whole opens at a size that can be read, on what matters most in it.
function fit(canvas, smallest = 0) {
  const { width, height } = canvas.querySelector(".drawing");
  const [whole, room] = [[width.baseVal.value, height.baseVal.value], [canvas.clientWidth, canvas.clientHeight]];
  const fitting = Math.min(1, ...room.map((size, axis) => (size - 2 * MARGIN) / whole[axis]));
  const scale = fitting < smallest * 0.7 ? smallest : fitting;
  const focus = [".chosen[transform]", ".node.failed", ".node.running", ".node"].map((one) => canvas.querySelector(one)).find(Boolean);
  const at = focus?.transform.baseVal[0].matrix ?? { e: 0, f: 0 };
  const [x, y] = [at.e + 90, at.f + 23].map((middle, axis) => {
    const spare = room[axis] - whole[axis] * scale;
    return spare >= 0 ? spare / 2 : Math.max(spare - MARGIN, Math.min(MARGIN, room[axis] / 2 - middle * scale));
  });
  place(canvas, { x, y, scale });
}

function pan(canvas, dx, dy) {
  const { x, y, scale } = views.get(canvas);
  place(canvas, { x: x + dx, y: y + dy, scale });
}

function zoom(canvas, factor, pointer) {
  const { x, y, scale } = views.get(canvas);
  const frame = canvas.getBoundingClientRect();
  const [px, py] = pointer ? [pointer.clientX - frame.left, pointer.clientY - frame.top] : [frame.width / 2, frame.height / 2];
  const by = Math.min(Math.max(scale * factor, 0.005), 2.5) / scale;
  place(canvas, { x: px - (px - x) * by, y: py - (py - y) * by, scale: scale * by });
}

function followPointers(canvas) {
  const pointers = new Map();
  let travelled = 0;
  const apart = (one, other) => Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY);
  canvas.addEventListener("pointerdown", (event) => {
    if (event.isPrimary) pointers.clear();
    if (event.button === 0) pointers.set(event.pointerId, event);
    travelled = 0;
  });
  canvas.addEventListener("pointermove", (event) => {
    const last = pointers.get(event.pointerId);
    if (!last || !event.buttons) return;
    pointers.set(event.pointerId, event);
    const other = [...pointers.values()].find((one) => one !== event);
    if (other) zoom(canvas, apart(event, other) / (apart(last, other) || 1), other);
    else pan(canvas, event.clientX - last.clientX, event.clientY - last.clientY);
    // Capturing the pointer also keeps a drag that began on a link from following it.
    if ((travelled += apart(event, last)) > 4) canvas.setPointerCapture(event.pointerId);
  });
  for (const name of ["pointerup", "pointercancel"]) canvas.addEventListener(name, (event) => pointers.delete(event.pointerId));
  canvas.addEventListener("dragstart", (event) => event.preventDefault());
}

function setUp(canvas) {
  followPointers(canvas);
  canvas.addEventListener("wheel", (event) => {
    event.preventDefault();
    zoom(canvas, Math.exp(-event.deltaY * (event.ctrlKey ? 0.01 : 0.002)), event);
  }, { passive: false });
  canvas.addEventListener("click", ({ target }) => {
    const how = target.closest("[data-zoom]")?.dataset.zoom;
    if (how) how === "fit" ? fit(canvas) : zoom(canvas, Number(how));
  });
  canvas.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60] }[event.key];
    const factor = { "+": 1.3, "=": 1.3, "-": 0.77 }[event.key];
    if ((!step && !factor) || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    step ? pan(canvas, ...step) : zoom(canvas, factor);
  });
  canvas.addEventListener("focusin", ({ target }) => target.matches("a:focus-visible") && bringIn(canvas, target));
  fit(canvas, LEGIBLE);
}

function bringIn(canvas, node) {
  const [frame, box] = [canvas.getBoundingClientRect(), node.getBoundingClientRect()];
  const beyond = (low, high) => Math.max(frame[low] + MARGIN - box[low], 0) + Math.min(frame[high] - MARGIN - box[high], 0);
  pan(canvas, beyond("left", "right"), beyond("top", "bottom"));
}

let shownAt;

export function showCanvases() {
  for (const canvas of document.querySelectorAll(".canvas")) {
    if (!views.has(canvas)) setUp(canvas);
    else pan(canvas, 0, 0);
    const chosen = shownAt !== location.pathname && canvas.querySelector(".node.chosen");
    if (chosen) bringIn(canvas, chosen);
  }
  shownAt = location.pathname;
}
