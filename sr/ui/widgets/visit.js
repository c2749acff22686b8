// The Upscale tab's files and run. The server keeps them, and this follows it.
import { call, connection, randomId, secret, tell, Unreachable, upload } from "./server.js";
import { isAt, onChange, set, site, state } from "./state.js";

/** @typedef {Record<string, unknown>} Settings The keys of the state that something came from. */
/**
 * @typedef {object} Card
 * @property {string} id
 * @property {string} name
 * @property {number[] | null} size
 * @property {"" | "arriving" | "waiting" | "working" | "stopped"} status
 * @property {string} unusable Why the file cannot be used, or "".
 * @property {{text: string, settings: Settings} | null} failure
 * @property {{id: string, name: string, settings: Settings, label: string, notes: string[]} | null} result
 */
/**
 * @typedef {object} Visit
 * @property {Card[]} files
 * @property {string[]} uploads The ids of all files that the server has, with the Lab's.
 * @property {{settings: Settings, done: number | null, stage: string, wantsContext: boolean} | null} run
 * @property {{text: string, settings: Settings} | null} report
 * @property {string} [answer]
 */

const POLL = 200; // milliseconds, while a run goes on
const RETRY = 1000;
const CUT_OFF = "its upload was cut off; add it again";

/** @type {Visit} */
let latest = { files: [], uploads: [], run: null, report: null };
let hasAnswered = false;
let trouble = ""; // why the server's last answer may be out of date
let presses = 0; // of Upscale, that the server has not answered yet
/** @type {Map<string, {name: string, failure: string}>} The files that the server does not have yet, by id. */
const arriving = new Map();
/** @type {(() => void)[]} */
const painters = [];
/** @type {((visit: Visit, asked: Record<string, any>) => void)[]} */
const watchers = [];
/** @type {number | undefined} */
let timer;
// Calls go one after another, so that an older answer never replaces a newer one. So do uploads.
let calls = Promise.resolve();
let uploads = Promise.resolve();

/** @param {{settings: Settings} | null | undefined} made */
export const isCurrent = (made) => Boolean(made && isAt(made.settings));

/** Return all that the tab shows. A file that has not reached the server has a card too. */
export function current() {
  /** @type {Card[]} */
  const files = [...latest.files];
  for (const [id, { name, failure }] of arriving) {
    const status = failure ? "" : "arriving";
    const card = { id, name, size: null, status, unusable: failure, failure: null, result: null };
    const index = files.findIndex((file) => file.id === id);
    if (index < 0) files.push(/** @type {Card} */ (card));
    else if (files[index].status === "arriving") files[index] = /** @type {Card} */ (card);
  }
  return { ...latest, files, trouble, isStarting: presses > 0 };
}

/** @param {Card} file Return why it has no result with the present settings, or "". */
export const failureOf = (file) => file.unusable || (isCurrent(file.failure) && file.failure?.text) || "";

/** @param {() => void} painter Called whenever the files, the run or the settings change. */
export function onPaint(painter) {
  if (painters.push(painter) === 1) {
    onChange(refresh);
    queueMicrotask(poll);
  }
}

/** @param {(visit: Visit, asked: Record<string, any>) => void} watcher Called with each answer of the server's. */
export function onVisit(watcher) {
  watchers.push(watcher);
}

/** Bring the keys that follow from the server's files up to date, and then the widgets. */
function refresh() {
  if (hasAnswered) {
    const readable = latest.files.filter((file) => file.size);
    const shown = readable.find(({ id }) => id === state.file) ?? readable[0];
    const changes = {
      ...(shown?.id === state.file ? {} : { preview_x: 0.5, preview_y: 0.5 }),
      files: readable.map(({ id }) => id),
      file: shown?.id ?? "",
      result: isCurrent(shown?.result) ? shown.result?.id : "",
      all_done: readable.every((file) => isCurrent(file.result) || isCurrent(file.failure)),
    };
    set(changes, { step: false });
  }
  for (const paint of painters) paint();
}

/**
 * Call the server in turn, and take its answer as the latest.
 * @param {string} route
 * @param {() => object} makeBody
 */
function exchange(route, makeBody) {
  const send = async () => {
    clearTimeout(timer);
    const asked = { ...state };
    try {
      take(await (await call(route, makeBody())).json(), asked);
    } catch (error) {
      if (route === "visit" || error instanceof Unreachable) trouble = /** @type {Error} */ (error).message;
      throw error;
    } finally {
      const wait = trouble ? RETRY : latest.run ? POLL : 1000 * site.keepAliveSeconds;
      timer = setTimeout(poll, wait);
      refresh();
    }
  };
  const sent = calls.then(send);
  calls = sent.catch(() => {});
  return sent;
}

/**
 * @param {Visit} visit
 * @param {Record<string, any>} asked
 */
function take(visit, asked) {
  if (asked.files.length && !visit.files.length && !isRemoving) {
    tell("Your pictures are no longer on the server. Add them again.", "warning");
  }
  if (visit.run?.wantsContext && !latest.run?.wantsContext) connection.lend(secret);
  if (visit.answer) tell(visit.answer);
  for (const file of visit.files) {
    if (file.status !== "arriving") arriving.delete(file.id);
  }
  latest = visit;
  hasAnswered = true;
  trouble = "";
  for (const watch of watchers) watch(visit, asked);
}

/** @param {{remove?: string[], cancel?: boolean}} [changes] */
function look(changes) {
  const listed = () => [...arriving].map(([id, file]) => ({ id, ...file }));
  return exchange("visit", () => ({ arriving: listed(), remove: [], cancel: false, ...changes }));
}

/** Ask for the latest. A failure shows as `trouble`, and is tried again. */
export function poll() {
  return look().catch(() => {});
}

/** @param {File[]} files */
export function addFiles(files) {
  const ids = files.map(() => randomId());
  for (const [index, file] of files.entries()) arriving.set(ids[index], { name: file.name, failure: "" });
  refresh();
  const announced = poll(); // so that the server can tell which files a reload loses
  for (const [index, file] of files.entries()) {
    uploads = uploads.then(() => announced).then(() => send(ids[index], file, index === 0));
  }
}

/**
 * @param {string} id
 * @param {File} file
 * @param {boolean} show Whether to bring it into sight.
 */
async function send(id, file, show) {
  const entry = arriving.get(id);
  if (!entry) return; // its card was removed
  try {
    await upload(file, `?card=${id}`);
  } catch (error) {
    entry.failure =
      error instanceof Unreachable ? CUT_OFF : /** @type {Error} */ (error).message.replace(`${file.name}: `, "");
  }
  await poll();
  if (show && state.files.includes(id)) set({ file: id, preview_x: 0.5, preview_y: 0.5 }, { step: false });
}

let isRemoving = false;

/** @param {string[]} ids */
export async function removeFiles(ids) {
  for (const id of ids) arriving.delete(id);
  isRemoving = true;
  try {
    await look({ remove: ids });
  } finally {
    isRemoving = false;
  }
}

export const cancelRun = () => look({ cancel: true });

/** Start a run with the present settings, once the files on their way have arrived. */
export async function startRun() {
  const values = { ...state };
  presses++;
  refresh();
  try {
    await uploads;
    await exchange("start", () => ({ state: values }));
  } finally {
    presses--;
    refresh();
  }
}
