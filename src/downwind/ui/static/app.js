import { showCanvases } from "./canvas.js";
import "./forms.js";
import { revealChoice } from "./grid.js";
import { showLog } from "./log.js";
import "./palette.js";

function arrange() {
  revealChoice();
  showCanvases();
  showLog();
}

document.addEventListener("shown", arrange);
arrange();
