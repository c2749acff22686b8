// The Lab's pictures: the examples, the visitor's own, and a result that was made by another tool.
import { button, chooser, h, same } from "./dom.js";
import { download } from "./figure.js";
import { ask, clearMessages, tell, telling, upload } from "./server.js";
import { addRule, controls, follow, isAt, set, state } from "./state.js";
import { onVisit } from "./visit.js";

const LONGEST_SMALL = 400; // pixels: a picture with no longer side is taken to be small already
const SHORTEST_DEGRADED = 32;
// These belong to a picture, and come back with it.
const PICTURE_KEYS = ["already_small", "region_x", "region_y", "zoom", "centre_x", "centre_y", "spot_x", "spot_y"];

/** @param {string[]} keys */
const valuesOf = (keys) => Object.fromEntries(keys.map((key) => [key, state[key]]));

/**
 * Show another picture, with the settings that it last had, or else the usual ones.
 * @param {string} picture An example's name, or "upload".
 * @param {Record<string, unknown>} [fresh] For a new upload, its id and the settings that suit it.
 */
function showPicture(picture, fresh) {
  if (picture === state.picture && !fresh) return;
  const remembered = { ...JSON.parse(state.picture_settings || "{}"), [state.picture]: valuesOf(PICTURE_KEYS) };
  const usual = Object.fromEntries(PICTURE_KEYS.map((key) => [key, controls[key].default]));
  set({ ...usual, ...(fresh ?? remembered[picture]), picture, picture_settings: JSON.stringify(remembered) });
}

let latestUpload = 0;

/** @param {File[]} files Only the first is taken. */
export function studyFile([file]) {
  return telling(async () => {
    const turn = ++latestUpload;
    clearMessages();
    tell(`Uploading ${file.name}…`);
    let sent;
    try {
      sent = await upload(file);
      await ask("picker", { picture: "upload", upload: sent.id }); // which fails if it cannot be decoded
    } finally {
      if (turn === latestUpload) clearMessages();
    }
    if (turn !== latestUpload) return;
    const isSmall = Math.max(...sent.size) <= LONGEST_SMALL || Math.min(...sent.size) < SHORTEST_DEGRADED;
    const suited = isSmall ? { already_small: true, region: 256, model: "photo" } : {};
    showPicture("upload", { upload: sent.id, ...suited });
    if (isSmall) tell(`${file.name} is small, so photo enlarges it as it is. To degrade it, untick “Already small”.`);
  })();
}

/**
 * @param {HTMLElement} root
 * @param {{data: Record<string, string>}} panel Its data are the examples' thumbnails, by name.
 */
export function sources(root, { data }) {
  /**
   * @param {string} picture
   * @param {string | null} src
   * @param {string} name
   */
  function source(picture, src, name) {
    const element = button(h("img", { src, alt: name }), () => showPicture(picture), { title: name });
    follow(() => element.setAttribute("aria-pressed", state.picture === picture));
    return element;
  }

  const own = source("upload", null, "");
  own.hidden = true;
  const examples = Object.entries(data).map(([name, src]) => source(name, src, `Example: ${name}`));
  root.append(...examples, own, ...chooser("Upload", studyFile, { class: "primary" }));
  onVisit(dropLostUploads);
  return (/** @type {{src?: string, name?: string}} */ { src, name }) => {
    own.hidden = !src;
    own.title = `Your upload: ${name}`;
    if (src) Object.assign(own.firstChild, { src, alt: own.title });
  };
}

/**
 * Forget the uploads that the server no longer has, as after a restart.
 * @param {import("./visit.js").Visit} visit
 * @param {Record<string, any>} asked The state when the server was asked. A newer upload cannot be in its answer.
 */
function dropLostUploads(visit, asked) {
  for (const key of ["upload", "uploaded_result"]) {
    if (!state[key] || state[key] !== asked[key] || visit.uploads.includes(state[key])) continue;
    if (key === "upload" && state.picture === "upload") showPicture(controls.picture.default);
    set({ [key]: "" }, { step: false });
    tell("Your upload is no longer on the server, because it expired or the server was restarted.", "warning");
  }
}

/** @typedef {{inputKeys: string[], regionKeys: string[]}} Dependencies The keys that a result's input rests on. */

/**
 * The buttons that upload a result from another tool, and remove it.
 * @param {HTMLElement} root
 * @param {{data: Dependencies}} panel
 */
export function resultUpload(root, { data: { inputKeys, regionKeys } }) {
  /** @param {File[]} files */
  const take = ([file]) =>
    telling(async () => {
      clearMessages();
      const input = valuesOf([...inputKeys, ...regionKeys]);
      const { id } = await upload(file);
      const { isWhole } = await ask("fits", { ...input, uploaded_result: id });
      if (!isAt(input)) throw new Error(`${file.name} was dropped, as the input changed while it was uploaded`);
      set({ uploaded_result: id, uploaded_is_whole: isWhole, left: "uploaded", merge_into: "uploaded" });
    })();
  const remove = button("Remove it", () => set({ uploaded_result: "" }), { class: "small" });
  follow(() => remove.toggleAttribute("hidden", !state.uploaded_result));
  root.append(h("div", { class: "tools" }, chooser("Upload a result", take, { class: "small" }), remove));
}

/**
 * All that is needed to compare with another tool. Its result is of one input, so it goes when that changes.
 * @param {HTMLElement} root
 * @param {{data: Dependencies}} panel
 */
export function otherTool(root, panel) {
  addRule((/** @type {Record<string, unknown>} */ changes) => {
    if (!state.uploaded_result || "uploaded_result" in changes) return {};
    const keys = [...panel.data.inputKeys, ...(state.uploaded_is_whole ? [] : panel.data.regionKeys)];
    if (keys.every((key) => !(key in changes) || same(changes[key], state[key]))) return {};
    tell("Your uploaded result was dropped, as the input has changed. Back brings both back.");
    return { uploaded_result: "" };
  });
  const about = "Download the input, enlarge it in any tool, and upload what that makes. It joins the scores.";
  const inputs = h(
    "div",
    { class: "tools" },
    download("↓ The region's input", "input", () => ({ ...state, whole_input: false }), "png"),
    download("↓ The whole picture's input", "input", () => ({ ...state, whole_input: true }), "png"),
  );
  const details = h(
    "details",
    {},
    h("summary", {}, "Compare with another tool"),
    h("p", { class: "caption" }, about),
    inputs,
  );
  resultUpload(details, panel);
  root.append(details);
}
