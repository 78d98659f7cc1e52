// Data: preview a file before it is imported, and look after the project once it is.

import { go, href, lastHref } from "../address.js";
import { counted, number, quoted } from "../format.js";
import { icon } from "../icons.js";
import { tell } from "../messages.js";
import { act } from "../outbox.js";
import { button, caution, gap, heading, loaded, nextStep, note, words } from "../parts.js";
import { pathOf, state, tab } from "../server.js";
import { h } from "../view.js";
import { projectCards } from "./project.js";
import { drawSheet, forgetSheet, isSettled, prepareSheet, sheet } from "./sheet.js";

export const prepare = prepareSheet;

async function accept({ file, rows }) {
  const kind = state.preview, place = await act(pathOf("import"), { tab }, `Importing ${file}`);
  forgetSheet();
  if (!place || state.preview) return;
  if (kind === "addition") tell(state.work.latest_notices.at(-1).text, { canUndo: true });
  else {tell(
      kind === "new" ? `Imported ${counted(rows, "row")}.` : "The file is now read in this way.",
    );}
  go(href(kind === "new" ? "codebook" : "data", place), true);
}

async function cancel(to) {
  const path = pathOf("cancel");
  if (to) go(to, true);
  await act(path);
  forgetSheet();
}

async function join(other) {
  const place = await act(pathOf("join"), { other }, "Comparing the rows");
  if (place) go(href("data", place));
}

// A file that looks like part of a recent project is never joined to it unasked.
function related({ project, title, relation }) {
  const name = h("b", null, words(title)), there = href("", { project, question: "" });
  const [said, action] = {
    same: [
      ["You have a project of this very file: ", name, "."],
      button("Go on with it", () => (state.work ? go(there) : cancel(there)), ".likely"),
    ],
    written: [
      ["This file was downloaded from ", name, "."],
      button("Add its labels there", () => join(project), ".likely"),
    ],
    like: [
      [name, " has the same columns. Is this its next export?"],
      button("Add it to that project", () => join(project), ".likely"),
    ],
  }[relation];
  return h(
    "p.row.card.related",
    { key: project },
    icon("info"),
    h("span", null, said),
    gap(),
    action,
  );
}

function previewHeading(value) {
  const { file, rows, labelled, added, problem } = value;
  const next = (name) =>
    button([name, icon("go")], () => accept(value), ".next", {
      key: "import",
      isOff: Boolean(problem) || !isSettled(),
    });
  const back = state.work
    ? button("Cancel", () => cancel(), ".quiet")
    : button("Choose another file", () => cancel("#start"), ".quiet");
  if (state.preview === "addition") {
    const known = added &&
      `has ${counted(added.new, "new row")}, and ${
        number(added.rows - added.new)
      } that the project has already.`;
    const changes = added &&
      [
        added.labels > 0 && ` It brings ${counted(added.labels, "label")}.`,
        added.changed > 0 && ` The cells of ${counted(added.changed, "known row")} will change.`,
      ];
    return heading(
      `Add it to ${quoted(state.work.title)}?`,
      [words(file), " ", known ?? "cannot be added yet.", changes],
      back,
      next(added?.new ? `Add ${counted(added.new, "row")}` : "Add it"),
    );
  }
  const size = problem
    ? "cannot be read like this."
    : `has ${counted(rows, "row")}${
      labelled ? `, and ${number(labelled)} of them have a label` : ""
    }.`;
  return heading(
    "Check how your file was read",
    [words(file), ` ${size} The file itself is never changed.`],
    back,
    next(state.work ? "Read it like this" : problem ? "Import" : `Import ${counted(rows, "row")}`),
  );
}

function projectHeading() {
  const { rows, labels, title, batches, audit } = state.work;
  const next = labels.length > 1
    ? nextStep("Go on labelling", lastHref("label"))
    : nextStep("Choose the topics", lastHref("codebook"));
  const hint = batches.length > 1 && audit.answered
    ? "After each new export, label some of its random rows, so that its figures are corrected."
    : "Your file is never changed.";
  return heading([`${counted(rows, "row")} from `, words(title)], hint, next);
}

export const draw = () =>
  loaded(sheet, "Reading", (value) => {
    const warnings = state.preview
      ? []
      : state.work.latest_notices.filter(({ is_warning }) => is_warning);
    const kept = state.work?.kept_in
      ? ["Your labels are kept in ", h("code", null, state.work.kept_in), "."]
      : "Your labels are kept in Handful's data folder, and the project is listed when you start again.";
    return [
      state.preview ? previewHeading(value) : projectHeading(),
      h(
        "div.stack",
        null,
        h(
          "div",
          { role: "alert" },
          value.problem && caution(value.problem),
          warnings.map(({ text }) => caution(text)),
        ),
        value.related.map(related),
        !state.preview && state.work.labelled > 0 && projectCards(),
        drawSheet(value),
        !state.preview && [!state.work.labelled && projectCards(), note(kept)],
      ),
    ];
  });
