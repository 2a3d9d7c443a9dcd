// Going to another page without a reload, and keeping the one that is shown up to date.
import { morph } from "./morph.js";

export const prefix = document.documentElement.dataset.prefix;
export const page = document.getElementById("page");

const SHORTEST_REST = 700;
const REST_PER_WORK = 10; // The longer a refresh takes, the rarer they are, so open pages never crowd out tasks.
const TICK = 15_000; // For "2 min ago", and for what changes with no transition, such as health.

let loading = null;
let timer = null;
let restUntil = 0;
let isStale = false;

export const setOffline = (isSo) => document.documentElement.toggleAttribute("data-offline", isSo);

async function load(url, { isNew = false, replace = false } = {}) {
  loading?.abort();
  const mine = (loading = new AbortController());
  const began = performance.now();
  isStale = false;
  try {
    const reply = await fetch(url, { signal: mine.signal });
    const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
    if (!isNew && reply.status >= 500) return setOffline(true);
    // It leads to the login, or Downwind has been upgraded, or it is no page of ours.
    const script = (root) => root.querySelector("script")?.getAttribute("src");
    if (reply.redirected || script(fresh) !== script(document)) return location.assign(reply.url);
    if (isNew && new URL(url, location).href !== location.href) history[replace ? "replaceState" : "pushState"](null, "", url);
    show(fresh);
  } catch (error) {
    if (!mine.signal.aborted) isNew ? location.assign(url) : setOffline(true);
  } finally {
    if (loading === mine) {
      loading = null;
      restUntil = performance.now() + Math.max(SHORTEST_REST, REST_PER_WORK * (performance.now() - began));
      if (isStale) refreshSoon();
    }
  }
}

let shownPath = location.pathname;

function show(fresh) {
  const next = fresh.getElementById("page");
  const keepsPicture = next.querySelector(".split") && page.querySelector(".split") && next.dataset.dag === page.dataset.dag;
  const isElsewhere = shownPath !== location.pathname;
  shownPath = location.pathname;
  document.title = fresh.title;
  if (isElsewhere) {
    page.querySelector(keepsPicture ? ".panel" : "main").remove();
    page.querySelector(":popover-open")?.hidePopover();
  }
  morph(page, next);
  setOffline(false);
  if (isElsewhere) {
    scrollTo(0, 0);
    document.getElementById(location.hash.slice(1))?.scrollIntoView();
  }
  document.dispatchEvent(new Event("shown"));
}

export const go = (url, options) => load(url, { isNew: true, ...options });
export const refresh = () => load(location.href);

function refreshSoon() {
  isStale = true;
  if (timer || loading || document.hidden) return;
  timer = setTimeout(() => {
    timer = null;
    if (isStale && !loading) refresh();
  }, Math.min(restUntil - performance.now(), TICK));
}

function hear({ stamp, dags, isDown }) {
  if (isDown) return setOffline(true);
  setOffline(false);
  const concernsUs = !dags || (page.dataset.dag ? dags.includes(page.dataset.dag) : dags.length);
  if (concernsUs && page.dataset.stamp && stamp !== page.dataset.stamp) refreshSoon();
}

// A browser allows six connections to a host, so its tabs share one stream where they can.
async function listen() {
  const url = `${prefix}/ui/events`;
  if (!window.SharedWorker) return (await import("./feed.js")).follow(url, hear);
  const { port } = new SharedWorker(new URL("feed.js", import.meta.url), { type: "module", name: url });
  port.onmessage = ({ data }) => hear(data);
  addEventListener("pagehide", ({ persisted }) => persisted || port.postMessage("gone"));
}

if (page.querySelector(".top")) {
  listen();
  setInterval(() => page.dataset.stamp && refreshSoon(), TICK);
}
document.addEventListener("visibilitychange", () => isStale && refreshSoon());
addEventListener("popstate", refresh);

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  if (!link || event.defaultPrevented || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  const href = link.getAttribute("href");
  if (!href.startsWith(`${prefix}/`) || link.matches("[download], [target], [data-leaves], .prose a")) return;
  event.preventDefault();
  go(href);
});

function filter(form, field) {
  const url = new URL(location);
  for (const name of ["page", "at", field?.dataset.resets]) url.searchParams.delete(name);
  for (const [name, value] of new FormData(form)) value ? url.searchParams.set(name, value) : url.searchParams.delete(name);
  go(url, { replace: field?.type === "search" });
}

let typing;
document.addEventListener("input", ({ target }) => {
  if (!target.form?.matches("[data-filters]")) return;
  clearTimeout(typing);
  typing = setTimeout(() => target.isConnected && filter(target.form, target), target.type === "search" ? 200 : 0);
});
document.addEventListener("submit", (event) => {
  if (!event.target.matches("[data-filters]")) return;
  event.preventDefault();
  filter(event.target);
});
