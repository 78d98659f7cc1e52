// The one copy of the state, and the requests that keep it current. payloads.py says what it holds.

import { go, hrefWith, placeInView, placeKey, queryOf } from "./address.js";
import { update } from "./view.js";

export const state = {};
export const connection = { trouble: "", onState: () => {} };

// It lasts through a reload. It is stored only meanwhile, since a duplicated tab copies the storage.
export const tab = sessionStorage.tab ?? crypto.randomUUID();
addEventListener("pageshow", () => delete sessionStorage.tab);
addEventListener("pagehide", () => (sessionStorage.tab = tab));

// Only a page on this port can send the changes that are kept here.
const LOST = "The connection to Handful is lost. If it has stopped, run it again with " +
  `--port ${location.port}, and open the address that it prints.`;

export const pause = (milliseconds) => new Promise((done) => setTimeout(done, milliseconds));
export const pathOf = (name, fields = {}) =>
  `api/${name}?${queryOf({ ...placeInView(), ...fields })}`;
export const isCurrent = () => state.asked === placeKey(placeInView());

export async function request(path, body, signal) {
  const options = { signal };
  if (body !== undefined) Object.assign(options, { method: "POST", body });
  if (body !== undefined && !(body instanceof Blob)) {
    Object.assign(options, {
      body: JSON.stringify(body),
      headers: { "Content-Type": "application/json" },
    });
  }
  const reply = await fetch(path, options).catch(() => {
    throw new Error(LOST);
  });
  if (reply.ok) return reply;
  const text = await reply.text(),
    isJson = reply.headers.get("Content-Type") === "application/json";
  throw Object.assign(new Error(isJson ? JSON.parse(text).detail : text), { status: reply.status });
}

export async function ask(path, body, signal) {
  return await (await request(path, body, signal)).json().catch(() => {
    throw new Error(LOST);
  });
}

let watched = {}, polling, sent = 0, drawn = 0;

export async function refresh(since = -1, signal) {
  const turn = ++sent, asked = placeKey(placeInView());
  const reply = await ask(
    pathOf("state", { since: String(since), tab, ...watched.card }),
    undefined,
    signal,
  );
  const isStale = turn < drawn && reply.news <= state.news;
  if (isStale || asked !== placeKey(placeInView())) return;
  drawn = turn;
  if (reply.place && placeKey(reply.place) !== asked) go(hrefWith(reply.place), true);
  Object.assign(state, reply, { asked: placeKey(placeInView()) });
  connection.onState();
  update();
}

// A wait for news is given up when the tab moves to another question, or its card to another row.
export function watch(card) {
  const key = JSON.stringify([placeInView(), card]);
  if (key !== watched.key) polling?.abort();
  watched = { key, card };
}

export async function follow() {
  let since = -1;
  while (true) {
    polling = new AbortController();
    try {
      await refresh(since, polling.signal);
      since = polling.signal.aborted || !isCurrent() ? -1 : state.news;
    } catch (error) {
      since = -1;
      if (polling.signal.aborted) continue;
      connection.trouble = error.message;
      update();
      await pause(1000);
    }
  }
}
