// Project: open a file, add next month's, ask another question, and work with a colleague.

import { download } from "./download.js";
import { layoutOfFile } from "./layout.js";
import { button, counted, dialog, field, filePicker, form, given, heading, input, link, loaded, number, percent, problem, prose, quiet, quoted, savedInput, section, table, tick, words } from "./parts.js";
import { act, ask, change, link as connection, remembered, resource, state, tab, upload } from "./server.js";
import { h } from "./view.js";

const chosen = () => remembered("project", () => ({ author: "", text: "", id: "", question: "", several: false }));

function opener(title) {
  const open = async (file) => (await upload(file, { use: "open" })) && (location.hash = "project");
  return filePicker([h("b", null, title), h("span.quiet", null, `Excel, CSV, JSON, Parquet or plain text, of up to ${state.uploadBytes / 1e6} MB. It stays on this computer, unless you ask a teacher.`)], open, ".drop");
}

function recent() {
  const others = (resource("recent", 0, state.file, () => ask("api/recent")).value ?? []).filter(({ project }) => project !== state.project);
  const line = ({ name, path, folder }) => h("li", { key: path }, button(name, () => act("api/open", { path }), ".plain"), h("span.quiet", null, " ", words(folder ?? "uploaded")));
  return others.length > 0 && section("Recent projects", h("ul.recent", null, others.map(line)));
}

export const startScreen = () => [heading("Label a handful of rows, and it labels the rest"), opener("Drop a sheet here, or choose one"), recent()];

export function previewScreen() {
  const { file, problem: trouble, rows, labelled } = state.preview;
  const back = button(state.open ? `Go back to ${state.file}` : "Choose another file", () => act("api/cancel"));
  return [
    heading(["How should ", words(file), " be read?"], back, button("Import", () => act("api/import", { tab }), ".primary", { isOff: !!trouble })),
    h("div", { role: "alert" }, trouble && problem(trouble)),
    !trouble && h("p", { role: "status" }, `Read like this, it has ${counted(rows, "row")}, of which ${number(labelled)} have a label. Nothing changes until you import it.`),
    layoutOfFile(),
  ];
}

function nextMonth() {
  const own = chosen();
  async function add(file) {
    const refusals = connection.refusals.length, ids = own.lacks === "Id column" && { id_column: own.id };
    own.file = (await upload(file, { use: "add", text: own.text, ...ids })) ? null : file;
    own.lacks = own.file && ["Text", "Id column"].find((name) => connection.refusals.slice(refusals).some((message) => message.includes(`“${name}”`)));
  }
  const [name, placeholder] = own.lacks === "Text" ? ["text", "Its column of texts"] : ["id", "Empty for none"];
  return h("div.card.file", { key: "month" }, h("h2", null, "Next month's export"),
    quiet("Its rows become a new batch, which the findings compare with the earlier ones. Rows that are here already are not added twice."),
    own.lacks && form(() => add(own.file), field(own.lacks, input(own, name, { placeholder })), h("button", null, "Try again")),
    h("div.choices", null, filePicker("Add an export", add),
      state.projectRows > state.rows && button(`Show all ${counted(state.projectRows, "row")}`, () => act("api/whole"))));
}

// The rows of the sheet that is open, and of its examples, would come back if they were removed.
function contents() {
  const own = chosen(), close = () => (own.removing = null);
  const parts = [
    ...state.batches.map(({ name, role }) => ({ part: "batch", name, isFixed: role !== "added" || state.batches.length < 2 })),
    ...state.questions.map((name) => ({ part: "question", name, isFixed: state.questions.length < 2 })),
  ];
  const line = ({ part, name, isFixed }) => [`${part} ${name}`, part,
    savedInput(`${part} ${name}`, name, (to) => change({ kind: "contents", part, name, to }), { ariaLabel: `Name of the ${part} ${name}` }),
    !isFixed && button("Remove", () => (own.removing = { part, name }), ".plain", { ariaLabel: `Remove the ${part} ${name}` })];
  return section("Batches and questions", table("Batches and questions", ["Kind", "Name", ""], parts.map(line)),
    own.removing && dialog(`Remove ${quoted(own.removing.name)} for good?`, close, "",
      h("p", null, `Its ${own.removing.part === "batch" ? "rows and their labels" : "codebook and labels"} leave the project. Neither this nor an earlier change can then be undone.`),
      h("div.actions", null, button("Remove for good", () => (change({ kind: "contents", ...own.removing }), close()), ".primary"))));
}

function colleague() {
  const own = chosen();
  return h("div.card.file", { key: "colleague" }, h("h2", null, "A colleague's labels"),
    quiet("Send 50 of your rows without their labels. The sheet holds their texts. When it comes back, add it under their name."),
    h("div.controls", null, button("Download their sheet", () => download("second-opinion.xlsx"), "", { isOff: !state.labelled })),
    h("div.controls", null, field("Their name", input(own, "author", { size: 10 })),
      own.author.trim() ? filePicker("Add their sheet", (file) => upload(file, { use: "add", author: own.author })) : button("Add their sheet", null, "", { isOff: true })));
}

function questions() {
  const own = chosen();
  const add = async () => (await act("api/question", { name: own.question, several: own.several })) && ((own.question = ""), (location.hash = "labels"));
  return h("div.card.file", { key: "question" }, h("h2", null, "Another question"),
    quiet(`Ask something else of the same rows, such as their tone. This question is ${quoted(state.question)}.`),
    form(add, field("Its name", input(own, "question", { required: true, size: 10 })), h("button", null, "Ask it"), tick("It takes several labels", own.several, (isOn) => (own.several = isOn))));
}

function disputes() {
  const found = resource("disputes", 0, state.revision, () => ask("api/disputes"));
  if (!found.value?.rows.length && !found.value?.pairs.length) return null;
  return section("Disagreements", loaded(found, "Comparing", ({ rows, pairs, seen }) => {
    const side = (key) => ([who, names], at) => h("div.choices", null,
      button("Take", () => change({ kind: "settle", key, side: at, seen }), "", { ariaLabel: `Take ${names.join(", ") || "none"}, from ${who}` }), words(`${who}:`), names.length ? names.map((name) => given(name)) : "none");
    const pair = ({ authors, rows: size, same, kappa }) =>
      h("p", null, "Between ", words(authors.join(" and ")), `, ${percent(same)} of ${counted(size, "row")} agree`, kappa !== null && ` (kappa ${kappa.toFixed(2)})`, ".");
    return [pairs.map(pair), rows.length ? [quiet("The first label holds until you choose."),
      table("Disagreements", ["Text", "Labels"], rows.map(({ key, text, sides }) => [key, prose(text, ".quote"), sides.map(side(key))])),
      state.disputes > rows.length && quiet(`These are the first ${rows.length} of ${state.disputes}.`)] : h("p.good", null, "None is left to settle.")];
  }));
}

export function projectScreen() {
  const [warnings, notes] = [true, false].map((kind) => state.notes.filter(([, isWarning]) => isWarning === kind).map(([text]) => text));
  const further = h("div.grid", null, nextMonth(), colleague(), questions());
  return [
    heading(`${counted(state.rows, "row")} were read`, state.labels.length > 1 ? link("Go on labelling", "label") : link("Find the labels", "labels")),
    warnings.map((text) => problem(text)), h("div", { role: "status" }, notes.map((text) => quiet(text))),
    disputes(), state.labelled ? [further, layoutOfFile()] : [layoutOfFile(), further], contents(),
    quiet("Your files are never changed. ", state.folder ? ["Your labels are kept in ", h("code", null, state.project), "."] : "Your labels are kept in Handful's data folder, and the project is listed when you start again."),
    opener("Start another project from a sheet"), recent(),
  ];
}
