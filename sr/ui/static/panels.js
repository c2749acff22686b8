// The simple widgets. Each builds its elements once, so that focus survives a new value.
Object.assign(sr.widgets, {
  /** Unseen. Its value holds a tab's picks, which the other widgets change through sr.pick. */
  picks(root, { name, props, trigger }) {
    const picks = (sr.picks[name.split("-")[0]] = {});
    const show = (values) => {
      picks.values = values;
      document.dispatchEvent(new Event("sr-picked"));
    };
    picks.send = (values) => {
      show((props.value = values));
      trigger("input");
    };
    return show;
  },

  notes: (root) => ({ lines, tone }) => {
    root.className = tone;
    root.setAttribute("role", "status");
    root.replaceChildren(...lines.map((line) => sr.h("p", {}, line)));
  },

  table: (root) => ({ headings, rows, caption }) => {
    const head = sr.h("tr", {}, ...headings.map((text) => sr.h(text ? "th" : "td", {}, text)));
    const body = rows.map(([name, ...cells]) =>
      sr.h("tr", {}, sr.h("th", { scope: "row" }, name), ...cells.map((text) => sr.h("td", {}, text))),
    );
    root.replaceChildren(sr.h("table", {}, head, ...body), sr.h("p", { class: "caption" }, caption));
  },

  kernel: (root) => ({ src, side }) =>
    root.replaceChildren(sr.h("img", { src, alt: "" }), sr.h("p", { class: "caption" }, `Blur kernel,\n${side} × ${side} px`)),

  progress(root, { trigger }) {
    const bar = sr.h("progress", { max: 1, "aria-label": "Progress" });
    const text = sr.h("span");
    root.append(bar, text, sr.h("button", { onclick: () => trigger("stop") }, "Cancel"));
    return ({ done, stage }) => {
      bar.value = done;
      text.textContent = stage;
    };
  },

  examples(root) {
    const mark = () => {
      for (const button of root.children) button.ariaPressed = button.title === sr.picked("lab").example;
    };
    sr.onPick(mark);
    return (thumbnails) => {
      const buttons = Object.entries(thumbnails).map(([example, src]) => {
        const onclick = () => sr.pick("lab", { example, x: 0.5, y: 0.5 });
        return sr.h("button", { title: example, onclick }, sr.h("img", { src, alt: `Example: ${example}` }));
      });
      root.replaceChildren(...buttons);
      mark();
    };
  },

  /** The whole picture, on which a click or the arrow keys move the region. */
  picker(root, { name }) {
    const [image, region, caption] = [sr.h("img", { alt: "" }), sr.h("div", { class: "mark" }), sr.h("p", { class: "caption" })];
    const tab = name.split("-")[0];
    let box;
    const move = (...point) => {
      const [x, y] = point.map((f) => Number(sr.clamp(f, 0, 1).toFixed(4)));
      sr.pick(tab, { x, y });
    };
    const frame = sr.h("div", {
      class: "frame", tabindex: 0, role: "application", "aria-label": "The region: move it with the arrow keys",
      onclick: (event) => move(...sr.within(frame, event)),
      onkeydown(event) {
        const step = sr.arrow(event);
        if (step) move(...step.map((d, i) => box[i] + box[i + 2] * (0.5 + d / 4)));
      },
    }, image, region);
    root.append(sr.h("div", { class: "well" }, frame), caption);
    return ({ src, name, size, box: pixels }) => {
      box = pixels.map((edge, i) => edge / size[i % 2]);
      image.src = src;
      frame.style.setProperty("--ratio", size[0] / size[1]);
      sr.place(region, ...box);
      const hint = box[2] * box[3] < 1 ? " · Click to move the region" : tab === "lab" ? " · Drop or paste your own" : "";
      caption.replaceChildren(sr.h("span", {}, name), ` · ${size.join(" × ")}${hint}`);
    };
  },

  /** A drawn figure. If it has a grid, a click or the arrow keys pick a cell. */
  figure(root) {
    const [image, mark] = [sr.h("img"), sr.h("div", { class: "mark" })];
    let shown;
    const axes = () => [shown.grid.across, shown.grid.down];
    const cell = () => axes().map(([name, count]) => Math.min(sr.picked("lab")[name], count - 1));
    const choose = (at) => sr.pick("lab", Object.fromEntries(axes().map(([name, n], i) => [name, sr.clamp(at[i], 0, n - 1)])));
    const grid = sr.h("div", {
      class: "grid", tabindex: 0, role: "application", "aria-label": "Choose a cell with the arrow keys",
      onclick: (event) => choose(sr.within(grid, event).map((f, i) => Math.floor(f * axes()[i][1]))),
      onkeydown(event) {
        const step = sr.arrow(event);
        if (step) choose(cell().map((at, i) => at + step[i]));
      },
    }, mark);
    const save = sr.h("button", { class: "save", "aria-label": "Download this figure", onclick: () => sr.download(shown.src, shown.name) }, "↓ PNG");
    const sheet = sr.h("div", { class: "sheet" }, image, grid, save);
    const hint = sr.h("p", { class: "hint", hidden: "" }, "Scroll sideways for the rest →");
    root.append(sheet, hint);
    new ResizeObserver(() => (hint.hidden = root.scrollWidth <= root.clientWidth + 8)).observe(sheet);
    const markCell = () => {
      if (!shown?.grid) return;
      const counts = axes().map(([, count]) => count);
      sr.place(mark, ...cell().map((at, i) => at / counts[i]), ...counts.map((count) => 1 / count));
    };
    sr.onPick(markCell);
    return (value) => {
      shown = value;
      Object.assign(image, { src: value.src, alt: value.alt });
      sheet.style.setProperty("--width", `${value.width}px`);
      grid.hidden = !value.grid;
      if (value.grid) sr.place(grid, ...value.grid.box);
      markCell();
    };
  },

  /** One switch for each hallucination output, laid out like the maps. */
  switches(root) {
    const off = () => new Set((sr.picked("lab").off ?? "").split(",").filter(Boolean));
    const send = (names) => sr.pick("lab", { off: [...names].sort().join(",") });
    const flip = (name, names = off()) => (names.delete(name) || names.add(name)) && send(names);
    const grid = sr.h("div", { class: "grid" });
    const mark = () => [...grid.children].forEach((button) => (button.ariaChecked = !off().has(button.textContent)));
    const reset = sr.h("button", { onclick: () => send([]) }, "All on");
    root.append(sr.h("header", {}, sr.h("b", {}, "Hallucination outputs, as module.map"), reset), grid);
    sr.onPick(mark);
    return ({ modules, maps }) => {
      const names = Array.from({ length: modules * maps }, (_, i) => `${(i % modules) + 1}.${Math.floor(i / modules) + 1}`);
      grid.style.setProperty("--columns", modules);
      grid.replaceChildren(...names.map((name) => sr.h("button", { role: "switch", onclick: () => flip(name) }, name)));
      mark();
    };
  },
});
