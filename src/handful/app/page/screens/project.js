// The Data screen's cards for a project's exports, its questions, and colleagues' sheets.

import { go, href, scoped } from "../address.js";
import { download } from "../downloads.js";
import { counted, quoted } from "../format.js";
import { icon } from "../icons.js";
import { showNews } from "../messages.js";
import { act, change, upload } from "../outbox.js";
import {
  button,
  card,
  choice,
  dialog,
  filePicker,
  form,
  gap,
  iconButton,
  input,
  labelled,
  note,
  row,
  submitRow,
  words,
} from "../parts.js";
import { pathOf, state } from "../server.js";
import { h } from "../view.js";
import { forgetSheet, KINDS } from "./sheet.js";

// `open` is the dialog in view, with the fields that are typed in it.
const ui = scoped(() => ({ open: null, author: "" }));
const close = () => (ui.open = null);

function list(part, members) {
  const line = ({ name, isRemovable }) =>
    h(
      "li.row",
      { key: name },
      h("span.clip", null, words(name)),
      gap(),
      iconButton(
        "pen",
        `Rename the ${part} ${name}`,
        () => (ui.open = { dialog: renameDialog, part, name, to: name }),
      ),
      isRemovable &&
        iconButton(
          "close",
          `Remove the ${part} ${name}`,
          () => (ui.open = { dialog: removeDialog, part, name }),
        ),
    );
  return h("ul", null, members.map(line));
}

function renameDialog({ part, name }) {
  function rename() {
    change({ kind: "contents", part, name, to: ui.open.to }, `Renamed ${quoted(name)}.`);
    close();
  }
  return dialog(
    `Rename ${quoted(name)}`,
    close,
    form(
      rename,
      ".fields",
      labelled("Name", input(ui.open, "to", { required: true })),
      submitRow("Rename"),
    ),
  );
}

function removeDialog({ part, name }) {
  async function remove() {
    close();
    const isSaved = await change({ kind: "contents", part, name });
    if (isSaved) showNews(`Removed ${quoted(name)} for good.`);
  }
  const lost = part === "batch" ? "rows and their labels" : "codebook and labels";
  return dialog(
    `Remove ${quoted(name)} for good?`,
    close,
    h(
      "div.fields",
      null,
      h(
        "p",
        null,
        `Its ${lost} leave the project. Neither this nor an earlier change can then be undone.`,
      ),
      row(gap(), button("Remove for good", remove, ".next")),
    ),
  );
}

function questionDialog() {
  async function add() {
    const place = await act(pathOf("question"), { name: ui.open.name, kind: Number(ui.open.kind) });
    close();
    if (place) go(href("codebook", place));
  }
  return dialog(
    "Another question",
    close,
    form(
      add,
      ".fields",
      labelled("Its name", input(ui.open, "name", { required: true, placeholder: "urgency" })),
      choice("What a row gets", KINDS, ui.open.kind, (kind) => (ui.open.kind = kind)),
      submitRow("Ask it"),
    ),
  );
}

function exports() {
  const { batches, rows, project_rows } = state.work;
  const add = async (file) => (await upload(file, { use: "add" })) && forgetSheet();
  return card(
    "Exports",
    null,
    h(
      "div.body",
      null,
      note("Add next month's, and the findings compare it with these. No row is added twice."),
      list("batch", batches.map(({ name, is_removable }) => ({ name, isRemovable: is_removable }))),
      row(
        filePicker([icon("plus"), "Add an export"], add),
        project_rows > rows &&
          button(`Show all ${counted(project_rows, "row")}`, () => act(pathOf("whole"))),
      ),
    ),
  );
}

function questions() {
  const members = state.work.questions.map(({ name }) => ({
    name,
    isRemovable: state.work.questions.length > 1,
  }));
  return card(
    "Questions",
    null,
    h(
      "div.body",
      null,
      note("Each has its own codebook and labels. Switch between them at the top of the page."),
      list("question", members),
      row(
        button(
          [icon("plus"), "Another question"],
          () => (ui.open = { dialog: questionDialog, name: "", kind: "0" }),
        ),
      ),
    ),
  );
}

function colleague() {
  async function add(file) {
    if (!(await upload(file, { use: "colleague", author: ui.author }))) return;
    showNews(state.work.latest_notices.at(-1).text, { canUndo: true });
  }
  const take = ui.author.trim()
    ? filePicker("Add their sheet", add)
    : button("Add their sheet", null, "", { isOff: true });
  return card(
    "A second opinion",
    null,
    h(
      "div.body",
      null,
      note(
        "A colleague labels 50 of your rows without seeing your labels. The sheet holds their texts. Review shows how far you agree.",
      ),
      row(
        button(
          [icon("download"), "Download their sheet"],
          () => download("second-opinion.xlsx"),
          "",
          { isOff: !state.work.labelled },
        ),
      ),
      row(input(ui, "author", { placeholder: "Their name", "aria-label": "Their name" }), take),
    ),
  );
}

export const projectCards = () =>
  h("div.three", null, exports(), questions(), colleague(), ui.open?.dialog(ui.open));
