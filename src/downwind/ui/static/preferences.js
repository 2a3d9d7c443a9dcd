// The theme and the time zone. They are cookies, as the server draws pages with them.
import { page, prefix, refresh } from "./page.js";

document.addEventListener("change", ({ target }) => {
  const name = target.dataset.preference;
  if (!name) return;
  document.cookie = `downwind_${name}=${encodeURIComponent(target.value)}; path=${prefix || "/"}; max-age=31536000; samesite=lax`;
  if (name === "theme") document.documentElement.dataset.theme = target.value;
  else refresh();
});

document.getElementById("account")?.addEventListener("beforetoggle", ({ target }) => {
  const select = target.querySelector("[data-preference=zone]");
  const local = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const zones = new Set(["UTC", local, page.dataset.zone, ...Intl.supportedValuesOf("timeZone")]);
  select.replaceChildren(...[...zones].map((zone) => new Option(zone, zone, false, zone === page.dataset.zone)));
});

// What a clock in the chosen zone shows at a moment, as 2024-01-31T12:00:00.
export const clockAt = (moment) => new Date(moment).toLocaleString("sv", { timeZone: page.dataset.zone }).replace(" ", "T");

export function momentOf(clock) {
  const wanted = Date.parse(`${clock}Z`);
  const corrected = (guess) => guess + wanted - Date.parse(`${clockAt(guess)}Z`);
  // Twice, as the first guess may lie across a change of the clocks.
  return new Date(corrected(corrected(wanted))).toISOString().replace(".000", "");
}
