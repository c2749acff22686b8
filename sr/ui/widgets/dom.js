// Small tools for building the page.
// @ts-nocheck

/**
 * An element. Strings among the children become text, never markup. False and null leave a thing out.
 * @returns {any}
 */
export function h(tag, attributes = {}, ...children) {
  const isDrawing = ["svg", "path", "circle", "line", "polyline"].includes(tag);
  const element = isDrawing ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(key, value === true ? "" : value);
  }
  element.append(...children.flat().filter((child) => child !== false && child != null));
  return element;
}

export const button = (label, onclick, attributes = {}) => h("button", { type: "button", onclick, ...attributes }, label);

export const clamp = (value, low, high) => Math.min(high, Math.max(low, value));

export const same = (a, b) => JSON.stringify(a) === JSON.stringify(b);

export const percent = (fraction) => `${100 * fraction}%`;

/** Three significant digits, and a real minus sign. */
export const figures = (value) => `${Number(value.toPrecision(3))}`.replace("-", "−");

export const sentence = (text) => (/[.?]$/.test(text) ? text : `${text}.`).replace(/^[a-z]+ /, (word) => word[0].toUpperCase() + word.slice(1));

/** [dx, dy] for an arrow key, whose scrolling is then prevented. */
export function arrow(event) {
  const step = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
  if (step) event.preventDefault();
  return step;
}

/** Where a pointer is in an element, in fractions of its size. */
export function within(element, event) {
  const box = element.getBoundingClientRect();
  return [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height].map((f) => clamp(f, 0, 1));
}

export function place(element, ...box) {
  ["left", "top", "width", "height"].forEach((key, i) => (element.style[key] = percent(box[i])));
}

/** Replace an element's children, and give the focus to whichever new one stands where the focused one stood. */
export function refill(element, ...children) {
  const stops = () => [...element.querySelectorAll("button, [tabindex]")];
  const focused = stops().indexOf(document.activeElement);
  element.replaceChildren(...children.flat().filter(Boolean));
  stops()[focused]?.focus({ preventScroll: true });
}

export function save(blob, name) {
  const href = URL.createObjectURL(blob);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

/** A button that asks for files. */
export function chooser(label, take, attributes = {}) {
  const onchange = () => {
    take([...input.files]);
    input.value = "";
  };
  const input = h("input", { type: "file", hidden: true, multiple: attributes.multiple, onchange });
  return [button(label, () => input.click(), { class: attributes.class }), input];
}

let tip;

/** Show a line above a point of the window, or with no text hide it. */
export function showTip(text, x, y) {
  tip ??= document.getElementById("sr").appendChild(h("div", { id: "sr-tip", role: "tooltip" }));
  tip.hidden = !text;
  if (!text) return;
  tip.textContent = text;
  const { width, height } = tip.getBoundingClientRect();
  tip.style.left = `${clamp(x - width / 2, 4, innerWidth - width - 4)}px`;
  tip.style.top = `${y - height - 12 < 0 ? y + 28 : y - height - 12}px`;
}

export function showTipAt(element, text) {
  const box = element.getBoundingClientRect();
  showTip(text, box.left + box.width / 2, box.top + 6);
}
