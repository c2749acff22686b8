// Calls to the server, and messages to the visitor.
// @ts-nocheck
import { button, h, sentence } from "./dom.js";
import { site, state } from "./state.js";

export const connection = { root: "", lend: (/** @type {string} */ _secret) => {} };
export const messages = h("div", { class: "messages", role: "status" });

export const randomId = () => [...crypto.getRandomValues(new Uint32Array(6))].map((n) => n.toString(16).padStart(8, "0")).join("");

/** By this the server knows the tab again after a reload. */
export const secret = (() => {
  const fresh = randomId();
  try {
    return (sessionStorage.srVisitor ??= fresh);
  } catch {
    return fresh; // storage is blocked, as it can be in a frame
  }
})();

export class Unreachable extends Error {
  constructor(message = "the server cannot be reached") {
    super(message);
  }
}

/** Throws an `Unreachable` if trying again may help, or else an `Error` with the server's own words. */
export async function call(route, body, { signal, headers } = {}) {
  let response;
  try {
    response = await fetch(`${connection.root}/sr/${route}`, {
      method: "POST",
      headers: { "SR-Visitor": secret, ...headers },
      body: body instanceof Blob ? body : JSON.stringify(body),
      signal,
    });
  } catch (error) {
    throw signal?.aborted ? error : new Unreachable();
  }
  if (response.status > 500) throw new Unreachable(response.status === 503 ? "the server is too busy" : undefined);
  if (!response.ok) throw new Error(await response.text());
  return response;
}

/** The lines of a drawing, as they come. */
export async function* draw(panels, values, signal) {
  const reader = (await call("draw", { panels, state: values }, { signal })).body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = ""; ; ) {
    const { value, done } = await reader.read().catch((error) => Promise.reject(signal?.aborted ? error : new Unreachable()));
    if (done) return;
    const lines = value.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop();
    for (const line of lines) yield JSON.parse(line);
  }
}

/** One panel's value, for the state with some changes. */
export async function ask(panel, changes) {
  for await (const line of draw([panel], { ...state, ...changes })) {
    if (line.error) throw new Error(line.error);
    if (line.panel) return line.value;
  }
  throw new Unreachable();
}

export async function upload(file, where = "") {
  if (file.size > site.uploadBytes) throw new Error(`${file.name}: larger than the limit of ${site.uploadBytes / 1e6} MB`);
  return (await call(`upload${where}`, file, { headers: { "SR-Name": encodeURIComponent(file.name) } })).json();
}

/** A note goes by itself, and a failure stays until it is closed, or the visitor presses something else. */
export function tell(text, tone = "note") {
  [...messages.children].filter((old) => old.firstChild.textContent === sentence(text)).forEach((old) => old.remove());
  const message = h("div", { class: tone }, h("p", {}, sentence(text)), button("×", () => message.remove(), { "aria-label": "Close" }));
  messages.append(message);
  while (messages.children.length > 3) messages.firstChild.remove();
  if (tone === "note") setTimeout(() => message.remove(), 7000);
}

export const clearMessages = () => messages.replaceChildren();

/** A listener that tells of its failure, so that no press goes unanswered. Its button looks busy meanwhile. */
export const telling = (action) => async (event = undefined) => {
  const pressed = event?.currentTarget;
  if (pressed) messages.querySelectorAll(".failure").forEach((old) => old.remove());
  pressed?.setAttribute("aria-busy", "true");
  try {
    await action(event);
  } catch (error) {
    tell(error.message, "failure");
  } finally {
    pressed?.removeAttribute("aria-busy");
  }
};
