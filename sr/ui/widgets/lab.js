// The Lab's own small widgets.
// @ts-nocheck
import { button, h, refill } from "./dom.js";
import { flip, isOff } from "./figure.js";
import { onChange, set } from "./state.js";
import { explained } from "./terms.js";

/** On a phone the controls lie in a drawer, under the picture. */
export function drawer(root) {
  const open = (isOpen) => toggle.setAttribute("aria-expanded", isOpen);
  const toggle = button("Settings", () => open(toggle.getAttribute("aria-expanded") !== "true"), { "aria-expanded": "false" });
  root.append(toggle);
  addEventListener("keydown", ({ key }) => key === "Escape" && open(false));
}

export const kernel = (root) => ({ src, side }) => root.replaceChildren(h("img", { src, alt: "" }), h("p", { class: "caption" }, `Blur kernel, ${side}\u00a0×\u00a0${side}\u00a0px`));

export const lead = (root) => ({ text }) => refill(root, h("p", {}, explained(text), " ", button("See how", () => set({ view: "how" }), { class: "link" })));

export const table = (root) => ({ headings, rows, caption }) => {
  const head = h("tr", {}, headings.map((text) => h("th", { scope: "col" }, explained(text))));
  const cell = ({ text, best }) => h("td", {}, best ? h("mark", { title: "The best" }, text) : text);
  const body = rows.map(({ name, cells }) => h("tr", {}, h("th", { scope: "row" }, name), cells.map(cell)));
  refill(root, h("table", {}, head, body), h("p", { class: "caption" }, explained(caption)));
};

/** One switch for each hallucination map, laid out like the maps. */
export function switches(root) {
  const grid = h("div", { class: "grid" });
  const mark = () => [...grid.children].forEach((one) => one.setAttribute("aria-checked", !isOff(one.textContent)));
  root.append(h("header", {}, h("h3", {}, "Maps, as module.map"), button("All on", () => set({ off: "" }), { class: "small" })), grid);
  onChange(mark);
  return ({ modules, maps }) => {
    const names = Array.from({ length: modules * maps }, (_, i) => `${(i % modules) + 1}.${Math.floor(i / modules) + 1}`);
    grid.style.setProperty("--columns", modules);
    refill(grid, names.map((name) => button(name, () => flip(name), { role: "switch" })));
    mark();
  };
}
