// A figure's description, laid out as real text around its pictures.
// @ts-nocheck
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

/** A button that downloads what the server makes of a panel, under the name that the server gives it. */
export function download(label, panel, values, format, what = "") {
  const fetchFile = async () => {
    const response = await call("download", { panel, state: values(), format });
    save(await response.blob(), decodeURIComponent(response.headers.get("SR-Name")));
  };
  return button(label, telling(fetchFile), { class: "small", "aria-label": what && `${label}: download ${what}` });
}

/** `data.opens` names the panel that a click in this one changes, which is then brought into sight. */
export function figure(root, { id, data }) {
  let followers = []; // of the state: the marks on what is picked
  onChange(() => followers.forEach((follow) => follow()));

  function choose(settings) {
    const leavesView = settings.view && settings.view !== state.view;
    set(settings);
    if (leavesView) {
      document.getElementById("sr").scrollIntoView();
      document.querySelector("#sr .main > .tabs [aria-current]").focus({ preventScroll: true });
    } else if (data?.opens) {
      const opened = document.getElementById(`sr-${data.opens}`);
      const { top, bottom } = opened.getBoundingClientRect();
      if (top > innerHeight - 200 || bottom < 200) opened.scrollIntoView({ block: "nearest", behavior: "smooth" });
    }
  }

  return ({ title, parts, caption, hint }, drawn) => {
    followers = [];
    let count = 0;
    const tools = { choose, follow: (follower) => followers.push(follower) };
    const picture = (image) => {
      const asked = { panel: id, state: drawn, image: count++ };
      return pictureOf(image, () => call("values", asked).then((response) => response.arrayBuffer()), tools);
    };
    const PARTS = {
      Gallery: ({ images, columns, key }) => [
        h("div", { class: `gallery of-${Math.min(columns, 6)}`, style: `--columns: ${columns}` }, images.map(picture)),
        keyOf(key),
      ],
      Cards: ({ cards, columns, arrows, key }) => [
        h("ol", { class: arrows ? "flow" : "flow plain", style: `--columns: ${columns}` }, cards.map((card) => cardOf(card, picture, tools))),
        keyOf(key),
      ],
      Plot: plot,
      HeatTable: (table) => heatTableOf(table, tools),
      Table: (table) => tableOf(table, tools),
    };
    const saves = ["png", "pdf"].map((format) => download(`↓ ${format.toUpperCase()}`, id, () => drawn, format, title));
    const body = parts.flatMap((part) => PARTS[part.type](part));
    const words = h("p", { class: "caption" }, explained(`${caption} ${hint}`.trim()));
    refill(root, h("header", {}, h("h3", {}, explained(title)), saves), body, words);
    followers.forEach((follower) => follower());
  };
}

function pictureOf(image, fetchValues, tools) {
  const { label, size, pick, grid, point, arrows, boxes } = image;
  const shape = image.square ? 1 : size[0] / size[1];
  const looks = [size[0] <= 200 && "sharp", image.pale && "pale"].filter(Boolean).join(" ");
  const frame = h(pick || image.switch ? "button" : "div", { class: "frame", style: `--ratio: ${shape}` }, h("img", { src: image.src, alt: "", class: looks }));
  frame.setAttribute("aria-label", image.switch ? `Map ${image.switch}` : label || "What this step makes");
  if (arrows) frame.append(arrowsOf(arrows, size));
  for (const box of boxes) {
    place(frame.appendChild(h("div", { class: "mark outline" })), ...box.map((edge, i) => edge / size[i % 2]));
  }
  if (pick) {
    frame.onclick = () => tools.choose(pick);
    tools.follow(() => frame.setAttribute("aria-pressed", isAt(pick)));
  } else if (image.switch) {
    frame.setAttribute("role", "switch");
    frame.onclick = () => flip(image.switch);
    tools.follow(() => frame.setAttribute("aria-checked", !isOff(image.switch)));
  } else if (grid) makeGrid(frame, grid, tools);
  else if (point) makePoint(frame, image, tools);
  else frame.setAttribute("role", "img");
  if (image.values) readOut(frame, image, fetchValues);
  return h("figure", {}, label && h("figcaption", {}, label), frame, keyOf(image.key));
}

/** A click or the arrow keys move the spot, which is the image's one box. */
function makePoint(frame, { point: [across, down], boxes: [[left, top, width, height]], size }, { choose }) {
  const settings = (x, y) => ({ [across]: Number(clamp(x, 0, 1).toFixed(4)), [down]: Number(clamp(y, 0, 1).toFixed(4)) });
  const centre = () => [state[across] ?? (left + width / 2) / size[0], state[down] ?? (top + height / 2) / size[1]];
  Object.assign(frame, { role: "application", tabIndex: 0, ariaLabel: "The result. The arrow keys move the spot." });
  frame.classList.add("point");
  frame.onclick = (event) => choose(settings(...within(frame, event)));
  frame.onkeydown = (event) => {
    const step = arrow(event);
    if (step) set(settings(...centre().map((at, i) => at + (step[i] * width) / size[i])));
  };
}

function makeGrid(frame, [across, down, count], { choose, follow }) {
  const mark = frame.appendChild(h("div", { class: "mark" }));
  const settings = (x, y) => ({ [across]: clamp(x, 0, count - 1), [down]: clamp(y, 0, count - 1) });
  Object.assign(frame, { role: "application", tabIndex: 0, ariaLabel: `${frame.ariaLabel}. The arrow keys choose a DCT channel.` });
  frame.classList.add("grid");
  frame.onclick = (event) => choose(settings(...within(frame, event).map((f) => Math.floor(f * count))));
  frame.onkeydown = (event) => {
    const step = arrow(event);
    if (step) set(settings(state[across] + step[0], state[down] + step[1]));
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
  const [picture, unit] = [h("img", { src: key.src, alt: "", class: key.pale && "pale" }), h("p", {}, explained(key.unit))];
  if (key.type === "Wheel") return h("div", { class: "key wheel" }, picture, unit);
  const ticks = key.ticks.map(([at, label]) => h("span", { style: `left: ${percent(at)}; translate: ${percent(-at)}` }, label));
  return h("div", { class: "key ramp" }, picture, h("div", {}, ticks), unit);
}

function cardOf({ title, images, note, pick, button: words }, picture, { choose, follow }) {
  const go = pick && button(words, () => choose(pick), { class: "small", "aria-label": `${title}: ${words}` });
  const card = h("li", {}, h("h4", {}, title), h("div", { class: `shots of-${images.length}` }, images.map(picture)), h("p", {}, explained(note)), go);
  if (pick && !pick.view) follow(() => card.classList.toggle("picked", state.module === pick.module));
  return card;
}

function heatTableOf({ cells, rows, columns, corner, digits, bar }, { choose, follow }) {
  const cell = ({ value, name, colour, ink, pick }) => {
    if (value === null) return h("td");
    const text = value.toFixed(digits).replace(/^-(?=[0.]*$)/, "").replace("-", "−").replace(columns.length > 6 ? /0(?=\.\d\d)/ : /^$/, "");
    const reading = `${name}: ${figures(value)} ${bar.unit}`;
    const content = pick ? button(text, () => choose(pick), { "aria-label": `${text} (${reading})` }) : text;
    if (pick) follow(() => content.setAttribute("aria-pressed", isAt(pick)));
    const listeners = { onpointerenter: (event) => showTipAt(event.target, reading), onmouseleave: () => showTip() };
    return h("td", { style: `background: rgb(${colour}); color: ${ink}`, ...listeners }, content);
  };
  const head = h("tr", {}, [corner, ...columns].map((label) => h("th", { scope: "col" }, label)));
  const body = cells.map((row, y) => h("tr", {}, h("th", { scope: "row" }, rows[y]), row.map(cell)));
  return [h("table", { class: "heat" }, head, body), keyOf({ ...bar, pale: false })];
}

function tableOf({ headings, rows }, { choose, follow }) {
  const row = ({ cells: [name, ...rest], depth, pick, is_default }) => {
    const first = button(name, () => choose(pick), { class: "link", style: `margin-left: ${12 * depth}px` });
    const element = h("tr", {}, h("th", { scope: "row" }, first), rest.map((text) => h("td", {}, text)));
    const isPicked = () => isAt(pick) || (is_default && !rows.some((other) => isAt(other.pick)));
    follow(() => element.classList.toggle("picked", isPicked()));
    return element;
  };
  const head = h("tr", {}, headings.map((text) => h("th", { scope: "col" }, text)));
  return h("div", { class: "listing" }, h("table", {}, head, rows.map(row)));
}
