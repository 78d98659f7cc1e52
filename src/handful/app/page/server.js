// The one copy of the state, and all talk with the server. Changes go out in order, and one that
// fails is kept and sent again.

import { render } from "./view.js";

export const state = {};
// `changes` are those that the state does not show yet. One that is saved has its `step`.
export const link = { changes: [], trouble: "", refusals: [], uploading: "" };
export const watching = { mode: "", holding: "" }; // what the card needs
// It lasts through a reload. It is stored only meanwhile, since a duplicated tab copies the storage.
export const tab = sessionStorage.tab ?? crypto.randomUUID();
addEventListener("pageshow", () => delete sessionStorage.tab);
addEventListener("pagehide", () => (sessionStorage.tab = tab));
const KEPT = "handful-change ";
const OTHER_SHEET = 409, REFUSED = 422, FAULT = 500;
// Only a page on this port can send what is kept here.
const LOST = `The connection to Handful is lost. If it has stopped, run it again with --port ${location.port}, and open the address that it prints.`;
const pause = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));

export const unsent = () => link.changes.filter(({ step }) => step === undefined);

// It stays until the person dismisses it.
export function refuse(message) {
  if (!link.refusals.includes(message)) link.refusals.push(message);
  render();
}

export async function request(path, body, signal) {
  const isJson = body !== undefined && !(body instanceof Blob);
  const options = body === undefined ? {} : { method: "POST", body: isJson ? JSON.stringify(body) : body };
  if (isJson) options.headers = { "Content-Type": "application/json" };
  const reply = await fetch(path, { ...options, signal }).catch(() => {
    throw new Error(LOST);
  });
  if (reply.ok) return reply;
  const text = await reply.text();
  const message = reply.headers.get("Content-Type") === "application/json" ? JSON.parse(text).detail : text;
  throw Object.assign(new Error(message), { status: reply.status });
}

export const ask = async (path, body, signal) => (await request(path, body, signal)).json();

// For what is not kept in the project's log, such as opening a file. It says whether that worked.
export async function act(path, body = {}) {
  while (unsent().length && !link.trouble) await pause(20);
  try {
    await ask(path, body);
    await refresh();
    return true;
  } catch (error) {
    refuse(error.message);
    return false;
  }
}

export async function upload(file, options) {
  if (file.size > state.uploadBytes) return refuse(`${file.name} is over ${state.uploadBytes / 1e6} MB. Open it with \`handful label FILE\` instead.`);
  link.uploading = file.name;
  const query = new URLSearchParams({ name: file.name, about: state.about ?? "", tab, ...options });
  return act(`api/upload?${query}`, file).finally(() => (link.uploading = ""));
}

let polling, asked = 0, drawn = 0;

async function refresh(since = -1, signal) {
  const turn = ++asked, { mode, holding } = watching;
  const found = await ask(`api/state?${new URLSearchParams({ since, tab, holding, ...(mode && { mode }) })}`, undefined, signal);
  if (turn < drawn && found.news <= state.news) return;
  drawn = turn;
  for (const name of Object.keys(state)) delete state[name];
  Object.assign(state, found);
  link.changes = link.changes.filter(({ step, body }) => step === undefined || (step > state.step && body.about === state.about));
  if (!unsent().length) link.trouble = "";
  resend();
  render();
}

export function watch(mode, holding) {
  if (mode === watching.mode && holding === watching.holding) return;
  Object.assign(watching, { mode, holding });
  polling?.abort();
}

export async function follow() {
  for (let since = -1; ; ) {
    polling = new AbortController();
    try {
      await refresh(since, polling.signal);
      since = polling.signal.aborted ? -1 : state.news;
    } catch (error) {
      since = -1;
      if (polling.signal.aborted) continue;
      link.trouble = error.message;
      render();
      await pause(1000);
    }
  }
}

// It resolves to the server's reply once the state shows the change, or to undefined if it was refused.
function enqueue(path, body, name) {
  return new Promise((done) => {
    link.changes.push({ path, body, name, done });
    if (unsent().length === 1) drain();
  });
}

let sent = 0;
function send(path, edit) {
  const body = { ...edit, id: crypto.randomUUID(), about: state.about, tab };
  const name = `${KEPT}${state.about} ${Date.now()} ${String(sent++).padStart(6, "0")} ${body.id}`;
  try {
    localStorage.setItem(name, JSON.stringify({ path, body }));
  } catch {} // without storage, only a reload can lose what has not been sent
  return enqueue(path, body, name);
}

// An edit of something that was drawn earlier says how old that is, as `seen`.
export const change = (edit) => send("api/change", { seen: state.step, ...edit });
export const undo = (again) => send(`api/undo?again=${again}`, {});

// What a reload or a closed tab left unsent. The server passes over what it has already.
let resentFor;
function resend() {
  if (!state.open || resentFor === state.about) return;
  resentFor = state.about;
  for (const name of Object.keys(localStorage).sort()) {
    if (!name.startsWith(KEPT + state.about) || link.changes.some((own) => own.name === name)) continue;
    const { path, body } = JSON.parse(localStorage[name]);
    enqueue(path, body, name);
  }
}

async function drain() {
  for (let next; ([next] = unsent()).length; ) {
    try {
      const reply = await ask(next.path, next.body);
      next.step = reply.step;
      localStorage.removeItem(next.name);
      const { done } = next;
      refresh().catch(() => {}).then(() => done(reply));
    } catch (error) {
      if (![OTHER_SHEET, REFUSED, FAULT].includes(error.status)) {
        link.trouble = error.message;
        render();
        await pause(1000);
        continue;
      }
      if (error.status === REFUSED) localStorage.removeItem(next.name);
      link.changes = link.changes.filter((own) => own !== next);
      refuse(error.message);
      next.done();
    }
    link.trouble = "";
  }
}

// What a screen shows beyond the state. It is fetched again when its `version` changes, and the old
// value stays until then. When its `subject` changes, the old value is wrong, and goes at once.
const resources = new Map();

export function resource(name, subject, version, load) {
  [subject, version] = [JSON.stringify([state.about, subject]), JSON.stringify([version, !link.trouble])];
  if (!resources.has(name)) resources.set(name, { isLoading: false });
  const own = resources.get(name);
  if (own.subject !== subject) Object.assign(own, { subject, version: undefined, value: undefined, error: "" });
  if (own.version !== version && !own.isLoading) {
    Object.assign(own, { version, isLoading: true });
    load().then((value) => ({ value, error: "" }), (error) => ({ error: error.message })).then((found) => {
      Object.assign(own, own.subject === subject && found, { isLoading: false });
      render();
    });
  }
  return own;
}

// What the person has chosen on a screen, such as its filters. It lasts while the question is shown.
const choices = new Map();
export function remembered(name, make) {
  const key = `${state.about} ${name}`;
  if (!choices.has(key)) choices.set(key, make());
  return choices.get(key);
}

export const labelNames = () => state.labels.map(({ name }) => name);

// With those that are on their way to the server.
export const allNames = () => [...new Set([...labelNames(), ...link.changes.flatMap(({ body }) => body.new ?? [])])];
