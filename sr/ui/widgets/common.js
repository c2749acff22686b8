// The small widgets that are not one tab's own. Each builds itself in `root`, and may return how to show a value.
// @ts-nocheck
import { button, h } from "./dom.js";
import { connection, messages as list, tell } from "./server.js";
import { query, site, state } from "./state.js";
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
    const own = state.tab === "lab" && state.picture === "upload" ? " Your own picture does not travel with it." : "";
    if (copied) tell(`The link is copied.${own}`);
    else tell(`Copy this link: ${link}`, "warning");
  };
  const copier = button("Copy link", copy, { class: "small" });
  root.append(h("span", { class: "caption" }, `Running on ${site.device}`), copier);
  if (site.user) root.append(h("a", { href: `${connection.root}/logout?all_session=false` }, `Log out ${site.user}`));
}

export function messages(root) {
  root.append(list);
}

export const notes = (root) => ({ lines }) => root.replaceChildren(...lines.map(([tone, line]) => h("p", { class: tone }, explained(line))));
