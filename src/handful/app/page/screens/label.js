// The Label screen, which shows one row at a time. The next rows come with the state, so a key
// never waits for the server. New state never replaces the row on show.

import { go, href, hrefWith, lastHref, param, scoped } from "../address.js";
import { chips } from "../editor/chips.js";
import { Draft } from "../editor/draft.js";
import {
  chosenLabels,
  commentText,
  finder,
  isForDraft,
  saveButton,
  sendToDraft,
  toneAndPassage,
} from "../editor/editor.js";
import { counted, quoted } from "../format.js";
import { icon } from "../icons.js";
import { forgetNews } from "../messages.js";
import { change, newAmong, pending, undo } from "../outbox.js";
import {
  busy,
  button,
  caution,
  cellList,
  choice,
  empty,
  gap,
  key,
  link,
  nextStep,
  note,
  row as line,
  unseen,
  voice,
  words,
} from "../parts.js";
import { ask, pathOf, state } from "../server.js";
import { h } from "../view.js";
import { drawProgress, prepareProgress } from "./progress.js";

const MODES = [
  ["mixed", "Teach and measure"],
  ["useful", "Useful only"],
  ["random", "Random only"],
];
const SHOWN_CELLS = 3;
const ui = scoped(() => ({
  draft: null,
  mode: "",
  next: [], // the rows that an undo has pushed back, which come before the server's queue
  last: null, // the row that was saved or skipped last, with its mentions
  undoing: 0, // how many undos are waiting for their replies
  waitingKeys: [], // the key presses that came meanwhile
}));
const modeInView = () => (MODES.some(([mode]) => mode === param("mode")) ? param("mode") : "mixed");

export const watched = () => ({ mode: ui.mode, current_key: ui.draft?.row.key });
export const hasUnsaved = () => Boolean(ui.draft?.isTouched);
export const leave = () => Object.assign(ui, { draft: null, next: [] });

function show(row, restored) {
  const answer = (mentions) => send({ kind: "answer", mentions, new: newAmong(mentions) });
  // After a split, a row starts from those of its earlier topics that are still there.
  const isLive = ({ label }) => state.work.labels.some(({ name }) => name === label);
  const others = row?.waits === "split" && state.work.has_several ? row.earlier.filter(isLive) : [];
  ui.draft = row && new Draft(row, answer, restored ?? (others.length ? others : undefined));
}

function nextRow() {
  const done = new Set([ui.draft?.row.key, ...pending().map((body) => body.key)]);
  const queue = state.labelling?.mode === ui.mode ? state.labelling.queue : [];
  return ui.next.shift() ?? queue.find((row) => !done.has(row.key));
}

function send(edit) {
  const { row } = ui.draft;
  change({ ...edit, key: row.key, seen: row.seen, is_random: row.is_random });
  ui.last = { row, mentions: edit.mentions };
  forgetNews();
  show(nextRow());
}

const skip = () => send({ kind: "skip" });

export function prepare() {
  if (ui.mode !== modeInView()) {
    leave();
    ui.mode = modeInView();
  }
  if (!ui.draft && !ui.undoing) show(nextRow());
  ui.draft?.followLabels();
  // The server may have found the row's passages since it first sent the row.
  const { key: currentKey, passages, evidence } = state.labelling?.current ?? {};
  if (ui.draft && ui.draft.row.key === currentKey && passages.length) {
    Object.assign(ui.draft.row, { passages, evidence: { ...evidence, ...ui.draft.row.evidence } });
  }
  while (ui.draft && !ui.undoing && ui.waitingKeys.length) {
    const event = ui.waitingKeys.shift();
    if (!ui.draft.press(event) && event.key.length === 1) ui.draft.type(ui.draft.typed + event.key);
  }
  prepareProgress();
}

// Shows an undone row again with its labels. Keys pressed meanwhile wait, as they are for that row.
export async function onUndo(reply, again) {
  ui.undoing++;
  const undone = (await reply)?.row;
  Object.assign(ui, { undoing: ui.undoing - 1, last: null });
  if (!undone) return;
  ui.next = ui.next.filter((row) => row.key !== undone.key);
  if (!again && !undone.given) {
    if (ui.draft && ui.draft.row.key !== undone.key) ui.next.unshift(ui.draft.row);
    show(undone, undone.earlier.length ? undone.earlier : undefined);
    ui.draft.shownAt = 0;
  } else if (ui.draft?.row.key === undone.key) ui.draft = null;
}

export function onKey(event) {
  if (!ui.draft || !isForDraft(event)) return;
  const text = document.querySelector(".comment");
  const pages = { PageDown: 1, PageUp: -1 }[event.key];
  if (ui.undoing && event.key !== "Tab") {
    ui.waitingKeys.push(event);
  } else if (event.key === "ArrowRight" && !ui.draft.typed) {
    if (!event.repeat) skip();
  } else if (pages && text.scrollHeight > text.clientHeight) {
    text.scrollBy(0, 0.9 * pages * text.clientHeight);
  } else {
    return sendToDraft(ui.draft, event);
  }
  event.preventDefault();
}

function lastDecision() {
  const { last } = ui;
  const { undo: undoable } = state.work;
  const isSaving = pending().length > 0;
  const isLast = last && (isSaving || undoable?.endsWith(`row ${last.row.number}`));
  const saving = isSaving ? "Saving" : "Saved";
  const verb = last?.mentions ? saving : "Skipped";
  const summary = isLast
    ? [
      icon("tick"),
      h("span", null, `${verb} `, words(last.row.name)),
      voice(`“${last.row.text.slice(0, 200)}”`, ".clip.faint"),
      last.mentions && chips(last.mentions),
    ]
    : h(
      "span.faint.clip",
      null,
      undoable ? `Last change: ${undoable}` : "Each label is saved as you give it.",
    );
  return h(
    "div.row.last",
    null,
    h("div.row.said", { role: "status" }, summary),
    gap(),
    button(
      [icon("undo"), "Undo", unseen(" the last change"), key("Ctrl Z")],
      () => onUndo(undo(false), false),
      ".small",
      { isOff: !undoable && !isSaving },
    ),
  );
}

// Draws the tag that says why this row is asked.
function reasonTag(row) {
  const tag = (kind, ...content) => h("span.tag", { class: kind }, content);
  if (row.is_random) {
    const hidden = state.work.score_column ? "guess and the score are" : "guess is";
    return tag("random", icon("dice"), `Random row: the model’s ${hidden} hidden`);
  }
  if (row.waits === "split") {
    const earlier = row.earlier.map(({ label }) => label).join(", ");
    return tag("split", "Its label was split: ", words(earlier));
  }
  const withGuess = state.work.has_several
    ? "remove any wrong guess, then Enter"
    : "Enter accepts the model’s guess";
  const advice = row.predicted ? withGuess : "it will teach the model";
  return tag("useful", icon("model"), `Useful row: ${advice}`);
}

function about(row) {
  const cells = row.cells.filter(({ role, value }) => role !== "id" || value !== row.name);
  const cell = ({ column, value, role }) =>
    ["date", "question"].includes(role) ? value : `${column}: ${value}`;
  return [
    h(
      "div.row.about",
      null,
      h("b.where", { "data-number": row.number }, words(row.name)),
      h(
        "span.faint.clip",
        null,
        cells.slice(0, SHOWN_CELLS).map((each, at) => [at > 0 && " · ", words(cell(each))]),
      ),
      gap(),
      reasonTag(row),
    ),
    cells.length > SHOWN_CELLS &&
    h(
      "details.cells",
      null,
      h("summary.note", null, `All ${cells.length} columns`),
      cellList(cells),
    ),
  ];
}

const modes = () =>
  choice("Rows to show", MODES, ui.mode, (mode) => go(hrefWith({ mode })), { class: "bare" });

function rowCard() {
  const { draft } = ui;
  const { row } = draft;
  const readWhole = async () =>
    Object.assign(row, { text: await ask(pathOf("text", { key: row.key })), is_cut: false });
  // Each new row takes the focus back to the field.
  const after = (element) => {
    if (element.draft !== draft) element.querySelector(".finder").focus({ preventScroll: true });
    element.draft = draft;
  };
  return h(
    "section.card.labeller",
    {
      "aria-label": "The row to label",
      class: ui.undoing ? "undoing" : "",
      "data-key": row.key,
      "data-random": String(row.is_random),
      after,
    },
    about(row),
    h("div.text", { "aria-live": "polite" }, commentText(draft)),
    row.is_cut &&
      h("div.more", null, button("The text goes on. Show all of it", readWhole, ".small")),
    chosenLabels(draft),
    toneAndPassage(draft),
    finder(draft),
    h(
      "div.row.go",
      null,
      modes(),
      gap(),
      button(["Skip", key("→")], skip, ".quiet"),
      saveButton(draft, "Save and next"),
    ),
  );
}

function noRow() {
  const { labelling, work: { learned, waiting } } = state;
  const isOver = labelling?.mode === ui.mode && learned >= 0 && !pending().length && !ui.undoing;
  const content = isOver
    ? empty(
      "No row is left",
      note(
        waiting.skipped
          ? `You skipped ${counted(waiting.skipped, "row")}.`
          : "There is nothing more to ask.",
      ),
      line(
        waiting.skipped > 0 &&
          link("See the skipped rows", href("review", { source: "waiting" }), ".button"),
        nextStep("See the findings", lastHref("findings")),
      ),
    )
    : h(
      "div.empty",
      null,
      busy(
        learned < 0
          ? "Reading the first rows. The first run also downloads the encoder."
          : "Finding the next row",
      ),
    );
  return h("section.card.waiting", null, content, h("div.row.go", null, modes()));
}

function askedAgain() {
  const { audit, labels } = state.work;
  const newest = labels.reduce((one, other) => (other.id > one.id ? other : one));
  const keep = () => change({ kind: "keep" }, "Kept the random rows' answers.");
  return caution(
    `A new label, such as ${quoted(newest.name)}, may apply to ${
      counted(audit.again, "random row")
    } that you have answered, so they will be asked again. `,
    button("It applies to none of them", keep, ".small"),
  );
}

export const draw = () => [
  h("h1.unseen", null, "Label"),
  h(
    "div.desk",
    null,
    lastDecision(),
    state.work.audit.again > 0 && askedAgain(),
    ui.draft ? rowCard() : noRow(),
  ),
  drawProgress(),
];
