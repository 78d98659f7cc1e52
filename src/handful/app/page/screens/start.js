// The Start screen, which opens a sheet, the example, or a recent project.

import { go, href } from "../address.js";
import { counted, number, when } from "../format.js";
import { icon } from "../icons.js";
import { act, upload } from "../outbox.js";
import { button, card, filePicker, headingCells, note, row, words } from "../parts.js";
import { resource } from "../resources.js";
import { ask, state } from "../server.js";
import { h } from "../view.js";

const recent = resource();
let visits = 0;

export const prepare = () => recent.need(0, visits, () => ask("api/recent"));
export const leave = () => visits++;

export async function open(file) {
  const place = await upload(file, { use: "open" });
  if (place) go(href("data", place));
}

async function openExample() {
  const place = await act("api/example", {}, "Opening the example");
  if (place) go(href("label", place));
}

function example() {
  const mark = (tone, text) => h("mark", { class: tone }, text, h("small.sign", { class: tone }));
  return h(
    "section.card.example",
    null,
    h("h2", null, "No sheet to hand?"),
    h(
      "p.voice",
      null,
      mark("positive", "Lovely breakfast"),
      " but ",
      mark("negative", "the lift rattled all night"),
    ),
    row(h("span.chip.positive", null, "Breakfast"), h("span.chip.negative", null, "Noise")),
    note(
      "1,200 hotel reviews with a score, partly labelled. They are made up: model-written and model-labelled.",
    ),
    button(["Try an example", icon("go")], openExample),
  );
}

function progressOf(size) {
  if (!size) return "";
  if (size.labels < 2) return "Needs a codebook";
  if (!size.labelled) return "Ready to label";
  if (size.batches > 1) return `Being labelled, in ${counted(size.batches, "export")}`;
  return "Being labelled";
}

function projects(list) {
  const line = ({ project, title, folder, opened, size }) =>
    h(
      "tr",
      { key: project },
      h(
        "th",
        { scope: "row" },
        h("a", { href: href("", { project, question: "" }) }, h("b", null, words(title))),
        h("p.note.clip", null, words(folder ?? "Uploaded")),
      ),
      ["rows", "labelled", "labels"].map((name) =>
        h(
          "td.number",
          { class: name === "rows" ? "" : "wide-only" },
          size ? number(size[name]) : "–",
        )
      ),
      h("td.soft.progress.wide-only", null, progressOf(size)),
      h("td.soft", null, when(opened)),
    );
  const headings = [
    ["Project", ""],
    ["Rows", "number"],
    ["Labelled", "number wide-only"],
    ["Topics", "number wide-only"],
    ["Progress", "progress wide-only"],
    ["Last opened", "opened"],
  ];
  return card(
    "Recent projects",
    null,
    h(
      "table.grid.recent",
      null,
      h("thead", null, h("tr", null, headingCells(headings))),
      h("tbody", null, list.map(line)),
    ),
  );
}

export const draw = () => [
  h("h1", null, "Label a handful. Understand them all."),
  h(
    "p.lead",
    null,
    "Open a sheet of comments, label a few, and get findings with a known margin of error.",
  ),
  h(
    "div.open-sheet",
    null,
    h(
      "section.drop",
      null,
      icon("sheet"),
      h("h2", null, "Drop a sheet here"),
      h(
        "p.small.soft",
        null,
        `Excel, CSV, JSON or text, up to ${
          state.upload_bytes / 1e6
        } MB. You see a preview before anything is saved.`,
      ),
      filePicker("Choose a file", open, ".next"),
    ),
    example(),
  ),
  recent.value?.length > 0 && projects(recent.value),
];
