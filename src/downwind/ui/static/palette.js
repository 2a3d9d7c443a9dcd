// Ctrl-K: jump to a DAG or a page by typing part of its name.
import { call, element } from "./api.js";
import { go, page, prefix } from "./page.js";

const palette = document.getElementById("palette");
const input = palette.querySelector("input");
const list = document.getElementById("choices");
const MOST = 10;

let dags = [];

// Lower is better: at the start, anywhere, or with other letters between.
function rank(text, typed) {
  const place = text.toLowerCase().indexOf(typed);
  if (place >= 0) return Math.min(place, 1);
  let from = 0;
  for (const letter of typed) if (!(from = text.toLowerCase().indexOf(letter, from) + 1)) return Infinity;
  return 2;
}

function offer() {
  const typed = input.value.trim().toLowerCase();
  const pages = [...page.querySelectorAll(".top nav a, .tabs a")].map((link) => [link.textContent, link.getAttribute("href"), "Page"]);
  const found = [...dags, ...pages]
    .map((choice) => [Math.min(rank(choice[0], typed), rank(choice[3] ?? "", typed)), ...choice])
    .filter(([score]) => score < Infinity)
    .sort((one, other) => one[0] - other[0]);
  list.replaceChildren(
    ...found.slice(0, MOST).map(([, text, href, kind], place) => {
      const link = element("a", "", element("span", "clip", text), element("span", "muted", kind));
      return Object.assign(link, { href, id: `choice-${place}`, role: "option", tabIndex: -1 });
    }),
  );
  choose(0);
}

function choose(place) {
  [...list.children].forEach((link, each) => (link.ariaSelected = each === place));
  input.setAttribute("aria-activedescendant", list.children[place]?.id ?? "");
}

let loaded;

function open() {
  input.value = "";
  offer();
  palette.showModal();
  loaded = call("GET", `${prefix}/ui/dag-names`).then((names) => {
    dags = Object.entries(names).map(([id, name]) => [name, `${prefix}/dags/${encodeURIComponent(id)}`, "DAG", id]);
    offer();
  }, offer);
}

input.addEventListener("input", offer);
input.addEventListener("keydown", async (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
  if (step === undefined) return;
  event.preventDefault();
  await loaded;
  const links = [...list.children];
  const place = links.findIndex((link) => link.ariaSelected === "true");
  if (step) choose((place + step + links.length) % links.length);
  else if (place >= 0) {
    palette.close();
    go(links[place].getAttribute("href"));
  }
});
palette.addEventListener("click", ({ target }) => (target === palette || target.closest("a")) && palette.close());
document.addEventListener("click", ({ target }) => target.closest("[data-palette]") && open());
document.addEventListener("keydown", (event) => {
  if (!page.querySelector(".top") || document.querySelector("dialog[open]")) return;
  const search = event.key === "/" && !event.target.matches("input, textarea, select") && page.querySelector("[type=search]");
  if (event.key === "k" && (event.ctrlKey || event.metaKey)) open();
  else if (search) search.focus();
  else return;
  event.preventDefault();
});
