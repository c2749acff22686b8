// Two pictures under one dividing line. Zoom, pan and the line stay where they are when the pictures change.
sr.widgets.slider = (root) => {
  const ZOOMS = [0.125, 0.25, 0.5, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32];
  const { h, clamp } = sr;
  const view = { zoom: null, centre: [0.5, 0.5], split: 0.5 }; // a zoom of null fits the picture
  let shown, latest, drag;

  const layers = [0, 1].map(() => h("div", { class: "layer" }));
  const labels = ["left", "right"].map((side) => h("span", { class: `label ${side}` }));
  const line = h("div", { class: "line" });
  const stage = h("div", {
    class: "stage", tabindex: 0, role: "slider", "aria-valuemin": 0, "aria-valuemax": 100,
    "aria-label": "Comparison. Arrow keys move the line, plus and minus zoom, shift and arrows pan.",
  }, ...layers, line, ...labels);
  const [level, caption, message] = [h("span", { class: "level" }), h("p", { class: "caption" }), h("p", { class: "message" })];
  const saves = ["Left", "Right"].map((side, i) => {
    const onclick = () => sr.download(shown.sides[i].src, shown.sides[i].label.split(":")[0]);
    return h("button", { "aria-label": `Download the ${side.toLowerCase()} picture`, onclick }, `↓ ${side}`);
  });
  const tools = h("div", { class: "tools" },
    h("button", { "aria-label": "Zoom out", onclick: () => zoomBy(-1) }, "−"), level,
    h("button", { "aria-label": "Zoom in", onclick: () => zoomBy(1) }, "+"), h("span", { class: "gap" }), ...saves);
  root.append(message, stage, tools, caption);

  const room = () => [stage.clientWidth, stage.clientHeight];
  // Whole zooms only, from 1 up: at any other, some pixels would be drawn larger than their neighbours.
  const fit = () => {
    const most = Math.min(...room().map((side, i) => side / shown.size[i]));
    return most < 1 ? most : Math.floor(most);
  };
  const extent = () => shown.size.map((side) => side * Math.max(view.zoom ?? 0, fit()));

  function layOut() {
    if (!shown || !stage.clientWidth) return;
    const size = extent();
    const half = room().map((side, i) => Math.min(0.5, side / size[i] / 2));
    view.centre = view.centre.map((at, i) => clamp(at, half[i], 1 - half[i]));
    const [left, top] = room().map((side, i) => Math.round(side / 2 - view.centre[i] * size[i]));
    for (const image of stage.querySelectorAll("img")) {
      Object.assign(image.style, { left: `${left}px`, top: `${top}px`, width: `${size[0]}px`, height: `${size[1]}px` });
      image.style.imageRendering = size[0] >= image.naturalWidth ? "pixelated" : "auto";
    }
    stage.style.setProperty("--split", `${100 * view.split}%`);
    stage.ariaValueNow = Math.round(100 * view.split);
    stage.classList.toggle("zoomed", view.zoom !== null);
    level.textContent = `${Math.round((100 * size[0]) / shown.size[0])}%`;
  }

  function pan(pixels) {
    const size = extent();
    view.centre = view.centre.map((at, i) => at + pixels[i] / size[i]);
  }

  /** Go one zoom in or out, and keep the point under the pointer where it is. */
  function zoomBy(steps, event) {
    const levels = [null, ...ZOOMS.filter((zoom) => zoom > fit())];
    const offset = event ? sr.within(stage, event).map((f, i) => (f - 0.5) * room()[i]) : [0, 0];
    pan(offset);
    view.zoom = levels[clamp(Math.max(0, levels.indexOf(view.zoom)) + steps, 0, levels.length - 1)];
    pan(offset.map((d) => -d));
    layOut();
  }

  stage.onpointerdown = (event) => {
    const onLine = Math.abs(sr.within(stage, event)[0] - view.split) * stage.clientWidth < 20;
    drag = { line: onLine || view.zoom === null, at: [event.clientX, event.clientY] };
    stage.setPointerCapture(event.pointerId);
  };
  stage.onpointermove = (event) => {
    if (!drag) return;
    if (drag.line) view.split = sr.within(stage, event)[0];
    else pan([drag.at[0] - event.clientX, drag.at[1] - event.clientY]);
    drag.at = [event.clientX, event.clientY];
    layOut();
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
    const step = sr.arrow(event);
    if (step && (event.shiftKey || step[1])) pan(step.map((d) => 40 * d));
    else if (step) view.split = clamp(view.split + 0.05 * step[0], 0, 1);
    zoomBy({ "+": 1, "=": 1, "-": -1 }[event.key] ?? 0);
  };
  new ResizeObserver(layOut).observe(stage);

  return async (value) => {
    latest = value;
    message.textContent = value.message ?? "";
    root.classList.toggle("wordy", !value.sides);
    if (!value.sides) return;
    const images = value.sides.map(({ src, label }) => h("img", { src, alt: label, draggable: false }));
    await Promise.allSettled(images.map((image) => image.decode())); // so that both change at once, with no flash
    if (latest !== value) return;
    shown = value;
    images.forEach((image, i) => {
      layers[i].replaceChildren(image);
      labels[i].textContent = image.alt;
      saves[i].hidden = !value.downloads;
    });
    caption.textContent = value.caption;
    layOut();
  };
};
