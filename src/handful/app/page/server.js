// The page's one copy of the state, and the requests that keep it current. The state has the fields
// of `State` in payloads.py, and `asked`, which is the key of the place that it is for.

import { go, hrefWith, placeInView, placeKey, queryOf } from "./address.js";
import { update } from "./view.js";

export const state = {};
export const connection = { trouble: "", onState: () => {} };

// The tab's id lasts through a reload. It is in the storage only during the reload, because a
// duplicated tab copies the storage, and must get an id of its own.
export const tab = sessionStorage.tab ?? crypto.randomUUID();
addEventListener("pageshow", () => delete sessionStorage.tab);
addEventListener("pagehide", () => (sessionStorage.tab = tab));

// The advice names the port, because only a page on this port can read the stored changes.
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
  const text = await reply.text();
  const isJson = reply.headers.get("Content-Type") === "application/json";
  throw Object.assign(new Error(isJson ? JSON.parse(text).detail : text), { status: reply.status });
}

export async function ask(path, body, signal) {
  return await (await request(path, body, signal)).json().catch(() => {
    throw new Error(LOST);
  });
}

let watched = {};
let polling; // the controller that can abort the wait for news
let lastSent = 0, lastApplied = 0; // the numbers of requests for the state

// Fetches the state. With `since`, the server first waits a little for news after that number.
export async function refresh(since = -1, signal) {
  const turn = ++lastSent;
  const asked = placeKey(placeInView());
  const reply = await ask(
    pathOf("state", { since: String(since), tab, ...watched.fields }),
    undefined,
    signal,
  );
  const isStale = turn < lastApplied && reply.news <= state.news;
  if (isStale || asked !== placeKey(placeInView())) return;
  lastApplied = turn;
  if (reply.place && placeKey(reply.place) !== asked) go(hrefWith(reply.place), true);
  Object.assign(state, reply, { asked: placeKey(placeInView()) });
  connection.onState();
  update();
}

// Sets further fields for /api/state. If they or the place have changed, the wait for news is
// aborted, so that the state is fetched again at once.
export function watch(fields) {
  const key = JSON.stringify([placeInView(), fields]);
  if (key !== watched.key) polling?.abort();
  watched = { key, fields };
}

export async function pollState() {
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
