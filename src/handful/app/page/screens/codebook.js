// The Codebook screen: the labels in two levels, beside the topics that Handful proposes.

import { href, lastHref, scoped } from "../address.js";
import { download } from "../downloads.js";
import { matches } from "../editor/matching.js";
import { counted, number, percent, quoted, sum } from "../format.js";
import { icon } from "../icons.js";
import { showNews } from "../messages.js";
import { change, upload } from "../outbox.js";
import {
  button,
  card,
  filePicker,
  form,
  gap,
  heading,
  headingCells,
  iconButton,
  input,
  key,
  link,
  meter,
  nextStep,
  note,
  unseen,
  words,
  wrapping,
} from "../parts.js";
import { state } from "../server.js";
import { h } from "../view.js";
import { costOfANewLabel, edit, editingDialog, editTheme } from "./editing.js";
import { drawProposals, prepareProposals } from "./proposals.js";
import { teacherCard } from "./teacher.js";

const ui = scoped(() => ({ typed: "" }));
export const prepare = prepareProposals;

async function add() {
  const { typed } = ui;
  ui.typed = "";
  if (typed.trim() && !(await change({ kind: "name", typed }, `Added ${quoted(typed.trim())}.`))) {
    ui.typed ||= typed;
  }
}

async function importCodebook(file) {
  if (await upload(file, { use: "codebook" })) {
    showNews(state.work.latest_notices.at(-1).text, { canUndo: true });
  }
}

function nearName() {
  const near = matches(ui.typed.split(",").at(-1), state.work.labels).find(({ isNear }) => isNear);
  return near && h("b", null, `There is already a topic ${quoted(near.name)}. `);
}

function table() {
  const { labels, family_rows, has_several, rows } = state.work;
  const totalOf = ({ given, predicted }) => given + predicted;
  const all = Math.max(1, has_several ? rows : sum(labels.map(totalOf)));
  const highest = Math.max(1, ...labels.map(totalOf));
  const figures = (counts, name, to, bar) => [
    h("td.number", null, number(counts.given)),
    h(
      "td.number",
      null,
      h(
        "a.link",
        { href: to, "aria-label": `${counted(totalOf(counts), "row")} of ${name}` },
        number(totalOf(counts)),
      ),
    ),
    h("td.wide-only", null, bar && meter(totalOf(counts) / highest, ".share")),
    h("td.number", null, percent(totalOf(counts) / all)),
  ];
  function theme({ parent, id }) {
    const [given, predicted] = family_rows[parent];
    return h(
      "tr.theme",
      { key: `theme ${parent}` },
      h("th", { scope: "rowgroup" }, words(parent)),
      figures({ given, predicted }, parent, href("review", { theme: id })),
      h("td", null, iconButton("pen", `Rename the theme ${parent}`, () => editTheme(parent))),
    );
  }
  const topic = (label) =>
    h(
      "tr",
      { key: label.id },
      h(
        "th",
        { scope: "row" },
        h(
          "div.row.topic",
          { class: label.parent ? "child" : "" },
          label.key ? key(label.key) : h("span.no-key"),
          h(
            "div",
            null,
            h("span.name", null, wrapping(label.child)),
            label.description &&
              h("p.note.clip", { title: label.description }, words(label.description)),
          ),
        ),
      ),
      figures(label, label.name, href("review", { topic: label.id }), true),
      h("td", null, iconButton("pen", `Edit ${label.name}`, () => edit(label))),
    );
  const lines = labels.map((label, at) => {
    const startsTheme = label.parent && label.parent !== labels[at - 1]?.parent;
    return [startsTheme && theme(label), topic(label)];
  });
  const headings = [
    ["Theme and topic", ""],
    ["By you", "number given"],
    ["In all", "number all"],
    [unseen("Bar"), "bar wide-only"],
    ["Share", "number share"],
    [unseen("Edit"), "actions"],
  ];
  return h(
    "table.grid.book",
    null,
    h("thead", null, h("tr", null, headingCells(headings))),
    h("tbody", null, lines),
  );
}

function codebook() {
  const { labels, has_several, has_tones } = state.work;
  const themes = new Set(labels.map(({ parent }) => parent).filter(Boolean)).size;
  const several = has_tones ? "Several a row, with tones" : "Several a row";
  const kind = has_several ? several : "One a row";
  const beside = [
    note(counted(labels.length, "topic"), themes > 0 && ` in ${counted(themes, "theme")}`),
    gap(),
    link(kind, href("data"), ".note.link"),
  ];
  const field = input(ui, "typed", {
    "aria-label": "Add topics",
    placeholder: "Add topics, such as Price, Room > View",
  });
  return card(
    "Your codebook",
    beside,
    labels.length ? table() : h(
      "p.padded.soft",
      null,
      "There are no topics yet. Accept some of the proposed ones, type your own, or import a codebook.",
    ),
    form(
      add,
      ".add",
      h("label.field", null, icon("plus"), field, key("Enter")),
      ui.typed.trim() && note(nearName(), costOfANewLabel()),
    ),
  );
}

export function draw() {
  const { labels, labelled } = state.work;
  return [
    heading(
      "Decide what to count",
      "Give topics plain names, because the model reads them. You can change them at any time.",
      filePicker("Import a codebook", importCodebook, ".quiet"),
      labels.length > 0 && button("Export it", () => download("labels.csv"), ".quiet"),
      labels.length > 1 &&
        nextStep(labelled ? "Continue labelling" : "Start labelling", lastHref("label")),
    ),
    h("div.two", null, h("div.stack", null, codebook(), teacherCard()), drawProposals()),
    editingDialog(),
  ];
}
