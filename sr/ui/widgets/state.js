// The page's one state. The controls, the address and the drawing all follow from it, and only `set` changes it.
// @ts-nocheck
import { same } from "./dom.js";
import { fromLink, isValid, toLink } from "./values.js";

/** @type {Record<string, any>} */
export const state = {};
/** @type {Record<string, any>} By key, as the server describes them. */
export const controls = {};
/** @type {Record<string, any>} */
export const site = {};

const FROM_THE_SERVER = ["files", "result", "all_done"]; // which Back cannot undo
const GESTURE = 800; // milliseconds: changes of one control this close together are one step for Back
const listeners = [];
const rules = [];
let last = { keys: "", at: 0 };
let writing;

export const onChange = (listener) => listeners.push(listener);

/** Run now, and after every change. */
export function follow(listener) {
  onChange(listener);
  listener();
}

/** A rule is given the state and what is about to change, and returns what must change with that. */
export const addRule = (rule) => rules.push(rule);

export const isAt = (settings) => Object.entries(settings).every(([key, value]) => same(state[key], value));

/** Whether a condition of the layout holds. A key with an @ asks whether the Upscale tab's model has that mode. */
export function holds(condition) {
  return Object.entries(condition).every(([key, wanted]) => {
    const value = key[0] === "@" ? site.modes[state.upscale_model].includes(key.slice(1)) : state[key];
    return wanted?.not === undefined ? same(value, wanted) : !same(value, wanted.not);
  });
}

export function set(changes, { step = true } = {}) {
  const before = { ...state };
  for (const rule of rules) changes = { ...rule(changes), ...changes };
  Object.assign(state, changes);
  for (const key of Object.keys(changes).filter((key) => !same(state[key], before[key]))) {
    for (const rule of controls[key].rules) if (holds(rule.when)) Object.assign(state, rule.sets, changes);
  }
  dropImpossible();
  const keys = Object.keys(state).filter((key) => !same(state[key], before[key]));
  if (!keys.length) return;
  const isStep = step && keys.some((key) => !controls[key].quiet);
  const continues = `${keys}` === last.keys && performance.now() - last.at < GESTURE && typeof state[keys[0]] === "number";
  if (isStep && !continues) {
    write("replaceState", before);
    write("pushState");
  } else {
    clearTimeout(writing); // browsers limit how often the address may change
    writing = setTimeout(() => write("replaceState"), 150);
  }
  if (isStep) last = { keys: `${keys}`, at: performance.now() };
  listeners.forEach((listener) => listener(keys));
}

/** A choice that has lost its meaning, such as the truth of a picture that has none, goes back to the usual one. */
function dropImpossible() {
  const impossible = Object.values(controls).filter(({ key, options }) => {
    const chosen = options.find((option) => option.value === state[key]);
    return chosen && !holds(chosen.when);
  });
  for (const { key, default: usual } of impossible) state[key] = usual;
  return impossible.map(({ key }) => key);
}

const defaults = () => Object.fromEntries(Object.values(controls).map((control) => [control.key, control.default]));

/** Our own keys that differ from the usual, and nothing else: a Space's address may hold a token. */
export function query(values = state) {
  const found = new URLSearchParams();
  for (const { key, link, default: usual, private: hidden } of Object.values(controls)) {
    if (!hidden && !same(values[key], usual)) found.set(link, toLink(values[key]));
  }
  return found;
}

function write(how, values = state) {
  clearTimeout(writing);
  const ours = new Set(Object.values(controls).map((control) => control.link));
  const others = [...new URLSearchParams(location.search)].filter(([name]) => !ours.has(name));
  const whole = `${new URLSearchParams([...others, ...query(values)])}`;
  try {
    history[how]({ sr: values }, "", whole ? `?${whole}` : location.pathname);
  } catch {
    // Safari refuses after a hundred changes in a few seconds. The next one catches up.
  }
  if (parent !== window) parent.postMessage({ queryString: `${query(values)}` }, "https://huggingface.co");
}

/** Start from where a reload left off, or else from the link. Returns which of the link's values could not be used. */
export function open() {
  const refused = [];
  Object.assign(state, defaults());
  const saved = history.state?.sr;
  const linked = new URLSearchParams(location.search);
  for (const control of Object.values(controls)) {
    const { key, link } = control;
    if (saved) {
      if (key in saved && (control.private || isValid(control, saved[key]))) state[key] = saved[key];
    } else if (linked.has(link) && !control.private) {
      try {
        state[key] = fromLink(control, linked.get(link));
      } catch {
        refused.push(link);
      }
    }
  }
  const lost = dropImpossible().some((key) => ["upload", "uploaded"].includes(linked.get(controls[key].link)));
  for (const rule of saved ? [] : Object.values(controls).flatMap((control) => control.rules)) {
    if (rule.on_open && holds(rule.when)) Object.assign(state, rule.sets);
  }
  write("replaceState");
  addEventListener("pagehide", () => write("replaceState"));
  addEventListener("popstate", (event) => {
    if (!event.state?.sr) return;
    clearTimeout(writing);
    last = { keys: "", at: 0 };
    const keys = Object.keys(state).filter((key) => !FROM_THE_SERVER.includes(key) && !same(state[key], event.state.sr[key]));
    keys.forEach((key) => (state[key] = event.state.sr[key]));
    write("replaceState");
    listeners.forEach((listener) => listener(keys));
  });
  return { refused, lost };
}
