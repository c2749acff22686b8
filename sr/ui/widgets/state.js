// The page's one state. The controls, the address and the drawing all follow from it, and only `set` changes it.
import { same } from "./dom.js";

export const state = {};
export const controls = {}; // by key, as the server describes them
export const site = {};

const FROM_THE_SERVER = ["files", "result"]; // which Back cannot undo
const GESTURE = 800; // milliseconds: changes of one control this close together are one step for Back
const listeners = [];
const rules = [];
let last = { keys: "", at: 0 };
let writing;

export const onChange = (listener) => listeners.push(listener);

/** A rule is given the state and what is about to change, and returns what must change with that. */
export const addRule = (rule) => rules.push(rule);

export const isAt = (settings) => Object.entries(settings).every(([key, value]) => same(state[key], value));

/** Whether a condition of the layout holds. A key with an @ asks what the tab's model can do. */
export function holds(condition) {
  const model = site.models[(state.tab === "lab" ? state.model : state.up_model).split(" + ")[0]];
  return Object.entries(condition).every(([key, wanted]) => {
    const value = key[0] === "@" ? (model[key.slice(1)] ?? model.efforts.includes(key.slice(1))) : state[key];
    return wanted?.not === undefined ? same(value, wanted) : !same(value, wanted.not);
  });
}

export function set(changes, { step = true } = {}) {
  const before = { ...state };
  for (const rule of rules) changes = { ...rule(changes), ...changes };
  Object.assign(state, changes);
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
  for (const { key, options, default: usual } of Object.values(controls)) {
    const chosen = options.find((option) => option.value === state[key]);
    if (chosen && !holds(chosen.when)) state[key] = usual;
  }
}

export const defaults = () => Object.fromEntries(Object.values(controls).map((control) => [control.key, control.default]));

/** Our own keys that differ from the usual, and nothing else: a Space's address may hold a token. */
export function query(values = state) {
  const found = new URLSearchParams();
  for (const { key, default: usual, private: hidden, options } of Object.values(controls)) {
    const needs = Object.keys(options.find((option) => option.value === values[key])?.when ?? {});
    if (hidden || needs.some((other) => controls[other].private) || same(values[key], usual)) continue;
    found.set(key, typeof values[key] === "string" ? values[key] : JSON.stringify(values[key]));
  }
  return found;
}

function write(how, values = state) {
  clearTimeout(writing);
  const others = [...new URLSearchParams(location.search)].filter(([key]) => !Object.hasOwn(controls, key));
  const whole = `${new URLSearchParams([...others, ...query(values)])}`;
  try {
    history[how]({ sr: values }, "", whole ? `?${whole}` : location.pathname);
  } catch {
    // Safari refuses after a hundred changes in a few seconds. The next one catches up.
  }
  if (parent !== window) parent.postMessage({ queryString: `${query(values)}` }, "https://huggingface.co");
}

function parsed(text, { default: usual, span, options }) {
  const value = typeof usual === "string" ? text : JSON.parse(text);
  const isChoice = (item) => options.some((option) => option.value === item);
  const fits = span
    ? typeof value === "number" && value >= span[0] && value <= span[1] && (span[2] !== 1 || Number.isInteger(value))
    : Array.isArray(usual)
      ? Array.isArray(value) && value.every(isChoice)
      : typeof value === typeof usual && (!options.length || isChoice(value));
  if (!fits) throw new RangeError(text);
  return value;
}

/** Start from where a reload left off, or else from the link. Returns the keys of the link that were not valid. */
export function open() {
  const refused = [];
  Object.assign(state, defaults());
  const saved = history.state?.sr;
  const linked = saved ? query({ ...state, ...saved }) : new URLSearchParams(location.search);
  for (const [key, text] of linked) {
    if (!Object.hasOwn(controls, key) || controls[key].private) continue;
    try {
      state[key] = parsed(text, controls[key]);
    } catch {
      refused.push(key);
    }
  }
  for (const [key, value] of Object.entries(saved ?? {})) if (controls[key] && !linked.has(key)) state[key] = value;
  dropImpossible();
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
  return refused;
}
