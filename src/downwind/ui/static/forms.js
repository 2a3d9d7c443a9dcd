// Buttons and forms that say in their attributes which call of the API they make. docs/ui.md lists the attributes.
import { call, element, send, toast } from "./api.js";
import { go, page, refresh } from "./page.js";
import { clockAt, momentOf } from "./preferences.js";

const dialog = document.getElementById("dialog");
const MOST_PREVIEWED = 200;

// A number keeps its digits, which JavaScript's own would not beyond 2 ** 53, or in 1.0.
const exactly = (_, value, context) => (typeof value === "number" && JSON.rawJSON ? JSON.rawJSON(context.source) : value);
const parse = (text) => JSON.parse(text, exactly);

const KINDS = {
  text: ({ value }) => value,
  nullable: ({ value }) => value || null,
  number: ({ value }) => (value ? parse(/^-?(0|[1-9]\d*)(\.\d+)?$/.test(value) ? value : String(Number(value))) : null),
  list: ({ value }) => value.split(",").map((word) => word.trim()).filter(Boolean),
  json(field) {
    if (field.multiple) return [...field.selectedOptions].map((option) => parse(option.value));
    try {
      return field.value.trim() ? parse(field.value) : null;
    } catch (error) {
      throw new Error(`${field.labels[0].firstChild.textContent} is not valid JSON. ${error.message}`);
    }
  },
  moment(field) {
    if (field.value && field.value === field.dataset.shown) return "now" in field.dataset ? new Date().toISOString() : field.dataset.moment;
    return field.value ? momentOf(field.value) : null;
  },
};

const bodyOf = ({ dataset }) => (dataset.body ? JSON.parse(dataset.body) : undefined);

// A field named `conf.x` is the key `x` of `conf`, and wins over the same key in a field named `conf`.
function valuesOf(form) {
  const values = bodyOf(form) ?? {};
  const inner = [];
  for (const field of form.querySelectorAll("[name]:not([type=radio]:not(:checked))")) {
    const value = field.type === "checkbox" ? field.checked : KINDS[field.dataset.as ?? "text"](field);
    const [, outer, key] = field.name.match(/^(\w+)(?:\.(.*))?$/s);
    if (key === undefined) values[outer] = value;
    else inner.push([outer, key, value]);
  }
  for (const [outer, key, value] of inner) values[outer] = { ...values[outer], [key]: value };
  return values;
}

function tell(form, text, isGood = false) {
  const problem = form.querySelector(".problem");
  problem.textContent = text;
  problem.classList.toggle("good", isGood);
}

async function busy(control, work, onError = (text) => toast(text, true)) {
  if (control.ariaBusy) return;
  control.ariaBusy = "true";
  try {
    await work();
  } catch (error) {
    onError(error.message);
  } finally {
    control.ariaBusy = null;
  }
}

async function finish({ dataset }, answer) {
  if (dataset.done) toast(dataset.done);
  if (!dataset.go) return refresh();
  if (!page.querySelector(".top")) return location.assign(dataset.go);
  return go(dataset.go.replace(/\{(\w+)\}/, (_, name) => encodeURIComponent(answer[name])));
}

function confirmed(question, verb, names = []) {
  dialog.replaceChildren(document.getElementById("confirmation").content.cloneNode(true));
  dialog.querySelector("h2").textContent = question;
  dialog.querySelector(".primary").textContent = verb;
  dialog.querySelector("ul").append(...names.map((name) => element("li", "", element("span", "clip", name))));
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"), { once: true }));
}

async function open(path) {
  dialog.innerHTML = await (await send("GET", path)).text();
  for (const field of dialog.querySelectorAll("[data-moment]")) {
    if (Date.parse(field.dataset.moment)) field.value = clockAt(field.dataset.moment);
    field.dataset.shown = field.value;
  }
  dialog.showModal();
  preview(dialog.querySelector("form"));
}

function previewRow(row, runs) {
  if (!row.task_id) return element("li", "", clockAt(row.logical_date).replace("T", " "));
  const name = row.map_index >= 0 ? `${row.task_id}[${row.map_index}]` : row.task_id;
  const state = row.state ?? "none";
  const made = element("li", "", element("span", "clip", name), element("span", "muted clip", runs > 1 ? `${row.dag_id} / ${row.dag_run_id}` : state.replaceAll("_", " ")));
  made.insertAdjacentHTML("afterbegin", `<svg class="mark ${state}" aria-hidden="true"><use href="#s-${state}"/></svg>`);
  return made;
}

let previews = 0;

async function preview(form) {
  if (!form?.dataset.preview) return;
  const [summary, list, mine] = [form.querySelector("[data-summary]"), form.querySelector(".preview"), ++previews];
  let [text, rows] = ["Fill in the form to see what it touches.", []];
  try {
    if (form.checkValidity()) {
      const values = valuesOf(form);
      const answer = await call(form.dataset.api, form.dataset.preview, "dry_run" in values ? { ...values, dry_run: true } : values);
      const [noun, fate] = summary.dataset.summary.split("|");
      rows = answer.task_instances ?? answer.backfills;
      text = `${rows.length || "No"} ${noun}${rows.length === 1 ? "" : "s"} ${fate}.`;
    }
  } catch (error) {
    text = error.message;
  }
  if (mine !== previews) return;
  const runs = new Set(rows.map((row) => `${row.dag_id} ${row.dag_run_id}`)).size;
  summary.textContent = text;
  list.replaceChildren(...rows.slice(0, MOST_PREVIEWED).map((row) => previewRow(row, runs)));
}

async function submit(form) {
  const answer = await call(form.dataset.api, form.dataset.path, valuesOf(form));
  for (const also of form.querySelectorAll("[data-also]:checked")) await call(also.dataset.api, also.dataset.path, bodyOf(also));
  if (form.dataset.reveal) {
    form.replaceChildren(form.querySelector("template").content);
    Object.assign(form.querySelector("input"), { value: answer[form.dataset.reveal] }).select();
    delete form.dataset.api;
  } else dialog.close();
  await finish(form, answer);
}

async function press(button) {
  const { api, path, confirm, verb } = button.dataset;
  const body = bodyOf(button);
  if (!confirm || (await confirmed(confirm, verb))) await finish(button, await call(api, path, body));
}

async function pressForEach(button) {
  const { each, path, verb } = button.dataset;
  const picked = [...page.querySelectorAll("[data-pick]:checked")];
  if (!(await confirmed(`${verb}: ${picked.length} selected`, verb, picked.map((box) => box.dataset.pick)))) return;
  const problems = [];
  for (const box of picked) {
    await call(each, box.value + path, bodyOf(button)).then(
      () => (box.checked = false),
      (error) => problems.push(`${box.dataset.pick}: ${error.message}`),
    );
  }
  page.querySelector("[data-pick-all]").checked = false;
  toast(`Done for ${picked.length - problems.length} of ${picked.length}. ${problems[0] ?? ""}`, problems.length > 0);
  await refresh();
}

async function test(button) {
  tell(button.form, "");
  if (!button.form.reportValidity()) return;
  const { status, message } = await call("POST", button.dataset.test, valuesOf(button.form));
  tell(button.form, message, status);
}

document.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  const said = button?.dataset ?? {};
  if (said.form) busy(button, () => open(said.form));
  else if (said.api) busy(button, () => press(button));
  else if (said.each) busy(button, () => pressForEach(button));
  else if (said.test) busy(button, () => test(button), (text) => tell(button.form, text));
  else if ("dismiss" in said) dialog.close();
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  event.preventDefault();
  if (form.dataset.api) busy(form, () => submit(form), (text) => tell(form, text));
});

document.addEventListener("change", ({ target }) => {
  if ("pickAll" in target.dataset) for (const box of page.querySelectorAll("[data-pick]")) box.checked = target.checked;
  preview(target.form);
});
