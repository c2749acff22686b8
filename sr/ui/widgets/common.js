// The small widgets that are not one tab's own. Each builds itself in `root`, and may return how to show a value.
import { arrow, button, clamp, h, place, within } from "./dom.js";
import { messages as list, tell } from "./server.js";
import { onChange, query, set, site, state } from "./state.js";
import { explained } from "./terms.js";

/** Move the focus past the settings or the files, to the open view's tab or to the button Upscale. */
export const skipAhead = () => document.querySelector(state.tab === "lab" ? "#sr .main > .tabs [aria-current]" : "#start").focus();

export function brand(root) {
  root.append(button("Skip to the main part", skipAhead, { class: "skip" }), h("h1", {}, "SR Lab"), h("p", {}, "An upscaler that you can see into"));
}

export function share(root) {
  const copy = async () => {
    const link = `${location.origin}${location.pathname}${query().size ? `?${query()}` : ""}`;
    // A frame may be denied the clipboard, but a selection can still be copied.
    const box = root.appendChild(h("textarea", { class: "unseen", "aria-label": "The link" }, link));
    box.select();
    const copied = document.execCommand("copy") || (await navigator.clipboard?.writeText(link).then(() => true, () => false));
    box.remove();
    copier.focus();
    const own = state.tab === "lab" && state.example === "upload" ? " Your own picture does not travel with it." : "";
    if (copied) tell(`The link is copied.${own}`);
    else tell(`Copy this link: ${link}`, "warning");
  };
  const copier = button("Copy link", copy, { class: "small" });
  root.append(h("span", { class: "caption" }, `Running on ${site.device}`), copier);
}

export function messages(root) {
  root.append(list);
}

export const notes = (root) => ({ lines }) => root.replaceChildren(...lines.map(([tone, line]) => h("p", { class: tone }, explained(line))));

/** The whole picture, on which a click or the arrow keys move the region. */
export function picker(root, { data: { keys } }) {
  const [image, region, caption] = [h("img", { alt: "" }), h("div", { class: "mark" }), h("p", { class: "caption" })];
  let shares = [1, 1];
  const centre = () => keys.map((key, i) => clamp(state[key], shares[i] / 2, 1 - shares[i] / 2));
  const move = (point) => set(Object.fromEntries(keys.map((key, i) => [key, shares[i] < 1 ? Number(clamp(point[i], 0, 1).toFixed(4)) : 0.5])));
  const mark = () => place(region, ...centre().map((at, i) => at - shares[i] / 2), ...shares);
  const frame = h("div", {
    class: "frame", tabindex: 0, role: "application", "aria-label": "The region: move it with the arrow keys",
    onclick: (event) => move(within(frame, event)),
    onkeydown(event) {
      const step = arrow(event);
      if (step) move(centre().map((at, i) => at + (step[i] * shares[i]) / 4));
    },
  }, image, region);
  root.append(h("div", { class: "well" }, frame), caption);
  onChange(mark);
  return ({ src, name, size, side }) => {
    shares = size.map((length) => Math.min(1, side / length));
    image.src = src;
    frame.style.setProperty("--ratio", size[0] / size[1]);
    caption.textContent = `${name}, ${size.join(" × ")}${shares[0] * shares[1] < 1 ? ". Click to move the region." : ""}`;
    mark();
  };
}
