// What the widgets share: mounting, the picks, the page's address, downloads, and pasting.
window.sr = {
  widgets: {},
  picks: {}, // by tab: {values, send}

  /** Give a gr.HTML to the widget of its kind, which builds itself once and returns how to show a value. */
  mount(kind, name, element, props, trigger, watch) {
    const root = element.firstElementChild;
    const show = sr.widgets[kind](root, { name, props, trigger });
    let last;
    const update = () => {
      const text = JSON.stringify(props.value || null);
      if (text === last && kind !== "picks") return;
      const value = JSON.parse((last = text));
      root.classList.toggle("sr-empty", !value);
      if (value) show(value);
    };
    watch("value", update);
    update();
  },

  /** An element. Strings among the children become text, never markup. */
  h(tag, attributes = {}, ...children) {
    const element = document.createElement(tag);
    for (const [key, value] of Object.entries(attributes)) {
      if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
      else element.setAttribute(key, value);
    }
    element.append(...children);
    return element;
  },

  clamp: (value, low, high) => Math.min(high, Math.max(low, value)),

  /** [dx, dy] for an arrow key, whose scrolling is then prevented. */
  arrow(event) {
    const step = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
    if (step) event.preventDefault();
    return step;
  },

  /** Where a pointer is in an element, in fractions of its size. */
  within(element, event) {
    const box = element.getBoundingClientRect();
    return [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height].map((f) => sr.clamp(f, 0, 1));
  },

  place(element, ...box) {
    ["left", "top", "width", "height"].forEach((key, i) => (element.style[key] = `${100 * box[i]}%`));
  },

  picked: (tab) => sr.picks[tab]?.values ?? {},

  pick(tab, changes) {
    sr.picks[tab].send({ ...sr.picked(tab), ...changes });
  },

  onPick: (listener) => document.addEventListener("sr-picked", listener),

  async download(address, name) {
    const href = URL.createObjectURL(await (await fetch(address)).blob());
    sr.h("a", { href, download: `${name.replace(/[^\p{L}\p{N}.]+/gu, "-")}.png` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  },

  /** Keep whatever differs from the defaults in the address. `values` are the controls' in order, then the picks. */
  writeAddress([controls, picks], values) {
    const now = { ...Object.fromEntries(Object.keys(controls).map((name, i) => [name, values[i]])), ...values.at(-1) };
    const query = new URLSearchParams(location.search);
    for (const [name, usual] of Object.entries({ ...controls, ...picks })) {
      const value = now[name];
      if (value == null || value === "" || JSON.stringify(value) === JSON.stringify(usual)) query.delete(name);
      else query.set(name, typeof value === "string" ? value : JSON.stringify(value));
    }
    history.replaceState(history.state, "", query.size ? `?${query}` : location.pathname);
    // A Space lies in a frame, whose parent takes the address by message.
    if (location.hostname.endsWith(".hf.space")) parent.postMessage({ queryString: `${query}` }, "https://huggingface.co");
  },

  /** Hand files to the upload control of the visible tab. */
  upload(files) {
    const lab = document.getElementById("lab");
    const input = (lab?.offsetParent ? document.getElementById("sources") : document.getElementById("upscale-files"))
      ?.querySelector("input[type=file]");
    if (!input || !files.length) return;
    const chosen = new DataTransfer();
    [...files].slice(0, input.multiple ? undefined : 1).forEach((file) => chosen.items.add(file));
    input.files = chosen.files;
    input.dispatchEvent(new Event("change", { bubbles: true }));
  },
};

document.addEventListener("paste", (event) => sr.upload(event.clipboardData.files));
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  if (event.defaultPrevented) return; // one of Gradio's own drop zones took it
  event.preventDefault();
  sr.upload(event.dataTransfer.files);
});
