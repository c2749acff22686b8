// The Upscale tab's strip, in which every file that was added has a card.
import { downloadResults } from "./actions.js";
import { button, chooser, h, refill, sentence } from "./dom.js";
import { ask, telling } from "./server.js";
import { set, state } from "./state.js";
import { addFiles, current, failureOf, isCurrent, onPaint, poll, removeFiles } from "./visit.js";

/** @typedef {import("./visit.js").Card} Card */

/** @type {Record<string, string>} */
const STATUS = { arriving: "Uploading…", waiting: "Waiting…", working: "Upscaling…", stopped: "Stopped" };
const WELCOME = "Or drop or paste them here. Colour profiles, metadata, transparency and animation are kept.";

let thumbnails = Promise.resolve(); // one at a time, so that a long strip does not flood the server
const inSight = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    if (!isIntersecting || !(target instanceof HTMLImageElement)) continue;
    inSight.unobserve(target);
    thumbnails = thumbnails.then(async () => {
      try {
        target.src = await ask("thumbnail", { file: target.dataset.file });
      } catch {
        await poll(); // which brings the cause, if the file cannot be decoded
      }
    });
  }
});

/** @param {Card} first */
function makeCard({ id, name }) {
  const image = h("img", { alt: "", "data-file": id });
  const status = h("span", { class: "caption" });
  const words = h("span", { class: "words" }, h("span", { class: "name", title: name }, name), status);
  const choose = button([image, words], () => set({ file: id, preview_x: 0.5, preview_y: 0.5 }), { class: "choose" });
  const remove = button(
    "×",
    telling(() => removeFiles([id])),
    { class: "remove", "aria-label": `Remove ${name}` },
  );
  const details = h("div", { class: "details" });
  const element = h("li", {}, choose, remove, details);
  let painted = "";

  /** @param {Card} file */
  function paint(file) {
    const failure = failureOf(file);
    choose.setAttribute("aria-pressed", id === state.file);
    choose.disabled = !file.size;
    element.classList.toggle("failed", Boolean(failure));
    const looks = JSON.stringify([file, failure, isCurrent(file.result)]);
    if (looks === painted) return;
    painted = looks;
    if (file.size && !image.src) inSight.observe(image);
    const done = isCurrent(file.result) && "Done";
    status.textContent = failure ? "Failed" : (STATUS[file.status] ?? (done || file.size?.join(" × ")));
    refill(
      details,
      failure && h("p", { class: "failure" }, sentence(failure)),
      file.result && resultOf(file, file.result),
    );
  }

  return { element, paint };
}

/**
 * @param {Card} file
 * @param {NonNullable<Card["result"]>} result
 */
function resultOf(file, result) {
  const isOld = !isCurrent(result);
  return h(
    "div",
    { class: isOld ? "made stale" : "made" },
    button(
      `↓ ${result.name}`,
      telling(() => downloadResults([file])),
      { class: "small" },
    ),
    isOld && h("p", { class: "caption" }, `Made ${result.label}`),
    result.notes.map((note) => h("p", { class: "note" }, sentence(note))),
  );
}

/** Make the button Remove all, which asks first. */
function makeRemoveAll() {
  const question = h("span");
  const remove = telling(() => removeFiles(current().files.map(({ id }) => id)));
  const dialog = h(
    "dialog",
    { "aria-label": "Remove all" },
    h(
      "form",
      { method: "dialog" },
      question,
      h("button", { autofocus: true }, "Keep them"),
      h("button", { class: "danger", onclick: remove }, "Remove"),
    ),
  );
  const askFirst = () => {
    const { files } = current();
    const pictures = files.length === 1 ? "the picture" : `all ${files.length} pictures`;
    question.textContent = `Remove ${pictures}${files.some((file) => file.result) ? ", with the results" : ""}?`;
    dialog.showModal();
  };
  return [button("Remove all", askFirst, { class: "small remove-all" }), dialog];
}

/** @param {HTMLElement} root */
export function strip(root) {
  const list = h("ul");
  const [add, input] = chooser("Add pictures", addFiles, { multiple: true });
  const [removeAll, dialog] = makeRemoveAll();
  const welcome = h("p", { class: "caption" }, WELCOME);
  root.append(h("div", { class: "drop" }, add, input, welcome), list, removeAll, dialog);

  /** @type {Map<string, ReturnType<typeof makeCard>>} */
  const cards = new Map();
  onPaint(() => {
    const { files } = current();
    for (const [id, { element }] of cards) {
      if (files.some((file) => file.id === id)) continue;
      if (element.contains(document.activeElement)) add.focus({ preventScroll: true });
      element.remove();
      cards.delete(id);
    }
    for (const file of files) {
      const card = cards.get(file.id) ?? makeCard(file);
      if (!cards.has(file.id)) list.append(card.element);
      cards.set(file.id, card);
      card.paint(file);
    }
    const isBare = files.length === 0;
    root.classList.toggle("bare", isBare);
    add.classList.toggle("primary", !files.some((file) => !file.unusable));
    removeAll.hidden = isBare;
    welcome.hidden = !isBare;
  });
}
