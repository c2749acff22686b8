// Builds the page from the server's description of it.
// @ts-nocheck
import { actions, card } from "./actions.js";
import * as common from "./common.js";
import { control, setter } from "./controls.js";
import { h, showTip } from "./dom.js";
import { figure } from "./figure.js";
import * as lab from "./lab.js";
import { contents, lesson, lessons } from "./lessons.js";
import { addPanel, refresh, startDrawing, status } from "./panels.js";
import { picker } from "./picker.js";
import { otherTool, resultUpload, sources, studyFile } from "./pictures.js";
import { call, connection, tell } from "./server.js";
import { slider } from "./slider.js";
import { controls, holds, onChange, open, site, state } from "./state.js";
import { strip } from "./strip.js";
import { explained } from "./terms.js";
import { addFiles } from "./visit.js";

const WIDGETS = {
  ...common, ...lab, actions, card, contents, figure, lesson, lessons, otherTool, picker, resultUpload, slider, sources, status, strip,
};

function build(node) {
  if (node.type === "Text") return h(node.tag, { class: "prose" }, node.tag === "p" ? explained(node.text) : node.text);
  if (node.type === "Control") return node.kind ? control(node) : h("span", { hidden: true, "data-key": node.key });
  if (node.type === "Button") return setter(node);
  if (node.type === "Panel") {
    if (node.widget === "hidden") return null; // never shown: a widget asks for it
    const element = h("div", { id: `sr-${node.id}`, class: `panel ${node.widget}${node.served ? " empty" : ""}` });
    queueMicrotask(() => { // once all controls are in the page
      const show = WIDGETS[node.widget](element, node);
      if (node.served) addPanel(node.id, element, show);
    });
    return element;
  }
  const group = h("div", { class: node.style }, node.children.map(build));
  const update = () => (group.hidden = !holds(node.when));
  onChange(update);
  update();
  return node.summary ? h("details", { ontoggle: () => refresh() }, h("summary", {}, node.summary), group) : group;
}

function collectControls(node) {
  if (node.type === "Control") controls[node.key] = node;
  node.children?.forEach(collectControls);
}

function takeFiles(event, files) {
  if (!files.length) return;
  event.preventDefault();
  (state.tab === "lab" ? studyFile : addFiles)([...files]);
}

/** `lend` passes the visitor's secret through Gradio's own client, for ZeroGPU. The caller shows any failure. */
export async function start(element, root, lend) {
  Object.assign(connection, { root, lend });
  const style = document.head.appendChild(h("link", { rel: "stylesheet", href: `${root}/sr/widgets/page.css` }));
  const styled = new Promise((resolve) => (style.onload = style.onerror = resolve));
  Object.assign(site, await (await call("site", {})).json());
  await styled;
  if (!getComputedStyle(element).getPropertyValue("--nested")) {
    throw new Error("its style sheet did not load, or this browser is older than Chrome 120, Firefox 117 or Safari 17.2");
  }
  collectControls(site.layout);
  const { refused, lost } = open();
  // The Hub stretches its frame to the content, so nothing in it can stay in sight unless it scrolls by itself.
  if (parent !== window) element.style.setProperty("--frame", `${Math.max(480, Math.min(screen.availHeight - 200, 1000))}px`);
  element.classList.toggle("framed", parent !== window);
  element.append(build(site.layout));
  queueMicrotask(startDrawing);
  if (refused.length) tell(`The usual values stand in for those of the link that are not valid: ${refused.join(", ")}.`, "warning");
  if (lost) tell("The link showed somebody's own upload, which does not travel with it. An example stands in for it.", "warning");

  document.addEventListener("paste", (event) => takeFiles(event, event.clipboardData.files));
  document.addEventListener("drop", (event) => takeFiles(event, event.dataTransfer.files));
  // A drag of one of the page's own pictures would end as a drop, and so as an upload.
  element.addEventListener("dragstart", (event) => event.preventDefault());
  document.addEventListener("dragover", (event) => event.preventDefault());
  document.addEventListener("keydown", (event) => event.key === "Escape" && showTip());
  document.addEventListener("scroll", () => document.activeElement.matches(".term:focus-visible") || showTip(), true);
  document.addEventListener("pointerdown", () => showTip(), true);
}
