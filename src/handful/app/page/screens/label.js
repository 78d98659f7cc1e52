// Label: one row at a time. The next rows are already here, so a key never waits for the server, and
// the row on show never changes under the person's fingers.

import { go, href, hrefWith, lastHref, param, scoped } from "../address.js";
import { chips } from "../editor/chips.js";
import { Draft } from "../editor/draft.js";
import {
  chosen,
  comment,
  details,
  finder,
  isForDraft,
  saveButton,
  sendToDraft,
} from "../editor/editor.js";
import { counted, quoted } from "../format.js";
import { icon } from "../icons.js";
import { forgetNews } from "../messages.js";
import { change, newAmong, pending, undo } from "../outbox.js";
import {
  busy,
  button,
  caution,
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

const MODES = [["mixed", "Teach and measure"], ["useful", "Useful only"], [
  "random",
  "Random only",
]];
const SHOWN_CELLS = 3;
// `next` are the rows that an undo has pushed back, and `held` the keys that wait for its reply.
const ui = scoped(() => ({ draft: null, mode: "", next: [], last: null, undoing: 0, held: [] }));
const modeInView = () => (MODES.some(([mode]) => mode === param("mode")) ? param("mode") : "mixed");

export const watched = () => ({ mode: ui.mode, holding: ui.draft?.row.key });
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
  if (ui.mode !== modeInView()) Object.assign(leave(), { mode: modeInView() });
  if (!ui.draft && !ui.undoing) show(nextRow());
  ui.draft?.followLabels();
  const { key: heldKey, passages, evidence } = state.labelling?.held ?? {};
  if (ui.draft && ui.draft.row.key === heldKey && passages.length) {
    Object.assign(ui.draft.row, { passages, evidence: { ...evidence, ...ui.draft.row.evidence } });
  }
  while (ui.draft && !ui.undoing && ui.held.length) {
    const event = ui.held.shift();
    if (!ui.draft.press(event) && event.key.length === 1) ui.draft.type(ui.draft.typed + event.key);
  }
  prepareProgress();
}

// An undone row comes back with its labels. Keys that follow the undo are meant for that row.
export async function onUndo(reply, again) {
  ui.undoing++;
  const back = (await reply)?.row;
  Object.assign(ui, { undoing: ui.undoing - 1, last: null });
  if (!back) return;
  ui.next = ui.next.filter((row) => row.key !== back.key);
  if (!again && !back.given) {
    if (ui.draft && ui.draft.row.key !== back.key) ui.next.unshift(ui.draft.row);
    show(back, back.earlier.length ? back.earlier : undefined);
    ui.draft.shownAt = 0;
  } else if (ui.draft?.row.key === back.key) ui.draft = null;
}

export function onKey(event) {
  if (!ui.draft || !isForDraft(event)) return;
  const text = document.querySelector(".comment"), pages = { PageDown: 1, PageUp: -1 }[event.key];
  if (ui.undoing && event.key !== "Tab") ui.held.push(event);
  else if (event.key === "ArrowRight" && !ui.draft.typed) event.repeat || skip();
  else if (pages && text.scrollHeight > text.clientHeight) {
    text.scrollBy(0, 0.9 * pages * text.clientHeight);
  } else return sendToDraft(ui.draft, event);
  event.preventDefault();
}

function lastDecision() {
  const { last } = ui, { undo: undoable } = state.work, isSaving = pending().length > 0;
  const isLast = last && (isSaving || undoable?.endsWith(`row ${last.row.number}`));
  const verb = last?.mentions ? (isSaving ? "Saving" : "Saved") : "Skipped";
  const said = isLast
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
    h("div.row.said", { role: "status" }, said),
    gap(),
    button(
      [icon("undo"), "Undo", unseen(" the last change"), key("Ctrl Z")],
      () => onUndo(undo(false), false),
      ".small",
      { isOff: !undoable && !isSaving },
    ),
  );
}

function about(row) {
  const cells = row.cells.filter(({ role, value }) => role !== "id" || value !== row.name);
  const cell = (
    { column, value, role },
  ) => (["date", "question"].includes(role) ? value : `${column}: ${value}`);
  const tags = {
    random: [
      icon("dice"),
      `Random row: the model’s guess${
        state.work.score_column ? " and the score are" : " is"
      } hidden`,
    ],
    split: ["Its label was split: ", words(row.earlier.map(({ label }) => label).join(", "))],
    useful: [
      icon("model"),
      row.predicted
        ? (state.work.has_several
          ? "Useful row: remove any wrong guess, then Enter"
          : "Useful row: Enter accepts the model’s guess")
        : "Useful row: it will teach the model",
    ],
  };
  const kind = row.is_random ? "random" : row.waits === "split" ? "split" : "useful";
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
      h("span.tag", { class: kind }, tags[kind]),
    ),
    cells.length > SHOWN_CELLS &&
    h(
      "details.cells",
      null,
      h("summary.note", null, `All ${cells.length} columns`),
      h(
        "dl",
        null,
        cells.map((
          { column, value },
        ) => [h("dt", null, words(column)), h("dd", null, words(value))]),
      ),
    ),
  ];
}

const modes = () =>
  choice("Rows to show", MODES, ui.mode, (mode) => go(hrefWith({ mode })), { class: "bare" });

function work() {
  const { draft } = ui, { row } = draft;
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
      "data-key": row.key,
      "data-random": String(row.is_random),
      after,
    },
    about(row),
    h("div.text", { "aria-live": "polite" }, comment(draft)),
    row.is_cut &&
      h("div.more", null, button("The text goes on. Show all of it", readWhole, ".small")),
    chosen(draft),
    details(draft),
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
  const { audit, labels } = state.work,
    newest = labels.reduce((one, other) => (other.id > one.id ? other : one));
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
    ui.draft ? work() : noRow(),
  ),
  drawProgress(),
];
