// Changes go out in order. Each is kept in the browser until it is saved, and is sent again if not.

import { param, placeInView, placeKey } from "./address.js";
import { forgetRefusals, refuse, tell } from "./messages.js";
import { ask, connection, pathOf, pause, refresh, state, tab } from "./server.js";
import { update } from "./view.js";

const KEPT = "handful-change ";
const NOT_OPEN = 409, REFUSED = 422, FAULT = 500;
let changes = [], count = 0, resentFor;

export const undoneSteps = new Set();
export const busyWith = { task: "" };
export const unsent = () => changes.filter(({ step }) => step === undefined);
// The bodies of this question's changes that the state does not show yet.
export const pending = () =>
  changes.filter(({ place }) => place === placeKey(placeInView())).map(({ body }) => body);

// With those that are on their way to the server.
export function labelNames() {
  const made = pending().flatMap((body) => body.new ?? []);
  return [...new Set([...state.work.labels.map(({ name }) => name), ...made])];
}

export const newAmong = (mentions) =>
  mentions.map(({ label }) => label).filter((name) => !labelNames().includes(name));

// An edit of something that was drawn earlier says how old that is, as `seen`. The promise gives the
// server's reply once the state shows the change, or undefined if it was refused.
export async function change(edit, news) {
  const reply = await send(pathOf("change"), { seen: state.work.step, ...edit });
  if (reply && news) tell(news, { canUndo: true });
  return reply;
}

export async function undo(again) {
  const reply = await send(pathOf("undo", { again }), {});
  if (!reply?.title) return reply;
  undoneSteps[again ? "delete" : "add"](reply.undone_step);
  tell(`${again ? "Redid" : "Undid"} ${reply.title}.`);
  return reply;
}

export async function allSent() {
  while (changes.length && !connection.trouble) await pause(20);
}

// For what is not a step in the project's log, such as opening a file. It gives undefined on failure.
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
  const body = { ...edit, id: crypto.randomUUID(), tab }, place = placeKey(placeInView());
  const name = `${KEPT}${param("project")} ${Date.now()} ${
    String(count++).padStart(6, "0")
  } ${body.id}`;
  try {
    localStorage.setItem(name, JSON.stringify({ path, body, place }));
  } catch {
    // With a full storage, only a reload can lose what has not been sent.
  }
  return enqueue({ path, body, place, name });
}

function enqueue(kept) {
  return new Promise((done) => {
    changes.push({ ...kept, done });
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

// What a reload or a closed tab left unsent. The server passes over what it has already.
function resend() {
  if (!state.work || resentFor === param("project")) return;
  resentFor = param("project");
  for (const name of Object.keys(localStorage).sort()) {
    const isLeft = name.startsWith(KEPT + resentFor) && !changes.some((each) => each.name === name);
    if (isLeft) enqueue({ ...JSON.parse(localStorage[name]), name });
  }
}

connection.onState = () => {
  const isUnseen = ({ step, place }) => place === state.asked && step > state.work?.step;
  changes = changes.filter((each) => each.step === undefined || isUnseen(each));
  if (!unsent().length) connection.trouble = "";
  resend();
};
