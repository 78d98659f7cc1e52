// Talking to the server. Changes go out in order, and one that fails is kept and sent again.

export const state = { open: false };
export const link = { waiting: [], trouble: "", refusal: "" };
const listeners = new Set();
const KEPT = "handful-change ";
const OTHER_SHEET = 409, REFUSED = 422;
const LOST = "The connection to Handful is lost. Check that `handful label` is still running.";

const tell = () => listeners.forEach((listener) => listener());
const pause = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));

export function listen(listener) {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function refuse(message) {
  link.refusal = message;
  tell();
}

export async function request(path, body) {
  const isJson = body !== undefined && !(body instanceof Blob);
  const options = body === undefined ? {} : { method: "POST", body: isJson ? JSON.stringify(body) : body };
  if (isJson) options.headers = { "Content-Type": "application/json" };
  const reply = await fetch(path, options).catch(() => {
    throw new Error(LOST);
  });
  if (reply.ok) return reply;
  const { detail } = await reply.json().catch(() => ({}));
  const message = typeof detail === "string" ? detail : `The request failed (status ${reply.status}).`;
  throw Object.assign(new Error(message), { status: reply.status });
}

export const ask = async (path, body) => (await request(path, body)).json();

export async function refresh(since = -1) {
  const found = await ask(`api/state?since=${since}`);
  if (since < 0 && found.news < state.news) return;
  Object.assign(state, found);
  if (!link.waiting.length) link.trouble = "";
  tell();
}

export async function follow() {
  for (;;) {
    try {
      await refresh(state.news);
      resend();
    } catch (error) {
      link.trouble = error.message;
      tell();
      await pause(1000);
    }
  }
}

// It resolves to the server's reply, or to undefined if the change was refused.
function enqueue(path, body, name) {
  link.refusal = "";
  return new Promise((done) => {
    if (link.waiting.push({ path, body, name, done }) === 1) drain();
    tell();
  });
}

export function change(edit) {
  const body = { ...edit, id: crypto.randomUUID(), about: state.about };
  const name = `${KEPT}${state.about} ${Date.now()} ${String(link.waiting.length).padStart(6, "0")} ${body.id}`;
  try {
    localStorage.setItem(name, JSON.stringify(body));
  } catch {} // without storage, only a reload can lose what has not been sent
  return enqueue("api/change", body, name);
}

export const undo = () => enqueue("api/undo", { id: crypto.randomUUID() }, "");

// What a reload or a closed tab left unsent. The server passes over what it has already.
let resentFor;
function resend() {
  if (!state.open || resentFor === state.about) return;
  resentFor = state.about;
  for (const name of Object.keys(localStorage).sort()) {
    if (name.startsWith(KEPT + state.about)) enqueue("api/change", JSON.parse(localStorage[name]), name);
  }
}

async function drain() {
  while (link.waiting.length) {
    const { path, body, name, done } = link.waiting[0];
    let reply, isKept;
    try {
      reply = (await ask(path, body)) ?? true;
    } catch (error) {
      isKept = error.status === OTHER_SHEET;
      if (!isKept && error.status !== REFUSED) {
        link.trouble = error.message;
        tell();
        await pause(1000);
        continue;
      }
      link.refusal = error.message;
    }
    if (!isKept) localStorage.removeItem(name);
    link.trouble = "";
    link.waiting.shift();
    done(reply);
    if (!link.waiting.length) return tell();
  }
}
