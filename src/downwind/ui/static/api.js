// Calling the API as the user who is logged in, and telling them how it went.
import { prefix } from "./page.js";

const csrfToken = () => document.cookie.match(/(?:^|; )downwind_csrf=(\w+)/)?.[1] ?? "none";

export async function send(method, path, body) {
  const headers = { "X-CSRF-Token": csrfToken(), "Content-Type": "application/json" };
  const reply = await fetch(path, { method, headers, body: body && JSON.stringify(body) }).catch(() => {
    throw new Error("Downwind cannot be reached.");
  });
  if (reply.ok) return reply;
  const { detail } = await reply.json().catch(() => ({ detail: `${reply.status} ${reply.statusText}` }));
  if (reply.status === 401 && path !== `${prefix}/login` && !path.endsWith("/password")) location.reload();
  throw new Error(Array.isArray(detail) ? `${detail[0].loc.slice(1).join(".")}: ${detail[0].msg}`.replace(/^: /, "") : detail);
}

export async function call(method, path, body) {
  const text = await (await send(method, path, body)).text();
  return text ? JSON.parse(text) : null;
}

export function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

export function toast(text, isBad = false) {
  const shown = element("p", isBad ? "bad" : "", text);
  document.getElementById("toasts").append(shown);
  setTimeout(() => shown.remove(), isBad ? 10_000 : 3500);
}
