import { showCanvases } from "./canvas.js";
import "./forms.js";
import { revealChoice } from "./grid.js";
import { showLog } from "./log.js";
import "./palette.js";

function revealTabs() {
  for (const tab of document.querySelectorAll(".tabs [aria-current]")) {
    const beyond = tab.getBoundingClientRect().right - tab.parentElement.getBoundingClientRect().right;
    if (beyond > 0) tab.parentElement.scrollLeft += beyond + 24;
  }
}

function arrange() {
  revealTabs();
  revealChoice();
  showCanvases();
  showLog();
}

document.addEventListener("shown", arrange);
arrange();
