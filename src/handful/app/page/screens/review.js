// The Review screen: searching and filtering rows, and correcting them singly or many at once.

import { go, href, hrefWith, lastHref, param, scoped } from "../address.js";
import { chips, markedText, TONES } from "../editor/chips.js";
import { Draft } from "../editor/draft.js";
import {
  chosenLabels,
  finder,
  isForDraft,
  saveButton,
  sendToDraft,
  toneAndPassage,
} from "../editor/editor.js";
import { counted, number, percent, sum } from "../format.js";
import { icon } from "../icons.js";
import {
  button,
  dialog,
  empty,
  gap,
  headingCells,
  link,
  loaded,
  nextStep,
  note,
  segments,
  unseen,
  words,
} from "../parts.js";
import { resource } from "../resources.js";
import { ask, pathOf, state } from "../server.js";
import { h } from "../view.js";
import { labelRows, upToDate, WAITS } from "./answers.js";
import * as drawer from "./drawer.js";
import { drawFilters, filter, prepareFilters, search } from "./filters.js";
import { drawFixes, prepareFixes } from "./fixes.js";

const page = resource();
// `listed` is the search that the ticks belong to, and `bulk` is the draft for all ticked rows.
const ui = scoped(() => ({ ticked: new Set(), listed: "", bulk: null }));
const isFixing = () => param("source") === "fixes";
const listedRows = () => (isFixing() ? [] : page.value?.rows.map(upToDate) ?? []);

export const { hasUnsaved, leave, onKey } = drawer;

export function prepare() {
  const { revision, learned, tuning, labels } = state.work;
  const asked = search();
  if (ui.listed !== JSON.stringify(asked)) {
    Object.assign(ui, { listed: JSON.stringify(asked), ticked: new Set() });
  }
  if (isFixing()) prepareFixes();
  else {
    prepareFilters();
    // The words are not part of the subject, so that the old rows stay while a search is typed.
    const filters = { ...asked, query: { ...asked.query, words: "" } };
    const subject = [labels.map(({ name }) => name), filters];
    page.need(
      subject,
      [asked, revision, learned, tuning.stage, state.work.share_read === 1],
      () => ask(pathOf("rows"), asked),
    );
  }
  drawer.prepareDrawer(listedRows());
}

function sources() {
  const { rows, labelled, predicted, doubtful, waiting, teacher } = state.work;
  const source = param("source");
  const choices = [
    ["", "All", rows],
    ["person", "Yours", labelled],
    ["model", "The model’s", predicted],
    ["doubtful", "Doubtful", doubtful],
    ["waiting", "Waiting", sum(Object.values(waiting))],
  ];
  if (teacher.answered) choices.push(["teacher", "The teacher’s", teacher.answered]);
  if (source === "disagrees") choices.push([source, "The teacher disagrees"]);
  choices.push(["fixes", "Fixes"]);
  const total = (count) => count !== undefined && h("span.note", null, number(count));
  const named = choices.map(([value, name, count]) => [value, [name, total(count)]]);
  return segments("Which rows", named, source, (chosen) => filter({ source: chosen }));
}

function waitingReasons() {
  const reasons = Object.entries(state.work.waiting);
  const isBlind = reasons.some(([reason]) => ["again", "drawn"].includes(reason));
  const line = ([reason, count]) =>
    h("span.tag", { key: reason }, h("b", null, number(count)), WAITS[reason]);
  return reasons.length > 0 &&
    h(
      "div.row.reasons",
      null,
      reasons.map(line),
      isBlind && link("Answer the random rows", href("label", { mode: "random" }), ".link.small"),
    );
}

function labelledBy(row) {
  if (row.given) return h("span.by.you", null, icon("tick"), "You");
  if (row.predicted) {
    return h(
      "span.by",
      { title: `The model is ${percent(row.confidence, 0)} sure` },
      icon("model"),
      "Model",
    );
  }
  return row.is_hidden && h("span.by", null, icon("dice"), "Hidden");
}

function remarkOn(row) {
  if (row.waits) return WAITS[row.waits];
  if (row.is_hidden) return "Kept for a random row";
  return row.is_blank && !row.given && !row.predicted ? "Says nothing" : "";
}

function answerCell(row) {
  const mentions = row.given ?? row.predicted;
  const remark = remarkOn(row);
  return [
    mentions && chips(mentions, !row.given),
    remark && note(remark),
    row.teacher &&
    note("Teacher: ", words(row.teacher.map((each) => each.label).join(", ") || "no label")),
  ];
}

function tickBox(name, rows) {
  function onchange({ target }) {
    for (const { key } of rows) {
      if (target.checked) ui.ticked.add(key);
      else ui.ticked.delete(key);
    }
  }
  return h("input", {
    type: "checkbox",
    "aria-label": name,
    checked: rows.every(({ key }) => ui.ticked.has(key)),
    onchange,
  });
}

function table(rows) {
  const { score_column, has_several } = state.work;
  const searched = param("words").split(/\s+/).map((passage) => ({ passage }));
  const line = (row) => {
    const to = hrefWith({ row: row.key });
    function open(event) {
      if (!event.target.closest("a, input") && !getSelection().toString()) go(to);
    }
    return h(
      "tr",
      { key: row.key, "aria-current": row.key === param("row") ? "true" : null, onclick: open },
      h("td", null, tickBox(`Tick ${row.name}`, [row])),
      h(
        "th.faint",
        { scope: "row" },
        h("a.name", { href: to, "data-number": row.number }, words(row.name)),
      ),
      h("td", null, markedText(row.text.slice(0, 600), searched, { class: "two-lines" })),
      score_column &&
        h(
          "td.number.wide-only",
          null,
          h("p.clip", null, row.cells.find(({ column }) => column === score_column)?.value),
        ),
      h("td.wide-only", null, labelledBy(row)),
      h("td", null, answerCell(row)),
    );
  };
  const headings = [
    ["Row", "name"],
    ["Comment", ""],
    score_column && ["Score", "number score wide-only"],
    ["Labelled by", "source wide-only"],
    [has_several ? "Topics" : "Label", "answer"],
  ];
  return h(
    "table.grid.list",
    null,
    h(
      "thead",
      null,
      h(
        "tr",
        null,
        h("th.tick", { scope: "col" }, tickBox("Tick all rows on this page", rows)),
        headingCells(headings.filter(Boolean)),
      ),
    ),
    h("tbody", null, rows.map(line)),
  );
}

// Opens the dialog that labels all of these rows. With several labels a row, the new ones are added
// to those that a person has given it.
function labelTogether(rows) {
  function withEarlier(row, mentions) {
    const earlier = state.work.has_several ? row.given ?? [] : [];
    const isReplaced = (old) => mentions.some(({ label }) => label === old.label);
    return [...earlier.filter((old) => !isReplaced(old)), ...mentions];
  }
  function save(mentions) {
    const news = (count) => `Labelled ${counted(count, "row")}.`;
    labelRows(rows, (row) => withEarlier(row, mentions), news);
    Object.assign(ui, { bulk: null, ticked: new Set() });
  }
  ui.bulk = new Draft({ name: counted(rows.length, "row"), passages: [] }, save);
}

function bulkDialog() {
  const { bulk } = ui;
  const onkeydown = (event) => isForDraft(event) && sendToDraft(bulk, event);
  return dialog(
    `Label ${bulk.row.name}`,
    () => (ui.bulk = null),
    h(
      "div.bulk",
      { onkeydown },
      chosenLabels(bulk),
      toneAndPassage(bulk),
      finder(bulk),
      state.work.has_several && h("div.row.go", null, saveButton(bulk, "Add to them")),
    ),
  );
}

function bulkActions(rows) {
  const run = (answerOf, verb, confirms) => () => {
    ui.ticked.clear();
    return labelRows(rows, answerOf, (count) => `${verb} ${counted(count, "row")}.`, confirms);
  };
  return h(
    "div.row.bulk-actions",
    null,
    h("b", null, `${number(rows.length)} ticked`),
    button("Confirm predictions", run((row) => row.predicted, "Confirmed", true), ".small", {
      isOff: !rows.some((row) => row.predicted),
    }),
    button(
      state.work.has_several ? "Add a topic" : "Give a label",
      () => labelTogether(rows),
      ".small",
    ),
    button("Clear labels", run((row) => (row.given ? null : undefined), "Cleared"), ".small", {
      isOff: !rows.some((row) => row.given),
    }),
    note(
      "Predictions that are confirmed together teach the model, but the counts do not take them as certain.",
    ),
  );
}

function list({ total, size, start }) {
  const rows = listedRows();
  const ticked = rows.filter(({ key }) => ui.ticked.has(key));
  if (!rows.length) {
    return param("source") === "waiting" ? empty("Nothing is waiting") : empty(
      "No row matches",
      note("Try searching by meaning."),
      link("Clear the filters", href("review"), ".button"),
    );
  }
  const turn = (name, to) =>
    to >= 0 && to < total && link(name, hrefWith({ start: to, row: "" }), ".button.small");
  const legend = state.work.has_tones &&
    h(
      "span.row.legend.wide-only",
      { "aria-hidden": "true" },
      TONES.map((tone) => h("span.sign", { class: tone }, tone)),
    );
  return [
    ticked.length > 0 && bulkActions(ticked),
    (param("topic") || param("theme")) &&
    h(
      "p.note.matched",
      null,
      h("b", null, counted(total, "row")),
      ". A share in the findings can stand for more rows. It includes those that are hidden until you label them at random, and an audit corrects it.",
    ),
    table(rows),
    h(
      "div.row.foot",
      null,
      h(
        "span.note",
        { role: "status" },
        `${number(start + 1)}–${number(start + rows.length)} of ${counted(total, "row")}`,
      ),
      gap(),
      legend,
      turn("Previous", start - size),
      turn("Next", start + size),
    ),
  ];
}

export const draw = () => [
  h(
    "section.rows",
    null,
    h(
      "div.title",
      null,
      h("h1", null, "Review", unseen(" rows")),
      sources(),
      gap(),
      drawer.isOpen()
        ? link(["Findings", icon("go")], lastHref("findings"), ".button")
        : nextStep("Findings", lastHref("findings")),
    ),
    isFixing() ? drawFixes() : [
      drawFilters(),
      param("source") === "waiting" && waitingReasons(),
      h("div.card", null, loaded(page, "Searching", list)),
    ],
  ),
  drawer.drawDrawer(listedRows()),
  ui.bulk && bulkDialog(),
];
