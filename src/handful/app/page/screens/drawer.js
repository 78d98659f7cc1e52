// Review's drawer, in which one row is read in full and corrected.

import { go, href, hrefWith, param, scoped } from "../address.js";
import { chip, chips } from "../editor/chips.js";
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
import { percent } from "../format.js";
import { change } from "../outbox.js";
import {
  button,
  cellList,
  gap,
  iconButton,
  link,
  loaded,
  note,
  row as line,
  voice,
  words,
} from "../parts.js";
import { resource } from "../resources.js";
import { ask, pathOf, state } from "../server.js";
import { h } from "../view.js";
import { labelRows, upToDate, WAITS } from "./answers.js";

const unlisted = resource(); // the open row, if it is not on the page of the list
const explanation = resource();
// `neighbours` are the keys of the rows before and after, which are kept if this row leaves the
// list. `startedFrom` describes the saved labels from which the draft was made.
const ui = scoped(() => ({ draft: null, startedFrom: "", neighbours: [], asksWhy: false }));

export const hasUnsaved = () => Boolean(ui.draft?.isTouched);
export const isOpen = () => Boolean(param("row"));

// Saves any edit, so that it is not lost when the person moves on without saving.
export function leave() {
  if (ui.draft?.isTouched && ui.draft.mentions.length) saveDraft(ui.draft.answer);
  Object.assign(ui, { draft: null, neighbours: [], asksWhy: false });
}

const open = (key) => go(hrefWith({ row: key }), true);

function close() {
  document.querySelector(".list [aria-current] a")?.focus();
  open("");
}

function saveDraft(mentions) {
  const { row, isTouched } = ui.draft;
  const names = mentions.map(({ label }) => label);
  const predicted = row.predicted?.map(({ label }) => label);
  const isAsPredicted = !isTouched && !row.given && String(names) === String(predicted);
  const news = () => `Saved ${row.name}: ${names.join(", ") || "no topic"}.`;
  labelRows([row], () => mentions, news, isAsPredicted);
  ui.draft = null;
}

function saveAndMoveOn(mentions) {
  saveDraft(mentions);
  if (ui.neighbours[1]) open(ui.neighbours[1]);
  else close();
}

export function prepareDrawer(rows) {
  const key = param("row");
  const at = rows.findIndex((row) => row.key === key);
  const { revision, learned } = state.work;
  if (ui.draft?.row.key !== key) leave();
  if (!key) return;
  if (at < 0) unlisted.need(key, [revision, learned], () => ask(pathOf("row", { key })));
  else ui.neighbours = [rows[at - 1]?.key, rows[at + 1]?.key];
  const row = rows[at] ?? (unlisted.value && upToDate(unlisted.value));
  // The draft follows the row's saved labels until the person has touched it.
  const saved = JSON.stringify([row?.given, row?.sides, Boolean(row?.predicted)]);
  const isOutdated = ui.draft && saved !== ui.startedFrom && !ui.draft.isTouched && !ui.draft.typed;
  if (row && (!ui.draft || isOutdated)) {
    Object.assign(ui, { draft: new Draft(row, saveAndMoveOn), startedFrom: saved });
  }
  ui.draft?.followLabels();
  if (ui.asksWhy) explanation.need(key, learned, () => ask(pathOf("why", { key })));
}

export function onKey(event) {
  if (!ui.draft || !isForDraft(event)) return;
  const next = { ArrowLeft: ui.neighbours[0], ArrowRight: ui.neighbours[1] }[event.key];
  if (next && !ui.draft.typed) open(next);
  else if (event.key === "Escape" && !ui.draft.actionOf(event)) close();
  else sendToDraft(ui.draft, event);
}

function dispute({ key, sides, seen, name }) {
  const side = ({ author, mentions }, at) =>
    h(
      "li.row",
      null,
      words(`${author}:`),
      chips(mentions),
      gap(),
      button(
        "Take",
        () => change({ kind: "settle", key, side: at, seen }, `Settled ${name}.`),
        ".small",
        { "aria-label": `Take the answer of ${author}` },
      ),
    );
  return h(
    "section",
    { key: "dispute" },
    h("h3", null, "People disagree"),
    note("The first answer holds until you choose."),
    h("ul.sides", null, sides.map(side)),
  );
}

const why = ({ words: keyWords, nearest }) => [
  keyWords.length > 0 &&
  h("p.small", null, "The words that mattered: ", h("b", null, words(keyWords.join(", ")))),
  nearest.length > 0 &&
  [
    note("Your most similar examples"),
    nearest.map(({ text, label: name }) =>
      h("div.similar", null, voice(text, ".two-lines"), chip({ label: name }))
    ),
  ],
  !keyWords.length && !nearest.length && note("There is no example to compare it with yet."),
];

function clear(row) {
  ui.draft = null;
  labelRows([row], () => null, () => `Cleared ${row.name}.`);
}

function source(row) {
  if (row.given) {
    return [
      h("h3", null, "Your labels"),
      gap(),
      button("Clear", () => clear(row), ".small.quiet"),
    ];
  }
  if (row.predicted) {
    return [
      h("h3", null, "The model’s labels"),
      gap(),
      note(`${percent(Math.min(row.confidence, 0.99), 0)} sure · not checked`),
    ];
  }
  return [
    h("h3", null, "No label yet"),
    gap(),
    row.is_hidden && note("The model’s guess is hidden"),
  ];
}

export function drawDrawer(rows) {
  if (!isOpen()) return;
  const { draft, neighbours } = ui;
  const closer = iconButton("close", "Close the drawer", close);
  if (!draft) {
    return h(
      "aside.drawer",
      { "aria-label": "The row" },
      h("div.card-head", null, gap(), closer),
      loaded(unlisted, "Opening the row", () => null),
    );
  }
  const { row } = draft;
  const at = rows.findIndex(({ key }) => key === row.key);
  const step = (name, title, key) => iconButton(name, title, () => open(key), { isOff: !key });
  const after = (element) => {
    if (element.key !== row.key) element.querySelector(".finder").focus({ preventScroll: true });
    element.key = row.key;
  };
  return h(
    "aside.drawer",
    { "aria-label": row.name, after },
    h(
      "div.card-head",
      null,
      h("h2", null, words(row.name)),
      at >= 0 && note(`${at + 1} of ${rows.length} on this page`),
      gap(),
      step("up", "The row before (←)", neighbours[0]),
      step("down", "The next row (→)", neighbours[1]),
      closer,
    ),
    h(
      "div.contents",
      null,
      h(
        "section",
        null,
        commentText(draft),
        row.is_cut && note("The text goes on."),
        row.waits && row.waits !== "disputed" && note(`${WAITS[row.waits]}.`),
      ),
      row.sides.length > 0 && dispute(row),
      h(
        "section.editor",
        null,
        line(source(row)),
        chosenLabels(draft),
        toneAndPassage(draft),
        finder(draft),
      ),
      h(
        "section",
        null,
        cellList(row.cells),
        note("Labels given here teach the model. Only random rows measure its accuracy."),
        ui.asksWhy ? loaded(explanation, "Working it out", why) : !row.is_hidden && !row.is_blank &&
          line(button("Why does the model say so?", () => (ui.asksWhy = true), ".small")),
      ),
    ),
    h(
      "div.row.go",
      null,
      link("Find similar rows", href("review", { like: row.key }), ".button.quiet"),
      saveButton(draft, row.given || draft.isTouched ? "Save labels" : "Confirm labels"),
    ),
  );
}
