// One row at a time. The next rows are already here, so a key never waits for the server, and the
// row on show never changes under the person's fingers.

import { finder, isComposing, newAmong, newFinder } from "./finder.js";
import { busy, button, prose, words } from "./parts.js";
import { allNames, ask, change, link, remembered, state, watch } from "./server.js";
import { h } from "./view.js";

const READING_MILLISECONDS = 250; // an Enter sooner than this was meant for the row before
const card = () => remembered("card", () => ({ row: null, shownAt: 0, next: [], finder: newFinder(), undoing: 0, held: [], known: [] }));
let press;

function show(row) {
  Object.assign(card(), { row, shownAt: performance.now(), finder: newFinder(), isFresh: true });
}

function nextRow(mode) {
  const own = card(), done = new Set([own.row?.key, ...link.changes.map(({ body }) => body.key)]);
  return own.next.shift() ?? (state.mode === mode ? state.queue : []).find(({ key }) => !done.has(key));
}

export function putAway() {
  Object.assign(card(), { row: null, next: [] });
  watch("", "");
}

// Keys that follow an undo are meant for the row that it brings back.
export async function undoing(reply) {
  const own = card();
  own.undoing++;
  const [back] = (await reply)?.rows ?? [];
  own.undoing--;
  if (back && !back.labels) {
    own.next = [own.row, ...own.next].filter((row) => row && row.key !== back.key);
    show(back);
  } else if (back) {
    own.next = own.next.filter(({ key }) => key !== back.key);
    if (own.row?.key === back.key) own.row = null;
  }
  own.shownAt = 0;
}

export function cardKey(event) {
  const isElsewhere = event.target.matches("input:not(.finder), select, dialog *") || (event.key === "Enter" && event.target.matches("a, button, summary"));
  const isScrolling = event.target.matches(".row") && /^Arrow(Up|Down)/.test(event.key);
  if (!card().row || isElsewhere || isScrolling || isComposing(event) || event.ctrlKey || event.metaKey || event.altKey) return;
  if (card().undoing && event.key !== "Tab" ? card().held.push(event) : press(event)) event.preventDefault();
  else if (event.key.length === 1 && event.key !== " ") document.querySelector(".finder").focus();
}

export function rowCard(mode, finished) {
  const own = card();
  if (!own.row && !own.undoing) {
    const next = nextRow(mode);
    if (next) show(next);
  }
  watch(mode, own.row?.key ?? "");
  const { row } = own;
  if (!row) {
    const isOver = state.mode === mode && state.learned >= 0 && !link.changes.length;
    return isOver ? finished : h("div.empty", null, busy(state.learned < 0 ? "The first rows are being read. The first run also downloads the encoder." : "Finding the next row"));
  }
  // A tick goes with its label, when that is renamed or deleted.
  own.finder.picked = own.finder.picked.filter((name) => allNames().includes(name) || !own.known.includes(name));
  own.known = allNames();

  function send(edit) {
    change({ ...edit, key: row.key, seen: row.seen, random: row.random });
    show(nextRow(mode));
  }
  const answer = (labels) => send({ kind: "answer", labels, new: newAmong(labels) });
  const skip = () => send({ kind: "skip" });
  const several = state.multiLabel, { picked } = own.finder;
  const found = finder(own.finder, { id: "option", ranked: row.ranked, several, choose: (name) => answer([name]) });

  // It says whether the key did something other than type.
  press = (event) => {
    const { key, repeat } = event, isBare = !own.finder.typed, text = document.querySelector(".row");
    const page = { PageDown: 1, PageUp: -1 }[key];
    const action = found.actionOf(event)
      || (key === "Enter" && (() => picked.length && answer(picked)))
      || (key === "0" && several && isBare && found.hasNumbers && !picked.length && (() => answer([])))
      || (key === "ArrowRight" && isBare && skip)
      || (page && text.scrollHeight > text.clientHeight && (() => text.scrollBy(0, 0.9 * page * text.clientHeight)));
    // A key that is held down or bounces would label rows that nobody has read.
    const isHasty = key === "Enter" && isBare && own.finder.active === undefined && !picked.length && event.timeStamp - own.shownAt < READING_MILLISECONDS;
    if (action && !isHasty && (!repeat || /^(Arrow(Up|Down)|Page)/.test(key))) action();
    return Boolean(action);
  };
  if (own.held.length && !own.undoing) {
    const event = own.held.shift();
    if (!press(event) && event.key.length === 1) found.type(own.finder.typed + event.key);
    return rowCard(mode, finished);
  }

  const readWhole = async () => Object.assign(row, { text: await ask(`api/text?key=${encodeURIComponent(row.key)}`), isCut: false });
  const hint = (name, action) => h("span", { key: name }, h("kbd", null, name), action);
  const after = (element) => own.isFresh && ((own.isFresh = false), element.querySelector(".finder").focus({ preventScroll: true }));
  return h("div.card.labeller", { "data-key": row.key, "data-random": String(row.random), after },
    h("div", { "aria-live": "polite" }, h("div.row", { key: row.key, tabIndex: 0, role: "region", ariaLabel: `Row ${row.number}` },
      h("p.quiet.place", null, h("span.where", null, `Row ${row.number}`), row.random && h("span.badge", null, "Drawn at random, so the model's guess is hidden")),
      prose(row.text, ".text"), row.isCut && button("The text goes on. Show all of it", readWhole, ".plain"),
      h("dl", null, row.cells.map(([name, cell]) => h("div", null, h("dt", null, words(name)), h("dd", null, words(cell))))))),
    found.view,
    h("div.hints", null,
      found.hasNumbers && hint("1–9", several ? "tick" : "choose"), hint("Enter", several ? "done" : "take the marked one"),
      several && found.hasNumbers && hint("0", "none applies"), hint("→", "skip"), hint("Ctrl Z", "undo"), h("span.grow"),
      several && [button("None applies", () => answer([]), "", { isOff: picked.length > 0 }), button("Done", () => answer(picked), ".primary", { isOff: !picked.length })],
      button("Skip", skip)));
}
