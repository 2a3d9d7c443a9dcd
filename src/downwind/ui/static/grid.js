// The grid's cells are paint, and not elements, so the pointer's place says which one is meant.
import { go } from "./page.js";

const CELL = 20;

const columnsOf = (grid) => [...grid.querySelectorAll(".columns a")];

function addressOf(column, row) {
  const query = column.closest(".grid").dataset.query;
  return column.pathname + (row?.dataset.tail ?? "") + query;
}

function cellAt({ target, clientX }) {
  const cells = target.closest?.(".cells");
  const column = cells && columnsOf(cells.closest(".grid"))[Math.floor((clientX - cells.getBoundingClientRect().left) / CELL)];
  return column && { column, row: cells.parentElement };
}

document.addEventListener("click", (event) => {
  const cell = cellAt(event);
  if (cell) (event.ctrlKey || event.metaKey ? window.open : go)(addressOf(cell.column, cell.row));
});

document.addEventListener("pointermove", (event) => {
  const cell = cellAt(event);
  const state = cell && event.target.matches("[fill]") && event.target.getAttribute("class").replaceAll("_", " ");
  if (cell) cell.row.title = state ? `${cell.row.querySelector(".clip").title}: ${state}\n${cell.column.dataset.when}` : "";
});

document.addEventListener("keydown", (event) => {
  const grid = event.target.closest(".grid");
  const step = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
  if (!grid || !step || event.altKey || event.metaKey) return;
  const [columns, rows] = [columnsOf(grid), [...grid.querySelectorAll("[data-tail]")]];
  const x = columns.findIndex((column) => column.ariaCurrent);
  const column = x < 0 ? columns.at(-1) : columns[x + step[0]];
  const y = rows.findIndex((row) => row.matches(".chosen")) + step[1];
  event.preventDefault();
  if (column && y < rows.length) go(addressOf(column, rows[y]), { replace: true });
});

const seen = new WeakMap();

// What is chosen comes into view once, and else the newest runs do.
export function revealChoice() {
  const grid = document.querySelector(".grid");
  if (!grid || seen.get(grid) === location.pathname) return;
  const column = grid.querySelector(".columns [aria-current]");
  if (!seen.has(grid)) grid.scrollLeft = grid.scrollWidth;
  seen.set(grid, location.pathname);
  const [frame, label] = [grid.getBoundingClientRect(), grid.querySelector(".axis").getBoundingClientRect()];
  const [across, down] = [column, grid.querySelector(".chosen")].map((one) => one?.getBoundingClientRect());
  if (across) grid.scrollLeft += Math.min(across.left - label.right - CELL, 0) + Math.max(across.right + CELL - frame.right, 0);
  if (down) grid.scrollTop += Math.min(down.top - label.bottom - CELL, 0) + Math.max(down.bottom + CELL - frame.bottom, 0);
}
