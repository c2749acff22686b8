// Two pictures under one dividing line. Zoom, pan and the line stay where they are when the pictures change.
// @ts-nocheck
import { arrow, button, clamp, h, percent, save, within } from "./dom.js";
import { download } from "./figure.js";
import { watchPinch } from "./pinch.js";
import { telling } from "./server.js";
import { onChange, set, state } from "./state.js";
import { explained } from "./terms.js";

const ZOOMS = [0.125, 0.25, 0.5, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32];

/** The Lab's sliders share the state's view, which a link carries. One with `own` keeps its view to itself. */
export function slider(root, { data }) {
  const view = data?.own ? { zoom: 0, centre_x: 0.5, centre_y: 0.5, divider: 0.5 } : state; // a zoom of 0 fits the picture
  const change = (changes) => {
    const rounded = Object.fromEntries(Object.entries(changes).map(([key, value]) => [key, Number(value.toFixed(4))]));
    if (data?.own) layOut(Object.assign(view, rounded));
    else set(rounded);
  };
  let shown, drawn, drag;

  const layers = [0, 1].map(() => h("div", { class: "layer" }));
  const labels = ["left", "right"].map((side) => h("span", { class: `label ${side}` }));
  const stage = h("div", {
    class: "stage", tabindex: 0, role: "slider", "aria-valuemin": 0, "aria-valuemax": 100, "aria-valuenow": 50,
    "aria-label": "Comparison. Arrow keys move the line, plus and minus zoom, shift and arrows pan.",
  }, layers, h("div", { class: "line" }), labels);
  const [level, caption] = [h("span", { class: "level" }), h("p", { class: "caption" })];
  const saves = ["Left", "Right"].map((side, i) => {
    const onclick = telling(async () => save(await (await fetch(shown.sides[i].src)).blob(), shown.sides[i].file_name));
    return button(`↓ ${side}`, onclick, { class: "small", "aria-label": `Download the ${side.toLowerCase()} picture` });
  });
  const onScreen = () => ({ ...drawn, visible_box: box() });
  const papers = data?.paper ? ["png", "pdf"].map((format) => download(`↓ Figure ${format.toUpperCase()}`, data.paper, onScreen, format, "the comparison")) : [];
  const zooms = [button("−", () => zoomBy(-1), { class: "small", "aria-label": "Zoom out" }), level, button("+", () => zoomBy(1), { class: "small", "aria-label": "Zoom in" })];
  root.append(stage, h("div", { class: "tools" }, zooms, h("span", { class: "gap" }), data?.own ? [] : saves, papers), caption);

  const room = () => [stage.clientWidth, stage.clientHeight];
  const fit = () => Math.min(...room().map((side, i) => side / shown.size[i]));
  const extent = (zoom = view.zoom) => shown.size.map((side) => side * Math.max(zoom, fit()));
  const halves = (zoom) => room().map((side, i) => Math.min(0.5, side / extent(zoom)[i] / 2));
  const inside = (point, zoom) => point.map((at, i) => clamp(at, halves(zoom)[i], 1 - halves(zoom)[i]));
  const centre = () => inside([view.centre_x, view.centre_y]);

  /** What is on screen, in the picture's pixels. */
  function box() {
    const [from, to] = [-1, 1].map((sign) => centre().map((at, i) => Math.round((at + sign * halves()[i]) * shown.size[i])));
    return [...from, to[0] - from[0], to[1] - from[1]];
  }

  function layOut() {
    if (!shown || !stage.clientWidth) return;
    const size = extent();
    const [left, top] = room().map((side, i) => Math.round(side / 2 - centre()[i] * size[i]));
    for (const image of stage.querySelectorAll("img")) {
      Object.assign(image.style, { left: `${left}px`, top: `${top}px`, width: `${size[0]}px`, height: `${size[1]}px` });
      // At a small zoom that is not whole, square pixels would be plainly unequal.
      const zoom = (size[0] * devicePixelRatio) / image.naturalWidth;
      image.style.imageRendering = zoom >= 2.5 || Math.abs(zoom - Math.max(1, Math.round(zoom))) < 0.01 ? "pixelated" : "auto";
    }
    stage.style.setProperty("--split", percent(view.divider));
    stage.ariaValueNow = Math.round(100 * view.divider);
    stage.classList.toggle("zoomed", view.zoom > fit());
    level.textContent = `${Math.round((100 * size[0]) / shown.size[0])}%`;
  }

  function pan(pixels) {
    const [centre_x, centre_y] = inside(centre().map((at, i) => at + pixels[i] / extent()[i]));
    change({ centre_x, centre_y });
  }

  /** Go one zoom in or out, and keep the point under the pointer where it is. */
  function zoomBy(steps, event) {
    if (!shown) return;
    const levels = [0, ...ZOOMS.filter((zoom) => zoom > fit())];
    zoomTo(levels[clamp(levels.findLastIndex((level) => level <= view.zoom) + steps, 0, levels.length - 1)], event);
  }

  function zoomTo(zoom, event) {
    const offset = event ? within(stage, event).map((f, i) => (f - 0.5) * room()[i]) : [0, 0];
    const [centre_x, centre_y] = inside(centre().map((at, i) => at + offset[i] / extent()[i] - offset[i] / extent(zoom)[i]), zoom);
    change({ zoom, centre_x, centre_y });
  }

  const isPinching = watchPinch(stage, {
    onStart() {
      if (drag) change({ divider: drag.divider }); // the first finger may have moved it already
      drag = null;
    },
    onPinch(pinch) {
      const zoom = shown && Math.min(ZOOMS.at(-1), Math.max(view.zoom, fit()) * pinch.factor);
      if (shown) zoomTo(zoom > fit() ? zoom : 0, pinch);
    },
  });
  stage.onpointerdown = (event) => {
    if (!event.isPrimary || isPinching()) return;
    const onLine = Math.abs(within(stage, event)[0] - view.divider) * stage.clientWidth < 24;
    drag = shown && { line: onLine || view.zoom <= fit(), at: [event.clientX, event.clientY], divider: view.divider };
    stage.setPointerCapture(event.pointerId);
  };
  stage.onpointermove = (event) => {
    if (!drag || !event.isPrimary) return;
    if (drag.line) change({ divider: within(stage, event)[0] });
    else pan([drag.at[0] - event.clientX, drag.at[1] - event.clientY]);
    drag.at = [event.clientX, event.clientY];
  };
  stage.onpointerup = stage.onpointercancel = () => (drag = null);
  stage.ondblclick = (event) => zoomBy(event.shiftKey ? -1 : 1, event);
  // A plain wheel scrolls the page, until the slider has been clicked. A pinch comes as a wheel with the control key.
  let wheeled = 0;
  stage.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && document.activeElement !== stage) return;
    event.preventDefault();
    if (event.timeStamp - wheeled < 120) return;
    wheeled = event.timeStamp;
    zoomBy(-Math.sign(event.deltaY), event);
  }, { passive: false });
  stage.onkeydown = (event) => {
    const [step, zoom] = [arrow(event), { "+": 1, "=": 1, "-": -1 }[event.key]];
    if (step && shown && (event.shiftKey || step[1])) pan(step.map((d) => 40 * d));
    else if (step) change({ divider: clamp(view.divider + 0.05 * step[0], 0, 1) });
    else if (zoom) zoomBy(zoom);
  };
  new ResizeObserver(layOut).observe(stage);
  onChange(layOut);

  return async (value, from) => {
    const images = value.sides.map(({ src, label }) => h("img", { src, alt: label, draggable: "false" }));
    await Promise.allSettled(images.map((image) => image.decode())); // so that both change at once, with no flash
    [shown, drawn] = [value, from];
    root.style.setProperty("--ratio", clamp(value.size[0] / value.size[1], 0.6, 2.5));
    images.forEach((image, i) => {
      layers[i].replaceChildren(image);
      labels[i].textContent = image.alt.replace(" dB", "\u00a0dB");
    });
    caption.replaceChildren(...explained(value.caption));
    layOut();
  };
}
