// A whole picture, on which a square is moved by a drag, a click or the arrow keys.
import { arrow, clamp, h, place, within } from "./dom.js";
import { onChange, set, state } from "./state.js";

/**
 * @typedef {object} PickerValue
 * @property {string} src
 * @property {string} name
 * @property {[number, number]} size Of the picture.
 * @property {number} side Of the square.
 */

/**
 * @param {HTMLElement} root
 * @param {{data: [string, string]}} panel Its data are the keys that hold the square's centre, as fractions.
 */
export function picker(root, { data: keys }) {
  const image = h("img", { alt: "", draggable: "false" });
  const square = h("div", { class: "mark" });
  const caption = h("p", { class: "caption" });
  const label = "The marked area: move it with the arrow keys";
  const frame = h("div", { class: "frame", tabindex: 0, role: "application", "aria-label": label }, image, square);
  root.append(h("div", { class: "well" }, frame), caption);

  let shares = [1, 1]; // the square's width and height, as fractions of the picture's
  /** @type {{grip: number[], centre: number[]} | null} Where in the square the pointer took hold, and where that is now. */
  let drag = null;

  /** @param {number[]} point */
  const inside = (point) => point.map((at, axis) => clamp(at, shares[axis] / 2, 1 - shares[axis] / 2));
  const centre = () => inside(drag ? drag.centre : keys.map((key) => state[key]));
  const draw = () => place(square, ...centre().map((at, axis) => at - shares[axis] / 2), ...shares);

  /** @param {number[]} point */
  function moveTo(point) {
    const values = inside(point).map((at) => Number(at.toFixed(4)));
    set({ [keys[0]]: values[0], [keys[1]]: values[1] });
    draw();
  }

  /** @param {PointerEvent} event */
  function follow(event) {
    if (!drag) return;
    const { grip } = drag;
    drag.centre = within(frame, event).map((at, axis) => at - grip[axis]);
    draw();
  }

  frame.addEventListener("pointerdown", (/** @type {PointerEvent} */ event) => {
    if (event.button !== 0) return;
    const offset = within(frame, event).map((at, axis) => at - centre()[axis]);
    const isOnSquare = offset.every((distance, axis) => Math.abs(distance) <= shares[axis] / 2);
    drag = { grip: isOnSquare ? offset : [0, 0], centre: centre() };
    frame.setPointerCapture(event.pointerId);
    follow(event);
  });
  frame.addEventListener("pointermove", follow);
  frame.addEventListener("pointerup", (/** @type {PointerEvent} */ event) => {
    if (!drag) return;
    const start = inside(keys.map((key) => state[key]));
    const hasMoved = drag.centre.some((at, axis) => Math.abs(at - start[axis]) > 0.01);
    const target = hasMoved ? drag.centre : within(frame, event); // a click puts the centre under the pointer
    drag = null;
    moveTo(target);
  });
  frame.addEventListener("pointercancel", () => {
    drag = null;
    draw();
  });
  frame.addEventListener("keydown", (/** @type {KeyboardEvent} */ event) => {
    const step = arrow(event);
    if (step) moveTo(centre().map((at, axis) => at + (step[axis] * shares[axis]) / 4));
  });
  onChange(draw);

  return (/** @type {PickerValue} */ { src, name, size, side }) => {
    shares = size.map((length) => Math.min(1, side / length));
    image.src = src;
    frame.style.setProperty("--ratio", size[0] / size[1]);
    const canMove = shares[0] * shares[1] < 1;
    frame.classList.toggle("movable", canMove);
    caption.textContent = `${name}, ${size.join(" × ")}${canMove ? ". Drag the box to move it." : ""}`;
    draw();
  };
}
