// The Lab's own widgets.
import { skipAhead } from "./common.js";
import { button, chooser, h, refill, same } from "./dom.js";
import { download, flip, isOff } from "./figure.js";
import { ask, tell, telling, upload } from "./server.js";
import { addRule, controls, defaults, isAt, onChange, set, state } from "./state.js";
import { explained } from "./terms.js";

const THUMBNAIL = 400; // pixels: a picture with no longer side is taken as already small

/** Run now, and after every change. */
const follow = (follower) => (onChange(follower), follower());

let uploads = 0;
let guessedSmall = false; // whether “Already small” was ticked for the visitor, and so holds for that picture alone

/** The settings that go with a new picture. */
function arriving(small) {
  const guessed = small ? { small, region: 256 } : guessedSmall ? { small } : {};
  guessedSmall = small;
  return { x: 0.5, y: 0.5, ...guessed };
}

export const study = ([file]) =>
  telling(async () => {
    const turn = ++uploads;
    tell(`Uploading ${file.name}…`);
    const { id, size } = await upload(file);
    await ask("picker", { example: "upload", upload: id }); // fails if it cannot be decoded
    if (turn !== uploads) return;
    const small = Math.max(...size) <= THUMBNAIL || Math.min(...size) < 32;
    set({ example: "upload", upload: id, ...arriving(small) });
    document.querySelectorAll("#sr .messages .note").forEach((note) => note.remove());
    if (small) tell(`${file.name} is small, so it is enlarged as it is. To degrade it, untick “Already small”.`);
  })();

export function sources(root, { data }) {
  const source = (example, src, name) => {
    const element = button(h("img", { src, alt: name }), () => set({ example, ...arriving(example === "upload" && guessedSmall) }), { title: name });
    follow(() => (element.ariaPressed = state.example === example));
    return element;
  };
  const own = source("upload", null, "");
  root.append(...Object.entries(data).map(([name, src]) => source(name, src, `Example: ${name}`)), own, ...chooser("Upload", study, { class: "primary" }));
  own.hidden = true;
  return ({ src, name }) => {
    own.hidden = !src;
    if (src) Object.assign(own.firstChild, { src, alt: (own.title = `Your upload: ${name}`) });
  };
}

/** On a phone the controls lie in a drawer, under the picture. */
export function drawer(root) {
  const toggle = button("Settings", () => (toggle.ariaExpanded = toggle.ariaExpanded !== "true"), { "aria-expanded": "false" });
  root.append(toggle);
  addEventListener("keydown", ({ key }) => key === "Escape" && (toggle.ariaExpanded = "false"));
}

export function presets(root, { data }) {
  for (const [name, settings] of Object.entries(data)) {
    const preset = root.appendChild(button(name, () => set(settings), { class: "small" }));
    follow(() => (preset.ariaPressed = isAt(settings)));
  }
}

export const kernel = (root) => ({ src, side }) => root.replaceChildren(h("img", { src, alt: "" }), h("p", { class: "caption" }, `Blur kernel, ${side}\u00a0×\u00a0${side}\u00a0px`));

export const lead = (root) => ({ text }) => refill(root, h("p", {}, explained(text), " ", button("See how", () => set({ view: "how" }), { class: "link" })));

export const table = (root) => ({ headings, rows, caption }) => {
  const head = h("tr", {}, headings.map((text) => h("th", { scope: "col" }, explained(text))));
  const body = rows.map(([name, ...cells]) => h("tr", {}, h("th", { scope: "row" }, name), cells.map((text) => h("td", {}, text))));
  refill(root, h("table", {}, head, body), h("p", { class: "caption" }, explained(caption)));
};

/** One switch for each hallucination output, laid out like the maps. */
export function switches(root) {
  const grid = h("div", { class: "grid" });
  const mark = () => [...grid.children].forEach((one) => (one.ariaChecked = !isOff(one.textContent)));
  root.append(h("header", {}, h("h3", {}, "Hallucination outputs, as module.map"), button("All on", () => set({ off: "" }), { class: "small" })), grid);
  onChange(mark);
  return ({ modules, maps }) => {
    const names = Array.from({ length: modules * maps }, (_, i) => `${(i % modules) + 1}.${Math.floor(i / modules) + 1}`);
    grid.style.setProperty("--columns", modules);
    refill(grid, names.map((name) => button(name, () => flip(name), { role: "switch" })));
    mark();
  };
}

/** A result that was made elsewhere. It is of one input, so it goes when any of the keys in `data` changes. */
export function rival(root, { data }) {
  const input = () => Object.fromEntries(data.map((key) => [key, state[key]]));
  addRule((changes) => {
    if (!state.rival || !data.some((key) => key in changes && !same(changes[key], state[key]))) return {};
    tell("Your uploaded result was dropped, as the input has changed. Back brings both back.");
    return { rival: "" };
  });
  const take = ([file]) =>
    telling(async () => {
      const before = input();
      const { id } = await upload(file);
      await ask("fits", { ...before, rival: id });
      if (!isAt(before)) throw new Error(`${file.name} was dropped, as the input changed while it was uploaded`);
      set({ rival: id, left: "rival", other: "rival" });
    })();
  const inputs = [["↓ The region's input", false], ["↓ The whole picture's", true]].map(([label, whole]) =>
    download(label, "input", () => ({ ...state, whole }), whole ? "whole-input" : "input", "png"),
  );
  const drop = button("Remove it", () => set({ rival: "" }), { class: "small" });
  const about = "Download the input, enlarge it in any tool, and upload what that makes. It joins the scores, the DCT views and merging.";
  const tools = h("div", { class: "tools" }, inputs, chooser("Upload a result", take, { class: "small" }), drop);
  root.append(h("details", {}, h("summary", {}, "Compare with another tool"), h("p", { class: "caption" }, about), tools));
  follow(() => (drop.hidden = !state.rival));
}

/** All of the Lab as a lesson has it. What the visitor has uploaded stays within reach. */
function settingsOf(key, lessons) {
  const isLabs = (name) => document.querySelector(`#sr .lab [data-key="${name}"]`) && name !== "upload";
  return { ...Object.fromEntries(Object.entries(defaults()).filter(([name]) => isLabs(name))), ...lessons[key].settings, lesson: key };
}

function begin(key, lessons) {
  set(settingsOf(key, lessons));
  document.getElementById("sr").scrollIntoView();
  document.querySelector("#sr-lesson .next").focus({ preventScroll: true });
}

export function lessons(root, { data }) {
  root.append(...Object.entries(data).map(([key, { question }]) => button(question, () => begin(key, data))));
}

/** The lesson in hand. Its answer is of its own settings, so it says when they have changed. */
export function lesson(root, { data }) {
  follow(() => {
    const { question, answer } = data[state.lesson] ?? {};
    root.classList.toggle("empty", !question);
    if (!question) return;
    const keys = Object.keys(data);
    const next = keys[(keys.indexOf(state.lesson) + 1) % keys.length];
    const isAsSet = Object.entries(settingsOf(state.lesson, data)).every(([key, value]) => controls[key].quiet || same(state[key], value));
    const buttons = [
      !isAsSet && button("Back to its settings", () => begin(state.lesson, data), { class: "small" }),
      button("Next lesson", () => begin(next, data), { class: "small next" }),
      button("Close", () => (set({ lesson: "" }), skipAhead()), { class: "small" }),
    ];
    const changed = isAsSet ? "" : " (That is for the lesson's settings, which you have changed.)";
    refill(root, h("h2", {}, question), h("p", {}, explained(answer + changed)), h("div", { class: "tools" }, buttons));
  });
}
