// The dialog in which a label is renamed, described, moved, merged, split or deleted.

import { scoped } from "../address.js";
import { counted, quoted } from "../format.js";
import { messages } from "../messages.js";
import { change } from "../outbox.js";
import {
  button,
  caution,
  choice,
  dialog,
  form,
  input,
  labelled,
  note,
  segments,
  submitRow,
} from "../parts.js";
import { state } from "../server.js";
import { h } from "../view.js";

const ui = scoped(() => ({ open: null }));
const close = () => (ui.open = null);

// Opens the dialog. It remembers the project's step, so that saving replaces no later change.
export function edit(label) {
  const { child: name, parent, description } = label;
  ui.open = {
    label,
    seen: state.work.step,
    way: "edit",
    name,
    parent: parent ?? "",
    description,
    into: "",
    parts: "",
  };
}

export function editTheme(theme) {
  ui.open = { theme, seen: state.work.step, name: theme };
}

export function costOfANewLabel() {
  const { audit, teacher } = state.work;
  const rows = counted(audit.answered, "random row");
  const again = `With a new topic, ${rows} will be asked again, so that its share is fair.`;
  const setAside = " A new topic sets the teacher's answers aside.";
  return (audit.answered > 0 ? again : "") + (teacher.answered > 0 ? setAside : "");
}

// If the change is refused, the dialog comes back with what was typed.
async function send(fields, news) {
  const { open } = ui;
  close();
  const isSaved = await change({
    label: open.label?.name ?? open.theme,
    seen: open.seen,
    ...fields,
  }, news);
  if (!isSaved) ui.open ??= { ...open, seen: state.work.step, wasRefused: true };
}

function editForm({ label }) {
  const { open } = ui;
  const themes = [...new Set(state.work.labels.map(({ parent }) => parent).filter(Boolean))];
  const save = () =>
    send(
      { kind: "revise", name: open.name, parent: open.parent, description: open.description },
      `Saved ${quoted(open.name)}.`,
    );
  const fromRows = label.given ? `, and took it off ${counted(label.given, "row")}` : "";
  const remove = () => send({ kind: "delete" }, `Deleted ${quoted(label.name)}${fromRows}.`);
  return form(
    save,
    ".fields",
    labelled("Name", input(open, "name", { required: true })),
    labelled("Theme", input(open, "parent", { list: "themes", placeholder: "None" })),
    h("datalist", { id: "themes" }, themes.map((value) => h("option", { key: value, value }))),
    labelled(
      "Description",
      input(open, "description", { placeholder: "What belongs here. The model reads it too." }),
    ),
    submitRow("Save", button("Delete", remove)),
  );
}

function mergeForm({ label, into }) {
  const others = state.work.labels.filter(({ id }) => id !== label.id).map(({ name }) => [name]);
  return form(
    () => send({ kind: "merge", to: into }, `Merged ${quoted(label.name)} into ${quoted(into)}.`),
    ".fields",
    choice("Into", [["", "Choose a topic"], ...others], into, (name) => (ui.open.into = name), {
      required: true,
    }),
    note("The topic that you choose stays, and gets this one's rows."),
    submitRow("Merge them"),
  );
}

function splitForm({ label, parts }) {
  const rows = counted(label.given, "row");
  return form(
    () =>
      send(
        { kind: "split", to: parts },
        `Split ${quoted(label.name)}. Its rows come first under Label.`,
      ),
    ".fields",
    labelled(
      "New topics",
      input(ui.open, "parts", { required: true, placeholder: "With commas between them" }),
    ),
    note(
      `Its ${rows} will be asked again, before any others, and count as unlabelled until then. ` +
        `If ${quoted(label.child)} stays, name it too.`,
    ),
    submitRow("Split it"),
  );
}

export function editingDialog() {
  const { open } = ui;
  if (!open) return;
  const refusal = open.wasRefused &&
    h(
      "div.fields",
      { role: "alert" },
      messages.refusals.slice(-1).map(({ text }) => caution(text)),
    );
  if (open.theme) {
    const rename = () => send({ kind: "rename", to: open.name }, `Renamed ${quoted(open.theme)}.`);
    return dialog(
      `Rename ${quoted(open.theme)}`,
      close,
      refusal,
      form(
        rename,
        ".fields",
        labelled("Name", input(open, "name", { required: true })),
        submitRow("Rename"),
      ),
    );
  }
  const ways = [["edit", "Edit"], ["merge", "Merge"], ["split", "Split"]];
  return dialog(
    quoted(open.label.name),
    close,
    refusal,
    h("div.ways", null, segments("What to do", ways, open.way, (way) => (open.way = way))),
    { edit: editForm, merge: mergeForm, split: splitForm }[open.way](open),
  );
}
