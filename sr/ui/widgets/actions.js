// The Upscale tab's next step, its report, and the cards by which a model is chosen.
import { button, h, refill, save, sentence } from "./dom.js";
import { call, telling } from "./server.js";
import { follow, set, state } from "./state.js";
import { cancelRun, current, failureOf, isCurrent, onPaint, poll, startRun } from "./visit.js";

/** @typedef {import("./visit.js").Card} Card */

const FAILURES_LISTED = 3;

/** @param {Card[]} files Each has a result. Several come as a zip. */
export async function downloadResults(files) {
  try {
    const response = await call("result", { files: files.map(({ id }) => id) });
    save(await response.blob(), files.length > 1 ? "upscaled.zip" : files[0].result?.name);
  } catch (error) {
    poll();
    throw error;
  }
}

/** @param {Card[]} failed */
function listFailures(failed) {
  const lines = failed
    .slice(0, FAILURES_LISTED)
    .map((file) => h("li", {}, h("b", {}, file.name), `: ${failureOf(file)}.`));
  if (failed.length > FAILURES_LISTED) lines.push(h("li", {}, "The others' cards say why, at the start of the strip."));
  return [h("p", {}, `${failed.length} failed:`), h("ul", {}, lines)];
}

/**
 * One button is blue at any time, and it is the next step.
 * @param {HTMLElement} root
 */
export function actions(root) {
  const withResults = () => current().files.filter((file) => file.result);
  const start = button("Upscale", telling(startRun), { id: "start" });
  const download = button(
    "",
    telling(() => downloadResults(withResults())),
    { id: "download" },
  );
  const bar = h("progress", { max: 1, "aria-label": "Progress of the run" });
  const stage = h("span");
  const running = h("div", { class: "running" }, bar, stage, button("Cancel", telling(cancelRun), { class: "small" }));
  const failures = h("div", { class: "failure", id: "failures", role: "alert" });
  const report = h("p", { role: "status", id: "report" });
  const warning = h("p", { class: "warning", role: "alert" });
  root.append(h("div", { class: "tools" }, start, download), running, failures, report, warning);

  let listed = "";
  onPaint(() => {
    const visit = current();
    const { run } = visit;
    const isBusy = Boolean(run) || visit.isStarting;
    const usable = visit.files.filter((file) => !file.unusable);
    const hasWork = usable.some((file) => !isCurrent(file.result) && !isCurrent(file.failure));
    const results = withResults();

    start.textContent = run && !isCurrent(run) ? "Restart with these settings" : "Upscale";
    start.classList.toggle("primary", hasWork && !isCurrent(run));
    download.hidden = results.length === 0;
    download.classList.toggle("primary", !hasWork);
    const earlier = results.every((file) => isCurrent(file.result)) ? "" : " (earlier settings)";
    download.textContent = (results.length > 1 ? `Download all ${results.length}` : "Download") + earlier;

    if (!isBusy && running.contains(document.activeElement)) start.focus({ preventScroll: true });
    running.hidden = !isBusy;
    stage.textContent = run?.stage ?? "Starting…";
    if (run?.done) bar.value = run.done;
    else bar.removeAttribute("value");

    const failed = visit.files.filter(failureOf);
    const looks = JSON.stringify(failed.map((file) => [file.id, failureOf(file)]));
    if (looks !== listed) refill(failures, failed.length ? listFailures(failed) : []);
    listed = looks;
    report.textContent = visit.report && isCurrent(visit.report) ? visit.report.text : "";
    warning.textContent = visit.trouble && `${sentence(visit.trouble)} What is shown here may be out of date.`;
  });
}

/**
 * A model, chosen by what it is for and by what it makes of the marked place.
 * @param {HTMLElement} root
 * @param {{data: {name: string, title: string, words: string}}} panel
 */
export function card(root, { data: { name, title, words } }) {
  const image = h("img", { alt: "" });
  const note = h("span", { class: "time" });
  const heading = h(
    "span",
    { class: "name" },
    h("b", {}, title),
    title !== name && h("span", { class: "model" }, name),
    note,
  );
  const content = [h("span", { class: "shot" }, image), heading, h("span", { class: "caption" }, words)];
  const choose = root.appendChild(button(content, () => set({ upscale_model: name })));
  follow(() => choose.setAttribute("aria-pressed", state.upscale_model === name));
  return (/** @type {{src?: string, note: string}} */ value) => {
    if (value.src) image.src = value.src;
    else image.removeAttribute("src");
    note.textContent = value.note;
  };
}
