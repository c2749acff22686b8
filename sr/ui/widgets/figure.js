// A figure's description, laid out as real text around its pictures.
import { arrow, button, clamp, figures, h, percent, place, refill, save, showTip, showTipAt, within } from "./dom.js";
import { plot } from "./plot.js";
import { call, telling } from "./server.js";
import { isAt, onChange, set, state } from "./state.js";
import { explained } from "./terms.js";

export const isOff = (name) => state.off.split(",").includes(name);

export function flip(name) {
  const others = state.off.split(",").filter((other) => other && other !== name);
  set({ off: (isOff(name) ? others : [...others, name]).sort().join(",") });
}

/** A button that downloads what the server draws of a panel. */
export const download = (label, panel, values, name, format) =>
  button(label, telling(async () => save(await (await call("figure", { panel, state: values(), format })).blob(), `${name}.${format}`)), {
    class: "small", "aria-label": `Download ${name} as ${format.toUpperCase()}`,
  });

export function figure(root, { id }) {
  let followers = []; // of the state: the marks on what is picked
  onChange(() => followers.forEach((follow) => follow()));
  return ({ name, title, parts, caption }, drawn) => {
    followers = [];
    let count = 0;
    const follow = (follower) => followers.push(follower);
    const picture = (image) => {
      const asked = { panel: id, state: drawn, image: count++ };
      return pictureOf(image, () => call("values", asked).then((response) => response.arrayBuffer()), follow);
    };
    const PARTS = {
      Gallery: ({ images, columns, key }) => [
        h("div", { class: `gallery of-${Math.min(columns, 5)}`, style: `--columns: ${columns}` }, images.map(picture)),
        keyOf(key),
      ],
      Flow: ({ steps }) => h("ol", { class: "flow", style: `--columns: ${steps.length > 6 ? 5 : steps.length}` }, steps.map((step) => stepOf(step, picture, follow))),
      Plot: plot,
      Heat: (heat) => heatOf(heat, follow),
    };
    const saves = ["png", "pdf"].map((format) => download(`↓ ${format.toUpperCase()}`, id, () => drawn, name, format));
    const body = parts.flatMap((part) => PARTS[part.type](part));
    refill(root, h("header", {}, h("h3", {}, explained(title)), saves), body, h("p", { class: "caption" }, explained(caption)));
    followers.forEach((follower) => follower());
  };
}

function pictureOf(image, fetchValues, follow) {
  const { label, size, pick, grid, arrows } = image;
  const shape = image.square ? 1 : size[0] / size[1];
  const frame = h(pick || image.switch ? "button" : "div", { class: "frame", style: `--ratio: ${shape}` }, h("img", { src: image.src, alt: "", class: size[0] <= 200 && "sharp" }));
  frame.ariaLabel = image.switch ? `Output ${image.switch}` : label || "What this step makes";
  if (arrows) frame.append(arrowsOf(arrows, size));
  if (pick) {
    frame.onclick = () => set(pick);
    follow(() => (frame.ariaPressed = isAt(pick)));
  } else if (image.switch) {
    Object.assign(frame, { role: "switch", onclick: () => flip(image.switch) });
    follow(() => (frame.ariaChecked = !isOff(image.switch)));
  } else if (grid) makeGrid(frame, grid, follow);
  else frame.role = "img";
  if (image.values) readOut(frame, image, fetchValues);
  return h("figure", {}, label && h("figcaption", {}, label), frame, keyOf(image.key));
}

function makeGrid(frame, [across, down, count], follow) {
  const mark = frame.appendChild(h("div", { class: "mark" }));
  const choose = (x, y) => set({ [across]: clamp(x, 0, count - 1), [down]: clamp(y, 0, count - 1) });
  Object.assign(frame, { role: "application", tabIndex: 0, ariaLabel: `${frame.ariaLabel}. The arrow keys choose a channel.` });
  frame.classList.add("grid");
  frame.onclick = (event) => choose(...within(frame, event).map((f) => Math.floor(f * count)));
  frame.onkeydown = (event) => {
    const step = arrow(event);
    if (step) choose(state[across] + step[0], state[down] + step[1]);
  };
  follow(() => place(mark, state[across] / count, state[down] / count, 1 / count, 1 / count));
}

/** The numbers behind a picture are fetched when it is first pointed at. */
function readOut(frame, { values: [height, width, depth = 1], unit, grid }, fetchValues) {
  let values, latest;
  frame.onpointermove = frame.onpointerdown = async (event) => {
    latest = event;
    const numbers = await (values ??= fetchValues().then((bytes) => new Float32Array(bytes), () => (values = null)));
    if (!numbers || latest !== event || frame.closest(".stale")) return;
    const at = within(frame, event);
    const [x, y] = [width, height].map((side, i) => Math.min(side - 1, Math.floor(at[i] * side)));
    const [first, second] = [...numbers.slice((y * width + x) * depth, (y * width + x + 1) * depth)].map(figures);
    const where = grid ? `u ${Math.floor((y / height) * grid[2])}, v ${Math.floor((x / width) * grid[2])}` : `x ${x}, y ${y}`;
    showTip(`${where}: ${second ? `dx ${first}, dy ${second}` : first} ${unit}`, event.clientX, event.clientY);
  };
  frame.onmouseleave = frame.onpointercancel = () => showTip((latest = null));
}

function arrowsOf(arrows, [width, height]) {
  const path = arrows.map(([x, y, dx, dy]) => {
    const barb = (turn) => `M${x + dx} ${y + dy}l${-0.3 * dx + turn * dy} ${-0.3 * dy - turn * dx}`;
    return `M${x} ${y}l${dx} ${dy}${barb(0.18)}${barb(-0.18)}`;
  });
  return h("svg", { viewBox: `-0.5 -0.5 ${width} ${height}`, "aria-hidden": "true" }, h("path", { d: path.join("") }));
}

function keyOf(key) {
  if (!key) return null;
  const [picture, unit] = [h("img", { src: key.src, alt: "" }), h("p", {}, explained(key.unit))];
  if (key.type === "Wheel") return h("div", { class: "key wheel" }, picture, unit);
  const ticks = key.ticks.map(([at, label]) => h("span", { style: `left: ${percent(at)}; translate: ${percent(-at)}` }, label));
  return h("div", { class: "key ramp" }, picture, h("div", {}, ticks), unit);
}

function stepOf({ title, images, note, pick, invitation }, picture, follow) {
  const choose = () => {
    set(pick);
    if (pick.view) document.getElementById("sr").scrollIntoView();
    else step.closest(".panel").nextElementSibling?.scrollIntoView({ block: "nearest", behavior: "smooth" });
  };
  const go = pick && button(invitation, choose, { class: "small", "aria-label": `${title}: ${invitation}` });
  const step = h("li", {}, h("h4", {}, title), h("div", { class: `shots of-${images.length}` }, images.map(picture)), h("p", {}, explained(note)), go);
  if (pick && !pick.view) follow(() => step.classList.toggle("picked", isAt(pick)));
  return step;
}

function heatOf({ cells, rows, columns, corner, digits, bar }, follow) {
  const cell = ([value, colour, ink, pick], y, x) => {
    if (value === null) return h("td");
    const text = value.toFixed(digits).replace(/^-(?=[0.]*$)/, "").replace("-", "−").replace(columns.length > 6 ? /0(?=\.\d\d)/ : /^$/, "");
    const reading = `${corner}: ${rows[y]}, ${columns[x]}: ${figures(value)} ${bar.unit}`;
    const content = pick ? button(text, () => set(pick), { "aria-label": reading }) : text;
    if (pick) follow(() => (content.ariaPressed = isAt(pick)));
    const listeners = { onpointerenter: (event) => showTipAt(event.target, reading), onmouseleave: () => showTip() };
    return h("td", { style: `background: rgb(${colour}); color: ${ink}`, ...listeners }, content);
  };
  const head = h("tr", {}, [corner, ...columns].map((label) => h("th", { scope: "col" }, label)));
  const body = cells.map((row, y) => h("tr", {}, h("th", { scope: "row" }, rows[y]), row.map((one, x) => cell(one, y, x))));
  return [h("table", { class: "heat" }, head, body), keyOf(bar)];
}
