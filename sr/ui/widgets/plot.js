// A plot. Its lines stretch with the page, and its words stay text of the usual size.
// @ts-nocheck
import { arrow, clamp, figures, h, percent, showTip, within } from "./dom.js";
import { set } from "./state.js";
import { explained } from "./terms.js";

// So that a line shows even where another lies on it.
const DASHES = ["none", "7 5", "2 5", "10 4 2 4"];

/** Round numbers from `low` to `high`. */
function ticks([low, high]) {
  const power = 10 ** Math.floor(Math.log10((high - low) / 5));
  const step = [1, 2, 5, 10].map((n) => n * power).find((n) => (high - low) / n <= 7);
  const first = Math.ceil(low / step - 1e-9);
  return Array.from({ length: Math.floor(high / step + 1e-9) - first + 1 }, (_, i) => (first + i) * step);
}

function padded(values) {
  const [low, high] = values.length ? [Math.min(...values), Math.max(...values)] : [0, 1];
  const margin = (high - low) * 0.08 || 0.5;
  return [low - margin, high + margin];
}

export function plot({ x_label, y_label, lines, span, marker, picks, x_name, y_unit }) {
  lines = lines.map((line) => ({ ...line, points: line.xs.map((x, i) => [x, line.ys[i]]).filter(([x, y]) => x !== null && y !== null) }));
  const points = lines.flatMap((line) => line.points);
  const [across, up] = [span ?? padded(points.map(([x]) => x)), padded(points.map(([, y]) => y))];
  const X = (x) => percent((x - across[0]) / (across[1] - across[0]));
  const Y = (y) => percent((up[1] - y) / (up[1] - up[0]));
  const segment = ([x1, y1], [x2, y2], more) => h("line", { x1: X(x1), y1: Y(y1), x2: X(x2), y2: Y(y2), ...more });
  const upright = (x, name) => segment([x, up[0]], [x, up[1]], { class: name });
  const cursor = upright(across[0], "cursor");
  const drawing = h("svg", { "aria-hidden": "true" },
    ticks(up).map((y) => segment([across[0], y], [across[1], y], { class: "rule" })),
    marker !== null && upright(clamp(marker, ...across), "marker"),
    cursor,
    lines.flatMap(({ points, colour }, index) => {
      // Earlier lines have larger points, which show around the later ones.
      const radius = (points.length > 16 ? 1.5 : 3) + (lines.length - 1 - index) * (1.6 / lines.length) + (points.length === 1 ? 3 : 0);
      const style = { stroke: colour, "stroke-dasharray": DASHES[index % DASHES.length] };
      return [
        ...points.slice(1).map((point, i) => segment(points[i], point, style)),
        ...points.map(([x, y]) => h("circle", { cx: X(x), cy: Y(y), r: radius, fill: colour })),
      ];
    }),
  );

  const xs = [...new Set(points.map(([x]) => x))].sort((a, b) => a - b);
  const nearest = (x) => xs.reduce((best, other, i) => (Math.abs(other - x) < Math.abs(xs[best] - x) ? i : best), 0);
  let at = nearest(marker ?? across[0]);
  const read = (index) => {
    if (!xs.length) return;
    const [x, box] = [xs[(at = clamp(index, 0, xs.length - 1))], area.getBoundingClientRect()];
    const values = lines.flatMap(({ name, points }) => points.filter(([own]) => own === x).map(([, y]) => `${name}: ${Number(y.toPrecision(4))} ${y_unit}`));
    ["x1", "x2"].forEach((end) => cursor.setAttribute(end, X(x)));
    showTip([`${x_name} ${Number(x.toPrecision(4))}`, ...values].join("\n"), box.left + (parseFloat(X(x)) / 100) * box.width, box.top + 40);
  };
  const point = (event) => read(nearest(across[0] + within(area, event)[0] * (across[1] - across[0])));
  const choose = () => xs.length && set(Object.fromEntries(picks.map((key) => [key, xs[at]])));
  const area = h("div", {
    class: picks.length ? "area picks" : "area", tabindex: 0, role: "application", "aria-describedby": "sr-tip",
    "aria-label": `${y_label}, against ${x_label}. The arrow keys read it out${picks.length ? ", and Enter sets the sliders" : ""}.`,
    onpointermove: point,
    onclick: (event) => (point(event), choose()),
    onkeydown(event) {
      const step = arrow(event);
      if (step) read(at + step[0]);
      if (event.key === "Enter") choose();
    },
    onmouseleave: () => showTip(),
    onblur: () => showTip(),
  }, drawing, ticks(up).map((y) => h("span", { class: "y", style: `top: ${Y(y)}` }, figures(y))));

  const legend = lines.map(({ name, colour, training_note }, index) => {
    const stroke = h("line", { x1: 1, y1: "50%", x2: 29, y2: "50%", stroke: colour, "stroke-dasharray": DASHES[index % DASHES.length] });
    return h("li", {}, h("svg", { "aria-hidden": "true" }, stroke), name, training_note && h("span", { class: "caption" }, ` (${training_note})`));
  });
  return h("div", { class: "plot" },
    h("p", {}, explained(y_label)),
    area,
    h("div", { class: "x" }, ticks(across).map((x) => h("span", { style: `left: ${X(x)}` }, figures(x)))),
    h("p", { class: "caption" }, explained(x_label)),
    h("ul", { class: "legend" }, legend),
  );
}
