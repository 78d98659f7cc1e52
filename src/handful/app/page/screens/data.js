// The Data screen: a file's preview before it is imported, and the project's contents afterwards.

import { go, href, lastHref } from "../address.js";
import { counted, number, quoted } from "../format.js";
import { icon } from "../icons.js";
import { showNews } from "../messages.js";
import { act } from "../outbox.js";
import { button, caution, gap, heading, loaded, nextStep, note, words } from "../parts.js";
import { pathOf, state, tab } from "../server.js";
import { h } from "../view.js";
import { projectCards } from "./project.js";
import { drawSheet, forgetSheet, isSettled, prepareSheet, sheet } from "./sheet.js";

export const prepare = prepareSheet;

async function accept({ file, rows }) {
  const kind = state.preview;
  const place = await act(pathOf("import"), { tab }, `Importing ${file}`);
  forgetSheet();
  if (!place || state.preview) return;
  if (kind === "addition") showNews(state.work.latest_notices.at(-1).text, { canUndo: true });
  else if (kind === "new") showNews(`Imported ${counted(rows, "row")}.`);
  else showNews("The file is now read in this way.");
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

// Offers to add the file to a recent project that it seems to belong to.
function related({ project, title, relation }) {
  const name = h("b", null, words(title));
  const projectHref = href("", { project, question: "" });
  const [sentence, action] = {
    same: [
      ["You have a project of this very file: ", name, "."],
      button(
        "Go on with it",
        () => (state.work ? go(projectHref) : cancel(projectHref)),
        ".likely",
      ),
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
    h("span", null, sentence),
    gap(),
    action,
  );
}

function additionSummary(added) {
  const known = number(added.rows - added.new);
  return [
    `has ${counted(added.new, "new row")}, and ${known} that the project has already.`,
    added.labels > 0 && ` It brings ${counted(added.labels, "label")}.`,
    added.changed > 0 && ` The cells of ${counted(added.changed, "known row")} will change.`,
  ];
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
    return heading(
      `Add it to ${quoted(state.work.title)}?`,
      [words(file), " ", added ? additionSummary(added) : "cannot be added yet."],
      back,
      next(added?.new ? `Add ${counted(added.new, "row")}` : "Add it"),
    );
  }
  const ofWhich = labelled ? `, and ${number(labelled)} of them have a label` : "";
  const size = problem ? "cannot be read like this." : `has ${counted(rows, "row")}${ofWhich}.`;
  const importName = problem ? "Import" : `Import ${counted(rows, "row")}`;
  return heading(
    "Check how your file was read",
    [words(file), ` ${size} The file itself is never changed.`],
    back,
    next(state.work ? "Read it like this" : importName),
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
