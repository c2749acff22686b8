// The controls. Each sets its key of the state, and shows whatever that key holds.
// @ts-nocheck
import { button, h } from "./dom.js";
import { follow, holds, isAt, onChange, set, state } from "./state.js";
import { explained } from "./terms.js";
import { fromTyping } from "./values.js";

export function control(spec) {
  const choose = (value) => set({ [spec.key]: value });
  const { element, show } = KINDS[spec.kind](spec, choose);
  element.classList.add(`control`, spec.kind);
  element.dataset.key = spec.key;
  const update = () => {
    const enabled = holds(spec.when);
    element.classList.toggle("disabled", !enabled);
    element.ariaDisabled = enabled ? null : "true";
    element.querySelectorAll("input, select").forEach((input) => (input.disabled = !enabled));
    show(state[spec.key]);
  };
  onChange(update);
  update();
  return element;
}

const caption = ({ label }) => h("span", { class: "caption" }, explained(label));

/** A box whose text counts when the visitor has finished it: the 8 of 85 is nobody's setting. */
function box(spec, choose, attributes = {}) {
  let shown;
  const complain = (text) => {
    problem.textContent = text;
    input.setAttribute("aria-invalid", Boolean(text));
  };
  const show = (value, always) => {
    if (!always && value === shown) return;
    input.value = value ?? "";
    shown = value;
    complain("");
  };
  const onchange = () => {
    try {
      choose(fromTyping(spec, input.value.trim()));
      show(state[spec.key], true);
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      if (spec.span) show(state[spec.key], true); // a number goes back to the one in use, and a text stays to be mended
      complain(error.message);
    }
  };
  const inputmode = spec.span && "decimal";
  const input = h("input", { type: "text", inputmode, placeholder: spec.hint, "aria-label": spec.label, onchange, ...attributes });
  const problem = h("p", { class: "problem", role: "alert" });
  return { input, problem, show };
}

const labelled = (spec, { input, problem, show }) => ({ element: h("div", {}, caption(spec), input, problem), show });

/** A button that sets some keys, and looks pressed while they have those values. */
export function setter({ label, sets, when }) {
  const element = button(label, () => set(sets), { class: "small setter" });
  follow(() => {
    element.setAttribute("aria-pressed", isAt(sets));
    element.hidden = !holds(when);
  });
  return element;
}

const KINDS = {
  slider(spec, choose) {
    const [min, max, step] = spec.span;
    const typed = box(spec, choose, { "aria-label": `${spec.label}, as a number` });
    let before;
    const release = () => {
      range.classList.remove("held");
      dispatchEvent(new Event("sr-released"));
    };
    const range = h("input", {
      type: "range", min, max, step, "aria-label": spec.label,
      oninput: () => choose(Number(range.value)),
      onpointerdown() {
        before = state[spec.key];
        range.classList.add("held");
      },
      onpointerup: release,
      onpointercancel() { // the finger went on to scroll the page, and never meant this slider
        choose(before);
        release();
      },
    });
    const show = (value) => {
      typed.show(value);
      range.value = value;
    };
    return { element: h("div", {}, caption(spec), typed.input, range, typed.problem), show };
  },

  number: (spec, choose) => labelled(spec, box(spec, choose)),

  text: (spec, choose) => labelled(spec, box(spec, choose)),

  menu(spec, choose) {
    const items = spec.options.map((option) => h("option", { value: option.value }, option.label));
    const groups = [...new Set(spec.options.map((option) => option.group))].map((label) => {
      const own = items.filter((_, i) => spec.options[i].group === label);
      return label ? h("optgroup", { label }, own) : own;
    });
    const onchange = () => choose(spec.options.find((option) => `${option.value}` === input.value).value);
    const input = h("select", { "aria-label": spec.label, onchange }, groups.flat());
    const show = (value) => {
      items.forEach((item, i) => (item.disabled = !holds(spec.options[i].when)));
      input.value = value;
    };
    return labelled(spec, { input, show });
  },

  check(spec, choose) {
    const input = h("input", { type: "checkbox", onchange: () => choose(input.checked) });
    return { element: h("label", {}, input, spec.label), show: (value) => (input.checked = value) };
  },

  checks(spec, choose) {
    const onchange = () => choose(inputs.filter((input) => input.checked).map((input) => input.value));
    const inputs = spec.options.map(({ value }) => h("input", { type: "checkbox", value, onchange }));
    const labels = spec.options.map(({ label }, i) => h("label", {}, inputs[i], label));
    const show = (values) => inputs.forEach((input) => (input.checked = values.includes(input.value)));
    return { element: h("div", { role: "group", "aria-label": spec.label }, caption(spec), labels), show };
  },

  tabs(spec, choose) {
    const tabs = spec.options.map(({ value, label }) => button(label, () => choose(value)));
    const show = (value) => tabs.forEach((tab, i) => (tab.ariaCurrent = spec.options[i].value === value ? "page" : null));
    return { element: h("nav", { "aria-label": spec.label }, tabs), show };
  },
};
