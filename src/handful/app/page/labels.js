// Labels: the codebook, in two levels. Type labels, import them, or take proposed groups.

import { download } from "./download.js";
import { proposedGroups } from "./groups.js";
import { button, counted, dialog, field, filePicker, form, heading, input, link, number, quiet, quoted, savedInput, section, select, table } from "./parts.js";
import { showRows } from "./rows.js";
import { change, remembered, state, upload } from "./server.js";
import { teacherSection } from "./teacher.js";
import { h } from "./view.js";

const chosen = () => remembered("labels", () => ({ typed: "", editing: null, edited: {} }));
const parents = () => [...new Set(state.labels.map(({ parent }) => parent).filter(Boolean))];
// In letters, of which Chinese and Japanese ones are twice as wide. A long name is never cut.
const widthOf = (name) => Math.min(80, name.length + (name.match(/[\u2e80-\uffff]/g)?.length ?? 0));

// What a field showed when the person went into it is what they have seen.
function editable(id, saved, edit, more) {
  const { edited } = chosen(), onfocus = () => void (edited[id] = state.step);
  return savedInput(id, saved, (typed) => change({ ...edit(typed), seen: edited[id] ?? state.step }), { onfocus, ...more });
}

function labelRow(label) {
  const own = chosen(), { id, name, parent } = label, named = (verb) => ({ ariaLabel: `${verb} ${name}` });
  const open = (verb) => button(verb, () => (own.editing = { verb, id, to: verb === "Move" ? parent ?? "" : "", seen: state.step }), ".plain", named(verb));
  return [id,
    h(`div${parent ? ".child" : ""}`, null, editable(`name ${id}`, label.child, (to) => ({ kind: "rename", label: name, to }), { ...named("Name of"), size: widthOf(label.child) })),
    editable(`description ${id}`, label.description, (text) => ({ kind: "describe", code: id, label: name, text }), { ...named("Description of"), placeholder: "What belongs here" }),
    number(label.given),
    h("div.actions", null, button("Rows", () => showRows({ labels: [name] }), ".plain", named("Rows of")), ["Move", "Merge", "Split"].map(open),
      button("Delete", () => change({ kind: "delete", label: name }), ".plain", named("Delete"))),
  ];
}

function parentRow(parent) {
  const rows = state.labels.filter((label) => label.parent === parent).reduce((sum, { given }) => sum + given, 0);
  const rename = (to) => ({ kind: "rename", label: parent, to });
  return [`parent ${parent}`, h("div.parent", null, editable(`parent ${parent}`, parent, rename, { ariaLabel: `Name of the parent ${parent}`, size: widthOf(parent) })), "", number(rows),
    h("div.actions", null, button("Rows", () => showRows({ labels: [parent] }), ".plain", { ariaLabel: `Rows under ${parent}` }))];
}

function editor() {
  const own = chosen(), { editing } = own, label = state.labels.find(({ id }) => id === editing.id), close = () => (own.editing = null);
  if (!label) return close();
  const { verb, to, seen } = editing, others = state.labels.filter((other) => other !== label).map(({ name }) => [name]);
  const [control, effect] = {
    Move: [[field("Parent", input(editing, "to", { list: "parents" })), h("datalist", { id: "parents" }, parents().map((value) => h("option", { key: value, value })))],
      "Choose a parent, type a new one, or leave it empty for none. Its rows keep their label."],
    Merge: [field("Into", select([["", "Choose a label"], ...others], to, (name) => (editing.to = name), { required: true })),
      to ? `${quoted(to)} stays, and gets the rows of ${quoted(label.name)}.` : "The label that you choose stays, and gets this one's rows."],
    Split: [field("New labels, with commas between", input(editing, "to", { required: true, size: 36 })),
      `Its ${counted(label.given, "row")} will be asked again. If ${quoted(label.child)} stays, name it too.`],
  }[verb];
  const submit = () => (close(), change({ kind: verb.toLowerCase(), label: label.name, to: editing.to, seen }));
  return dialog(`${verb} ${quoted(label.name)}`, close, "", quiet(effect), form(submit, control, h("button.primary", null, verb)));
}

export function labelsScreen() {
  const own = chosen();
  async function add() {
    const { typed } = own;
    own.typed = "";
    if (typed.trim() && !(await change({ kind: "name", typed }))) own.typed ||= typed;
  }
  const rows = state.labels.flatMap((label, at) => [label.parent && label.parent !== state.labels[at - 1]?.parent && parentRow(label.parent), labelRow(label)]);
  return [
    heading("Labels", state.labels.length > 1 && link("Start labelling", "label")),
    form(add, input(own, "typed", { className: "wide", placeholder: "billing, delivery > late, delivery > lost", ariaLabel: "New labels" }), h("button", null, "Add labels"),
      h("span.grow"), filePicker("Import a codebook", (file) => upload(file, { use: "codebook" })),
      state.labels.length > 0 && button("Export it", () => download("labels.csv"))),
    state.labels.length
      ? [table("Labels", ["Name", "Description", "Given", ""], rows.filter(Boolean)), quiet(`${counted(state.labels.length, "label")}. Undo takes back any change.`)]
      : quiet("There are none yet. Type some, import them, or accept groups below."),
    own.editing && editor(),
    state.labels.length > 1 && teacherSection(),
    section("Proposed groups", proposedGroups(!state.labels.length)),
    state.labels.length < 2 && teacherSection(),
  ];
}
