// The Upscale tab's own widgets. The server keeps the files and the run; this follows them.
import { button, chooser, h, refill, save, sentence } from "./dom.js";
import { ask, call, connection, secret, tell, telling, Unreachable, upload } from "./server.js";
import { isAt, onChange, set, state } from "./state.js";

const POLL = 200; // milliseconds
const STATUS = { waiting: "Waiting…", working: "Upscaling…", cancelled: "Cancelled" };
const painters = [];
let visit = { files: [], run: null, report: null };
let [uploading, lost, known] = [[], "", false];
let poll;
let queue = Promise.resolve();

/** Calls go one after another, so that an older answer never replaces a newer, and a press waits for its files. */
const inTurn = (action) => (queue = queue.catch(() => {}).then(action));

const isCurrent = (made) => !!made && isAt(made.settings);
const chosen = () => visit.files.find((file) => file.id === state.file);

/** Bring the keys that follow from the server's files up to date, and then the widgets. */
function follow() {
  if (!known) return;
  const readable = visit.files.filter((file) => !file.unreadable);
  const file = readable.find(({ id }) => id === state.file) ?? readable[0];
  const place = file?.id === state.file ? {} : { ux: 0.5, uy: 0.5 };
  set({ ...place, files: readable.map(({ id }) => id), file: file?.id ?? "", result: isCurrent(file?.result) ? file.result.id : "" }, { step: false });
  painters.forEach((paint) => paint());
}

async function exchange(route, body) {
  clearTimeout(poll);
  try {
    const before = known ? [] : state.files;
    [visit, lost, known] = [await (await call(route, body)).json(), "", true];
    if (before.length && !visit.files.length) tell("Your pictures are no longer on the server. Add them again.", "warning");
    if (visit.answer) tell(visit.answer);
  } catch (error) {
    if (route === "visit" || error instanceof Unreachable) lost = error.message;
    throw error;
  } finally {
    if (visit.run?.settings || lost) poll = setTimeout(() => look().catch(() => {}), lost ? 5 * POLL : POLL);
    follow();
  }
}

const look = (changes) => inTurn(() => exchange("visit", { remove: [], cancel: false, ...changes }));

export function add(files) {
  uploading.push(...files);
  follow();
  for (const file of files) {
    const sent = async () => {
      try {
        const { id } = await upload(file, "?strip");
        await exchange("visit", { remove: [], cancel: false });
        if (file === files[0]) set({ file: id, ux: 0.5, uy: 0.5 }, { step: false });
      } finally {
        uploading = uploading.filter((other) => other !== file);
        follow();
      }
    };
    telling(() => inTurn(sent))();
  }
}

const fetchResults = (files, name) =>
  telling(async () => {
    try {
      save(await (await call("result", { files: files().map(({ id }) => id) })).blob(), name());
    } catch (error) {
      look().catch(() => {});
      throw error;
    }
  });

export function strip(root) {
  const list = h("ul");
  const clear = button("Remove all", telling(() => look({ remove: visit.files.map(({ id }) => id) })), { class: "small" });
  const hint = h("p", { class: "caption" });
  root.append(h("div", { class: "drop" }, chooser("Add pictures", add, { class: "primary", multiple: true }), hint, clear), list);
  const thumbnails = new IntersectionObserver((entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      thumbnails.unobserve(target);
      ask("thumbnail", { file: target.dataset.file }).then((src) => (target.src = src), () => look().catch(() => {}));
    }
  });
  const items = new Map();

  function item({ id, name, unreadable }) {
    const [image, details] = [h("img", { alt: "", "data-file": id }), h("div", { class: "details" })];
    if (!unreadable) thumbnails.observe(image);
    const choose = button([image, h("span", {}, name)], () => set({ file: id, ux: 0.5, uy: 0.5 }), { class: "choose" });
    const remove = button("×", telling(() => look({ remove: [id] })), { class: "remove", "aria-label": `Remove ${name}` });
    let painted;
    const paint = (file) => {
      Object.assign(choose, { ariaPressed: id === state.file, disabled: !!file.unreadable });
      const [failure, current] = [file.unreadable || (isCurrent(file.failure) && file.failure.text), isCurrent(file.result)];
      if (painted === (painted = JSON.stringify([file, failure, current]))) return;
      const result = file.result && h("div", { class: current ? "made" : "made stale" },
        button(`↓ ${file.result.name}`, fetchResults(() => [file], () => file.result.name), { class: "small" }),
        !current && h("p", { class: "caption" }, `Made ${file.result.label}`),
        file.result.notes.map((note) => h("p", { class: "note" }, sentence(note))),
      );
      const status = STATUS[file.status] ?? (!file.result && file.size?.join(" × "));
      refill(details, failure ? h("p", { class: "failure" }, sentence(failure)) : status && h("p", { class: "caption" }, status), result);
    };
    return { element: h("li", {}, choose, remove, details), paint };
  }

  painters.push(() => {
    for (const [id, { element }] of items) {
      if (visit.files.some((file) => file.id === id)) continue;
      if (element.contains(document.activeElement)) root.querySelector("button").focus({ preventScroll: true });
      element.remove();
      items.delete(id);
    }
    for (const file of visit.files) {
      if (!items.has(file.id)) list.append(items.set(file.id, item(file)).get(file.id).element);
      items.get(file.id).paint(file);
    }
    root.classList.toggle("bare", !visit.files.length);
    clear.hidden = !visit.files.length;
    const welcome = "Or drop or paste them here. Colour profiles, metadata, transparency and animation are kept.";
    hint.textContent = uploading.length ? `Uploading ${uploading[0].name}…` : visit.files.length ? "" : welcome;
  });
  onChange(follow);
  queueMicrotask(() => look().catch(() => {}));
}

export function actions(root) {
  let pressed = 0;
  const start = button("Upscale", telling(async () => {
    const values = { ...state };
    connection.lend(secret);
    pressed++;
    follow();
    await inTurn(() => exchange("start", { state: values })).finally(() => (pressed--, follow()));
  }), { id: "start" });
  const ready = () => visit.files.filter((file) => isCurrent(file.result));
  const one = button("Download", fetchResults(() => [chosen()], () => chosen().result.name), { class: "primary", id: "download" });
  const all = button("", fetchResults(ready, () => (ready()[1] ? "upscaled.zip" : ready()[0].result.name)), { id: "download-all" });
  const [bar, text] = [h("progress", { max: 1, "aria-label": "Progress of the run" }), h("span")];
  const running = h("div", { class: "running" }, bar, text, button("Cancel", telling(() => look({ cancel: true })), { class: "small" }));
  const [report, trouble] = [h("p", { role: "status", id: "report" }), h("p", { class: "warning", role: "alert" })];
  root.append(h("div", { class: "tools" }, start, one, all, running), report, trouble);
  painters.push(() => {
    const run = visit.run?.settings && visit.run;
    start.textContent = run && !isCurrent(run) ? "Restart with these settings" : "Upscale";
    start.className = state.files.length > ready().length && !isCurrent(run) ? "primary" : "";
    [one.hidden, all.hidden] = [!isCurrent(chosen()?.result), ready().length < 1 + isCurrent(chosen()?.result)];
    all.textContent = ready()[1] ? `Download all ${ready().length}` : "Download the one that is done";
    if (!run && !pressed && running.contains(document.activeElement)) start.focus({ preventScroll: true });
    running.hidden = !run && !pressed;
    text.textContent = run?.stage ?? (run ? "Waiting for its turn…" : "Starting…");
    if (run?.done) bar.value = run.done;
    else bar.removeAttribute("value");
    report.textContent = visit.report?.text ?? "";
    report.className = isCurrent(visit.report) ? "" : "stale";
    trouble.textContent = lost && `${sentence(lost)} What is shown here may be out of date.`;
  });
}

/** A model, chosen by what it makes of the marked place. */
export function card(root, { data: { name, use } }) {
  const [image, time] = [h("img", { alt: "" }), h("span", { class: "time" })];
  const content = [h("span", { class: "shot" }, image), h("span", { class: "name" }, h("b", {}, name), time), h("span", { class: "caption" }, use)];
  const choose = root.appendChild(button(content, () => set({ up_model: name })));
  const mark = () => (choose.ariaPressed = state.up_model === name);
  onChange(mark);
  mark();
  return ({ src, time: words }) => {
    image.parentElement.hidden = !src;
    if (src) image.src = src;
    time.textContent = words ?? "";
  };
}
