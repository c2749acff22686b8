// What looks current is current: a panel knows the settings that it came from, and is dim whenever they differ.
// @ts-nocheck
import { button, h, sentence } from "./dom.js";
import { draw, Unreachable } from "./server.js";
import { controls, isAt, onChange, state } from "./state.js";

const RETRY = 1500; // milliseconds
const SETTLE = 140; // how long a slider that is held must rest before the server is asked
const panels = [];
const bars = [];
const waiting = [];
let request, timer;
let halt = null; // why nothing is being drawn, though something is out of date

/** `show(value, drawn)` gets the whole state that the value was drawn from. */
export function addPanel(id, element, show) {
  panels.push({ id, element, show, from: null, shown: Promise.resolve() });
}

const isCurrent = (panel) => panel.from && isAt(panel.from);
const inSight = () => panels.filter(({ element }) => !element.parentElement.closest("[hidden], details:not([open])"));
const outOfDate = () => inSight().filter((panel) => !isCurrent(panel) || panel.partial);

function mark(progress = {}) {
  for (const panel of panels) panel.element.classList.toggle("stale", !isCurrent(panel) || !!panel.error);
  const failed = inSight().filter((panel) => isCurrent(panel) && panel.error);
  const errors = [...new Set(failed.map((panel) => panel.error))];
  const isBehind = outOfDate().length > 0;
  const canRetry = failed.some((panel) => panel.retry);
  bars.forEach((show) => show({ busy: isBehind && !halt, halt: isBehind && halt, errors, canRetry, ...progress }));
  if (!isBehind) waiting.splice(0).forEach((resolve) => resolve());
}

/** Resolves once nothing in sight is out of date. */
export const whenDrawn = () => new Promise((resolve) => (outOfDate().length ? waiting.push(resolve) : resolve()));

export function refresh(delay = 0) {
  request?.abort();
  clearTimeout(timer);
  halt = null;
  mark();
  if (outOfDate().length) timer = setTimeout(fetchPanels, delay);
}

async function fetchPanels() {
  const [drawn, { signal }] = [{ ...state }, (request = new AbortController())];
  // The view comes first, and in it what stands first.
  const rank = ({ element }) => (element.closest(".view, .look") ? 1 : element.closest(".cards") ? 2 : 0);
  const wanted = outOfDate().sort((a, b) => rank(a) - rank(b));
  try {
    for await (const line of draw(wanted.map((panel) => panel.id), drawn, signal)) {
      if (signal.aborted) return;
      halt = null;
      if (!line.panel) mark(line);
      else await put(panels.find((panel) => panel.id === line.panel), line, drawn);
    }
    if (!signal.aborted && outOfDate().length) throw new Unreachable();
  } catch (error) {
    if (signal.aborted) return;
    halt = error instanceof Unreachable ? { text: `${sentence(error.message)} Trying again…` } : { text: sentence(error.message), resume: true };
    if (error instanceof Unreachable) timer = setTimeout(fetchPanels, RETRY);
  }
  mark();
}

/** One value at a time, since showing one may take a while. */
function put(panel, { from, value, partial, error, retry }, drawn) {
  return (panel.shown = panel.shown.catch(() => {}).then(async () => {
    if (!error) {
      if (!isCurrent(panel)) panel.from = null;
      if (value) await panel.show(value, drawn);
      panel.element.classList.toggle("empty", !value);
    }
    Object.assign(panel, { from, partial, error, retry });
    mark();
  }));
}

function cancel() {
  request?.abort();
  clearTimeout(timer);
  halt = { text: "Stopped. What is greyed out is outdated.", resume: true };
  mark();
}

function resume() {
  panels.filter((panel) => panel.error).forEach((panel) => (panel.from = null));
  refresh();
}

/** The widget that shows that work is going on, or why it is not. */
export function status(root, { data }) {
  const [bar, text] = [h("progress", { max: 1, "aria-label": "Progress" }), h("span")];
  const [stop, again] = [button("Cancel", cancel), button("Try again", resume)];
  const line = root.appendChild(h("div", {}, bar, text, stop, again));
  bars.push(({ busy, halt, errors, canRetry, done, stage }) => {
    const failed = !busy && !halt && errors.length > 0;
    root.dataset.state = busy ? "busy" : halt ? "halted" : failed ? "failed" : "idle";
    line.className = failed ? "failure" : halt ? "warning" : "";
    text.role = busy ? null : "alert";
    text.textContent = busy ? stage || "Working…" : halt ? halt.text : errors.map(sentence).join(" ");
    if (done) bar.value = done;
    else bar.removeAttribute("value");
    [line.hidden, bar.hidden, stop.hidden, again.hidden] = [!(busy || halt || failed), !busy, !busy || data?.cancel === false, !(halt?.resume || (failed && canRetry))];
  });
}

export function startDrawing() {
  onChange((keys) => keys.some((key) => !controls[key].quiet) && refresh(document.querySelector("#sr .held") ? SETTLE : 0));
  addEventListener("sr-released", () => outOfDate().length && !halt && request?.signal.aborted !== false && refresh());
  refresh();
}
