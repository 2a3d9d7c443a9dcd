// A log is a window on its file. Scrolling to either edge moves the window, and at the end it follows a running task.
import { send } from "./api.js";

const MOST_CHUNKS = 8;
const LARGEST_CHUNK = 48 * 1024;
const NEAR = 400;
const known = new WeakSet();
const reading = new WeakSet();

const distanceToEnd = (log) => log.scrollHeight - log.scrollTop - log.clientHeight;

async function chunkOf(log, query) {
  const holder = document.createElement("template");
  holder.innerHTML = await (await send("GET", `${log.dataset.source}?${query}`)).text();
  return holder.content.firstElementChild;
}

async function readEarlier(log) {
  const chunk = await chunkOf(log, `before=${log.firstElementChild.dataset.start}`);
  log.prepend(chunk);
  log.scrollTop += chunk.offsetHeight;
  if (log.children.length > MOST_CHUNKS) log.lastElementChild.remove();
}

async function readLater(log) {
  const last = log.lastElementChild;
  const follows = distanceToEnd(log) < 4 && last.dataset.end === last.dataset.size && !log.dataset.at;
  let chunk = await chunkOf(log, `after=${last.dataset.end}`);
  if (follows && chunk.dataset.size - chunk.dataset.end > 0) {
    // It grows faster than anyone reads, so skip to its end.
    log.replaceChildren((chunk = await chunkOf(log, "")));
  } else if (chunk.dataset.end - last.dataset.start < LARGEST_CHUNK) {
    last.append(...chunk.children);
    Object.assign(last.dataset, { end: chunk.dataset.end, size: chunk.dataset.size });
  } else log.append(chunk);
  if (log.children.length > MOST_CHUNKS) {
    const top = log.scrollTop - log.firstElementChild.offsetHeight;
    log.firstElementChild.remove();
    log.scrollTop = top;
  }
  if (follows) log.scrollTop = log.scrollHeight;
}

async function extend(log, { mayHaveGrown = false } = {}) {
  if (reading.has(log) || log.dataset.find) return;
  const { end, size } = log.lastElementChild.dataset;
  const hasMore = mayHaveGrown || Number(end) < Math.max(size, log.dataset.size);
  reading.add(log);
  try {
    if (log.scrollTop < NEAR && Number(log.firstElementChild.dataset.start) > 0) await readEarlier(log);
    else if (hasMore && distanceToEnd(log) < NEAR) await readLater(log);
  } catch {
    // The page says so when Downwind cannot be reached, and the next look tries again.
  } finally {
    reading.delete(log);
  }
}

function highlight(log) {
  const wanted = log.dataset.find.toLowerCase();
  const ranges = [...log.querySelectorAll(".line")].flatMap(({ lastChild: text }) => {
    const start = wanted ? (text?.nodeValue?.toLowerCase().indexOf(wanted) ?? -1) : -1;
    return start < 0 ? [] : [new StaticRange({ startContainer: text, startOffset: start, endContainer: text, endOffset: start + wanted.length })];
  });
  CSS.highlights?.set("found", new Highlight(...ranges));
}

export function showLog() {
  const log = document.querySelector(".log");
  if (!log) return;
  if (!known.has(log)) {
    known.add(log);
    const found = log.querySelector(".found");
    if (found) log.scrollTop = found.offsetTop - log.offsetTop - log.clientHeight / 3;
    else if (!log.dataset.find && !log.dataset.at) log.scrollTop = log.scrollHeight;
    highlight(log);
    log.addEventListener("scroll", () => extend(log));
  }
  extend(log);
}

setInterval(() => {
  const log = document.querySelector(".log");
  if (log && !document.hidden) extend(log, { mayHaveGrown: "live" in log.dataset });
}, 1000);
