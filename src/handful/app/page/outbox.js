// Sends changes to the server in order. Each is stored in the browser until the server has saved
// it, and is sent again if need be.

import { param, placeInView, placeKey } from "./address.js";
import { forgetRefusals, refuse, showNews } from "./messages.js";
import { ask, connection, pathOf, pause, refresh, state, tab } from "./server.js";
import { update } from "./view.js";

const STORAGE_PREFIX = "handful-change ";
// After these statuses the outbox goes on to the next change. After any other, it tries again.
const NOT_OPEN = 409, REFUSED = 422, FAULT = 500;
// The changes that are unsent, or saved but not yet in the state. A saved one has its `step`.
let changes = [];
let sentCount = 0;
let resentFor; // the project whose stored changes have been queued

export const undoneSteps = new Set();
export const busyWith = { task: "" };
export const unsent = () => changes.filter(({ step }) => step === undefined);
// Returns the bodies of this question's changes that the state does not show yet.
export const pending = () =>
  changes.filter(({ place }) => place === placeKey(placeInView())).map(({ body }) => body);

// Returns the labels' names, including new ones that are still on their way to the server.
export function labelNames() {
  const made = pending().flatMap((body) => body.new ?? []);
  return [...new Set([...state.work.labels.map(({ name }) => name), ...made])];
}

export const newAmong = (mentions) =>
  mentions.map(({ label }) => label).filter((name) => !labelNames().includes(name));

// Sends an edit, as changes.py defines them. One that was made from an older state gives that
// state's step as `seen`. Resolves to the reply once the state shows the change, or to undefined if
// it was refused.
export async function change(edit, news) {
  const reply = await send(pathOf("change"), { seen: state.work.step, ...edit });
  if (reply && news) showNews(news, { canUndo: true });
  return reply;
}

export async function undo(again) {
  const reply = await send(pathOf("undo", { again }), {});
  if (!reply?.title) return reply;
  if (again) undoneSteps.delete(reply.undone_step);
  else undoneSteps.add(reply.undone_step);
  showNews(`${again ? "Redid" : "Undid"} ${reply.title}.`);
  return reply;
}

export async function allSent() {
  while (changes.length && !connection.trouble) await pause(20);
}

// Sends a request that is not a step in the project's log, such as opening a file. Resolves to the
// reply, or to undefined if it failed. `task` is shown meanwhile.
export async function act(path, body = {}, task = "") {
  busyWith.task = task;
  forgetRefusals();
  try {
    await allSent();
    const reply = await ask(path, body);
    await refresh();
    return reply ?? {};
  } catch (error) {
    refuse(error.message);
  } finally {
    busyWith.task = "";
  }
}

export async function upload(file, fields) {
  if (file.size > state.upload_bytes) {
    const most = state.upload_bytes / 1e6;
    return refuse(`${file.name} is over ${most} MB. Open it with \`handful label FILE\` instead.`);
  }
  return await act(
    pathOf("upload", { name: file.name, tab, ...fields }),
    file,
    `Reading ${file.name}`,
  );
}

function send(path, edit) {
  const body = { ...edit, id: crypto.randomUUID(), tab };
  const place = placeKey(placeInView());
  // Stored changes are sent again in the order of their names.
  const order = `${Date.now()} ${String(sentCount++).padStart(6, "0")}`;
  const name = `${STORAGE_PREFIX}${param("project")} ${order} ${body.id}`;
  try {
    localStorage.setItem(name, JSON.stringify({ path, body, place }));
  } catch {
    // The storage is full. The change is still sent, unless the page is reloaded first.
  }
  return enqueue({ path, body, place, name });
}

function enqueue(stored) {
  return new Promise((done) => {
    changes.push({ ...stored, done });
    if (unsent().length === 1) drain();
  });
}

async function drain() {
  while (unsent().length) {
    const [next] = unsent();
    try {
      const reply = await ask(next.path, next.body);
      next.step = reply.step;
      localStorage.removeItem(next.name);
      forgetRefusals();
      refresh().catch(() => {}).then(() => next.done(reply)).then(update);
    } catch (error) {
      if (![NOT_OPEN, REFUSED, FAULT].includes(error.status)) {
        connection.trouble = error.message;
        update();
        await pause(1000);
        continue;
      }
      if (error.status === REFUSED) localStorage.removeItem(next.name);
      changes = changes.filter((each) => each !== next);
      refuse(error.message, ["answer", "label"].includes(next.body.kind));
      next.done();
    }
    connection.trouble = "";
  }
}

// Queues the changes that a reload or a closed tab left. The server skips any that it has saved.
function resend() {
  if (!state.work || resentFor === param("project")) return;
  resentFor = param("project");
  for (const name of Object.keys(localStorage).sort()) {
    const isLeft = name.startsWith(STORAGE_PREFIX + resentFor) &&
      !changes.some((each) => each.name === name);
    if (isLeft) enqueue({ ...JSON.parse(localStorage[name]), name });
  }
}

connection.onState = () => {
  const isUnseen = ({ step, place }) => place === state.asked && step > state.work?.step;
  changes = changes.filter((each) => each.step === undefined || isUnseen(each));
  if (!unsent().length) connection.trouble = "";
  resend();
};
