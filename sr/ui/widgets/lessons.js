// The lessons, and the contents of How it works.
import { button, h, refill, same } from "./dom.js";
import { whenDrawn } from "./panels.js";
import { controls, follow, set, state } from "./state.js";
import { explained } from "./terms.js";

/**
 * @typedef {object} Lesson
 * @property {string} question
 * @property {Record<string, unknown>} settings
 * @property {string} answer
 * @property {string} figure The id of the panel that proves it.
 * @property {string[]} free The keys that its answer invites a change of.
 */
/** @typedef {Record<string, Lesson>} Lessons */

// A lesson leaves these alone, so that what the visitor uploaded stays within reach.
const KEPT_KEYS = ["upload", "lesson", "before_lesson"];

/** List the keys of the Lab that a lesson sets, and that closing it gives back. */
function labKeys() {
  const elements = /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("#sr .lab [data-key]"));
  return [...new Set([...elements].map((element) => String(element.dataset.key)))].filter(
    (key) => !KEPT_KEYS.includes(key),
  );
}

const usualSettings = () => Object.fromEntries(labKeys().map((key) => [key, controls[key].default]));

/**
 * @param {string} key
 * @param {Lessons} lessons
 */
function begin(key, lessons) {
  const own = JSON.stringify(Object.fromEntries(labKeys().map((name) => [name, state[name]])));
  const settings = { ...usualSettings(), ...lessons[key].settings };
  set({ ...settings, lesson: key, before_lesson: state.lesson ? state.before_lesson : own });
  /** @type {HTMLElement | null} */ (document.querySelector("#sr-lesson .next"))?.focus({ preventScroll: true });
  document.getElementById("sr")?.scrollIntoView();
  whenDrawn().then(() => state.lesson === key && showFigure(lessons[key]));
}

/** @param {Lesson} lesson */
function showFigure(lesson) {
  document.getElementById(`sr-${lesson.figure}`)?.scrollIntoView({ block: "nearest" });
}

async function close() {
  const key = state.lesson;
  set({ ...usualSettings(), ...JSON.parse(state.before_lesson || "{}"), lesson: "", before_lesson: "" });
  const opener = state.view === "how" ? `#sr-lessons [data-lesson="${key}"]` : "#sr .main > .tabs [aria-current]";
  const element = /** @type {HTMLElement | null} */ (document.querySelector(opener));
  element?.focus();
}

/**
 * The list of questions.
 * @param {HTMLElement} root
 * @param {{data: Lessons}} panel
 */
export function lessons(root, { data }) {
  for (const [key, { question }] of Object.entries(data)) {
    root.append(button(question, () => begin(key, data), { "data-lesson": key }));
  }
}

/**
 * The lesson in hand. Its answer is about its own settings, so it says when they have changed.
 * @param {HTMLElement} root
 * @param {{data: Lessons}} panel
 */
export function lesson(root, { data }) {
  const keys = Object.keys(data);
  follow(() => {
    /** @type {Lesson | undefined} */
    const current = data[state.lesson];
    root.classList.toggle("empty", !current);
    for (const panel of document.querySelectorAll("#sr .proof")) panel.classList.remove("proof");
    if (!current) return;
    document.getElementById(`sr-${current.figure}`)?.classList.add("proof");

    const number = keys.indexOf(state.lesson) + 1;
    const settings = Object.entries({ ...usualSettings(), ...current.settings });
    const isAsSet = settings.every(
      ([key, value]) => controls[key].quiet || current.free.includes(key) || same(state[key], value),
    );
    const buttons = [
      isAsSet
        ? button("Show the figure", () => showFigure(current), { class: "small" })
        : button("Back to its settings", () => begin(state.lesson, data), { class: "small" }),
      button(number < keys.length ? "Next lesson" : "First lesson", () => begin(keys[number % keys.length], data), {
        class: "small next",
      }),
      button("Close", close, { class: "small" }),
    ];
    const where = isAsSet
      ? " The outlined figure shows it."
      : " That is for the lesson's settings, which you have changed.";
    refill(
      root,
      h(
        "header",
        {},
        h("h2", {}, h("span", { class: "caption" }, `${number} of ${keys.length} `), current.question),
        buttons,
      ),
      h("p", {}, explained(current.answer + where)),
    );
  });
}

/**
 * Links to the headings that follow in the same view.
 * @param {HTMLElement} root
 */
export function contents(root) {
  const links = [...(root.parentElement?.querySelectorAll("h2") ?? [])].map((heading) => {
    const go = () => {
      heading.tabIndex = -1;
      heading.focus({ preventScroll: true });
      heading.scrollIntoView();
    };
    return button(heading.textContent, go, { class: "small" });
  });
  root.append(h("nav", { class: "tools", "aria-label": "Contents" }, links));
}
