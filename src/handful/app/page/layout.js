// A file as it was read, and the controls that say how to read it.

import { field, loaded, prose, quiet, savedInput, select, table, tick, words } from "./parts.js";
import { act, ask, resource, state } from "./server.js";
import { h } from "./view.js";

const ROLES = { text: "text", id: "id", label: "label", date: "date", score: "score", group: "group", question: "question asked", ticks: "several values", ignored: "not used" };
let wanted; // until the server has answered

function controls({ sheets, columns, headerRow, isProject }) {
  const layout = wanted ?? state.layout;
  const set = (changes) => act("api/layout", (wanted = { ...layout, ...changes })).then(() => (wanted = undefined));
  const anew = { text_columns: [], label_columns: [] }, names = [...new Set(columns.filter(Boolean))];
  const typed = (name) => savedInput(name, layout[name] ?? "", (text) => set({ ...anew, [name]: text || null }), { placeholder: "detected", size: 9 });
  const toggle = (name) => (isOn) => set({ text_columns: names.filter((each) => (each === name ? isOn : layout.text_columns.includes(each))) });
  const [column = ""] = layout.label_columns, fresh = names.includes("label") ? "new label" : "label";
  const labelColumns = [...names.map((name) => [name]), names.includes(column) || !column ? [fresh, "A new column"] : [column, `A new column: ${column}`]];
  const header = (text) => set({ ...anew, header_row: text === "" ? null : Math.max(0, Math.round(text)) });
  // These are offered only by a problem that names them.
  const wayOut = (title, name) => (layout[name] || state.preview?.problem.includes(`“${title}”`)) && tick(title, layout[name], (isOn) => set({ [name]: isOn }));
  return h("div.card", null,
    h("fieldset", null, h("legend", null, "Text"), h("div.ticks", null, names.map((name) => tick(name, layout.text_columns.includes(name), toggle(name))))),
    h("div.controls", null,
      sheets.length > 1 && field("Tab", select(sheets.map((name) => [name]), layout.sheet ?? sheets[0], (sheet) => set({ ...anew, sheet, header_row: null }))),
      field("Label column", select(labelColumns, column || fresh, (name) => set({ label_columns: [name] }))),
      !isProject && field("Header row", savedInput("header", String(layout.header_row ?? headerRow ?? ""), header, { type: "number", min: 0, title: "0 for none" })),
      !sheets.length && !isProject && [field("Encoding", typed("encoding")), field("Separator", typed("separator"))],
      tick("Several labels a row", layout.multi_label, (multi_label) => set({ multi_label })),
      wayOut("Keep corrections", "keep_corrections"), wayOut("Do without", "forget")));
}

export function layoutOfFile() {
  const preview = resource("preview", state.preview?.file ?? state.file, [state.layout, state.preview, state.rows, state.notes], () => ask("api/preview"));
  return loaded(preview, "Reading", (found) => {
    const shown = found.columns.slice(0, (found.rows[0]?.length ?? 1) - 1);
    return [controls(found),
      found.rows.length > 0 && table("The first rows", ["Row", ...shown.map((name, at) => [words(name), h("small", null, ROLES[found.roles[at]])])], found.rows.map(([at, ...cells]) => [at, at, ...cells.map((cell) => prose(cell, ".short"))])),
      shown.length > 0 && shown.length < found.columns.length && quiet(`Only the first ${shown.length} of ${found.columns.length} columns are shown.`)];
  });
}
