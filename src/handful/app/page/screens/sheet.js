// Draws a file as it is read: its first rows, each column's role, and what Handful noticed.

import { scoped } from "../address.js";
import { icon } from "../icons.js";
import { act } from "../outbox.js";
import { card, choice, gap, note, segments, select, tick, voice, words } from "../parts.js";
import { resource } from "../resources.js";
import { ask, pathOf, state } from "../server.js";
import { h } from "../view.js";

export const KINDS = [[0, "One label a row"], [1, "Several topics"], [2, "Topics with tones"]];
const ROLES = {
  text: "Text",
  id: "ID",
  label: "Label",
  date: "Date",
  score: "Score",
  group: "Group",
  ignored: "Ignore",
};
// These roles cannot be chosen. A column has one only if its cells show it.
const FOUND_ROLES = { question: "Question asked", ticks: "Ticked values" };
const SEPARATORS = [
  ["", "Detected"],
  [",", "Comma"],
  [";", "Semicolon"],
  ["\t", "Tab"],
  ["|", "Bar"],
];
const ENCODINGS = [
  "utf-8",
  "utf-16",
  "windows-1252",
  "windows-1251",
  "windows-1256",
  "gb18030",
  "shift_jis",
  "euc-kr",
];
const WAYS_OUT = { keep_corrections: "Keep corrections", forget: "Do without" };
const ICONS = {
  placeholder: "blank",
  repeated: "blank",
  blank: "blank",
  language: "talk",
  dates: "calendar",
  note: "info",
  warning: "warning",
};
// A change that may give the file other columns has their roles inferred again.
const INFER_COLUMNS = { text_columns: [], label_columns: [], roles: {} };
const HEADER_ROWS = 30;

export const sheet = resource();
// `wanted` is the layout that was last asked for, until the sheet shows it. `sending` counts the
// requests under way, and a change of `tries` has the sheet fetched again.
const ui = scoped(() => ({ wanted: null, tries: 0, sending: 0 }));
export const isSettled = () => !ui.sending && !sheet.isLoading;
export const forgetSheet = () => Object.assign(ui, { wanted: null, tries: ui.tries + 1 });

export function prepareSheet() {
  sheet.need(
    state.preview === "addition",
    [state.preview, state.work?.revision, ui.tries],
    () => ask(pathOf("sheet")),
  );
  if (isSettled()) ui.wanted = null;
}

const currentLayout = () => ui.wanted ?? sheet.value.layout;
let lastTry = Promise.resolve();

// Previews the file with some of its layout changed. Requests are sent one at a time, in order.
async function set(changes) {
  const wanted = { ...currentLayout(), ...changes };
  const path = pathOf("layout");
  ui.wanted = wanted;
  ui.sending++;
  lastTry = lastTry.then(() => act(path, wanted));
  await lastTry;
  ui.sending--;
  ui.tries++;
}

function setRole(name, role) {
  const layout = currentLayout();
  const names = sheet.value.columns.map((column) => column.name);
  const isText = (each) => (each === name ? role === "text" : layout.text_columns.includes(each));
  const text_columns = names.filter(isText);
  // Only one column can be the ID.
  const kept = Object.entries(layout.roles).filter(([column, oldRole]) =>
    column !== name && !(role === "id" && oldRole === "id")
  );
  const roles = Object.fromEntries(
    ["text", "label"].includes(role) ? kept : [...kept, [name, role]],
  );
  let { label_columns } = layout;
  if (role === "label") label_columns = [name];
  else if (label_columns.includes(name)) {
    label_columns = [names.includes("label") ? "new label" : "label"];
  }
  return set({ text_columns: [...new Set(text_columns)], label_columns, roles });
}

function reading({ tabs, header_row, is_project, ways_out }) {
  const layout = currentLayout();
  const header = layout.header_row ?? header_row ?? 0;
  const headerRows = new Set([...Array(HEADER_ROWS + 1).keys(), header]);
  const numbers = [...headerRows].map((at) => [at, at ? `Row ${at}` : "None"]);
  const including = (choices, value) =>
    !value || choices.some(([each]) => each === value) ? choices : [...choices, [value]];
  const encodings = [["", "Detected"], ...ENCODINGS.map((name) => [name])];
  return h(
    "div.card-head.reading",
    null,
    tabs.length > 1 &&
      choice(
        "Tab",
        tabs.map((name, at) => [name, `${name} (${at + 1} of ${tabs.length})`]),
        layout.sheet ?? tabs[0],
        (name) => set({ ...INFER_COLUMNS, sheet: name, header_row: null }),
      ),
    !is_project && (state.preview || header_row !== null) &&
      choice(
        "Header row",
        numbers,
        String(header),
        (at) => set({ ...INFER_COLUMNS, header_row: Number(at) }),
      ),
    !is_project && !tabs.length && [
      choice(
        "Separator",
        including(SEPARATORS, layout.separator),
        layout.separator,
        (separator) => set({ ...INFER_COLUMNS, separator: separator || null }),
      ),
      choice(
        "Encoding",
        including(encodings, layout.encoding),
        layout.encoding,
        (encoding) => set({ ...INFER_COLUMNS, encoding: encoding || null }),
      ),
    ],
    ways_out.map((name) => tick(WAYS_OUT[name], layout[name], (isOn) => set({ [name]: isOn }))),
    gap(),
    note("The first rows. Give each column its role."),
  );
}

function table({ columns, first_rows }) {
  const kindOf = ({ role }) => ({ text: "text", ignored: "off" })[role] ?? "";
  function heading(column, at) {
    const { name, role, summary } = column;
    const isOffered = ([each]) =>
      state.preview !== "addition" || ["text", "id", "ignored", role].includes(each);
    const roles = [
      ...Object.entries(ROLES),
      ...Object.entries(FOUND_ROLES).filter(([each]) => each === role),
    ].filter(isOffered);
    return h(
      "th",
      { key: at, scope: "col", class: kindOf(column) },
      h("b.clip", { title: name }, words(name || "No name")),
      select(`Role of ${name}`, roles, role, (chosen) => setRole(name, chosen), {
        disabled: !name,
      }),
      summary,
    );
  }
  const cell = (text, at, isBlank) =>
    h(
      "td",
      { key: at, class: kindOf(columns[at]) },
      columns[at].role !== "text" ? h("p.clip", null, words(text)) : h(
        "div.row",
        null,
        voice(text, isBlank ? ".clip.left-out" : ".clip"),
        isBlank && h("span.note.push", null, icon("blank"), " Left out"),
      ),
    );
  const line = ({ number, cells, is_blank }) =>
    h("tr", { key: number }, cells.map((text, at) => cell(text, at, is_blank)));
  const width = columns.reduce((total, { role }) => total + (role === "text" ? 320 : 136), 0);
  return h(
    "div.scroll",
    { tabIndex: 0, role: "region", "aria-label": "The first rows" },
    h(
      "table.grid.preview",
      { style: `min-width: ${width}px` },
      h("thead", null, h("tr", null, columns.map(heading))),
      h("tbody", null, first_rows.map(line)),
    ),
  );
}

function kindOfAnswer() {
  const hints = [
    "Each row gets exactly one label, such as a ticket's queue.",
    "A row can have any number of topics.",
    "Each topic of a row is praise, a complaint, neutral or mixed. This suits reviews.",
  ];
  const { kind } = currentLayout();
  return h(
    "div.row.kind",
    null,
    h("b", null, "What a row gets"),
    segments("What a row gets", KINDS, kind, (chosen) => set({ kind: chosen })),
    note(hints[kind]),
  );
}

function controlOf({ kind, subject }) {
  const layout = currentLayout();
  const others = (texts) => texts.filter((text) => text !== subject);
  if (kind === "dates") {
    const orders = [
      ["", "As the cells show"],
      ["true", "Day, month, year"],
      ["false", "Month, day, year"],
    ];
    return select(
      "Dates",
      orders,
      String(layout.day_first ?? ""),
      (order) => set({ day_first: order ? order === "true" : null }),
    );
  }
  if (!["placeholder", "repeated"].includes(kind)) return;
  const byDefault = kind === "placeholder" ? "drop" : "";
  const value = layout.real_answers.includes(subject) ? "keep" : byDefault;
  const choices = [["drop", "Leave them out"], ["keep", "Keep them"]];
  if (!value) choices.unshift(["", "Let Handful decide"]);
  const choose = (way) =>
    set({
      non_answers: [...others(layout.non_answers), ...(way === "drop" ? [subject] : [])],
      real_answers: [...others(layout.real_answers), ...(way === "keep" ? [subject] : [])],
    });
  return select(`Rows that say ${subject}`, choices, value, choose);
}

function noticed(items) {
  const line = (item) =>
    h(
      "li",
      { key: item.subject || item.detail, class: item.kind },
      icon(ICONS[item.kind]),
      item.title && h("b", null, words(item.title)),
      h("span.soft", { class: item.title ? "" : "whole" }, item.detail),
      controlOf(item),
    );
  return items.length > 0 &&
    card("What Handful noticed", null, h("ul.noticed", null, items.map(line)));
}

export const drawSheet = (value) => [
  h(
    "section.card",
    { key: "sheet", "aria-label": "How the file is read" },
    reading(value),
    value.columns.length > 0 && table(value),
    state.preview !== "addition" && kindOfAnswer(),
  ),
  noticed(value.noticed),
];
