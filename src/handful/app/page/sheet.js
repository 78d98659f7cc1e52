// Sheet: open a file, see it as it was read, and say how to read it.

import { awaiting, button, counted, field, fill, given, h, link, prose, quiet, section, select, table, words } from "./dom.js";
import { ask, change, refresh, refuse, state } from "./server.js";

function opener() {
  const limit = `${state.uploadBytes / 1e6} MB`;
  async function upload(file) {
    if (!file) return;
    if (file.size > state.uploadBytes) return refuse(`${file.name} is over ${limit}. Open it with \`handful label FILE\` instead.`);
    refuse("");
    hint.textContent = `Reading ${file.name}…`;
    await ask(`api/upload?name=${encodeURIComponent(file.name)}&joins=${joins.checked}`, file).catch((error) => refuse(error.message));
    hint.textContent = usual;
    refresh();
  }
  const usual = `Excel, CSV, JSON, Parquet or plain text, of up to ${limit}. It stays on this computer.`;
  const hint = quiet(usual);
  const joins = h("input", { type: "checkbox", checked: true });
  return [h("label.drop", {
    ondragover: (event) => event.preventDefault(),
    ondrop: (event) => (event.preventDefault(), upload(event.dataTransfer.files[0])),
  },
    h("b", null, state.file ? "Open another file" : "Drop a sheet here, or choose one"), hint,
    h("input", { type: "file", onchange: (event) => upload(event.target.files[0]) })),
    state.open && h("label.tick", null, joins, "If it has the same columns, add it to this project")];
}

function controls({ layout, sheets, columns, headerRow, isProject }, redraw) {
  async function set(changes) {
    await ask("api/layout", { ...layout, ...changes }).catch((error) => refuse(error.message));
    await refresh();
    redraw();
  }
  const anew = { text_columns: [], label_columns: [] }, names = [...new Set(columns.filter(Boolean))];
  const typed = (name, placeholder) => h("input", {
    type: "text", value: layout[name] ?? "", placeholder, size: 9,
    onchange: (event) => set({ ...anew, [name]: event.target.value || null }),
  });
  const tick = (name, checked, onchange) =>
    h("label.tick", null, h("input", { type: "checkbox", checked, onchange: (event) => onchange(event.target.checked) }), words(name));
  const toggle = (name) => (isOn) =>
    set({ text_columns: names.filter((each) => (each === name ? isOn : layout.text_columns.includes(each))) });
  const fresh = names.includes("label") ? "new label" : "label";
  return [
    h("fieldset", null, h("legend", null, "Text"), names.slice(0, 60).map((name) => tick(name, layout.text_columns.includes(name), toggle(name)))),
    h("div.controls", null,
      sheets.length > 1 && field("Sheet", select(sheets.map((name) => [name, name]), layout.sheet, (sheet) => set({ ...anew, sheet, header_row: null }))),
      field("Label column", select([...names.map((name) => [name, name]), [fresh, "A new column"]], layout.label_columns[0], (name) => set({ label_columns: [name] }))),
      !isProject && field("Header row", h("input", {
        type: "number", min: 0, value: layout.header_row ?? headerRow ?? "", title: "0 for none",
        onchange: (event) => set({ ...anew, header_row: event.target.value === "" ? null : Math.max(0, Math.round(event.target.value)) }),
      })),
      !sheets.length && !isProject && [field("Encoding", typed("encoding", "detected")), field("Separator", typed("separator", "detected"))],
      tick("Several labels a row", layout.multi_label, (multi_label) => set({ multi_label }))),
  ];
}

function conflicts(found) {
  const side = (key) => ([who, names], at) =>
    h("div.choices", null, button("Take", () => change({ kind: "settle", key, side: at })), words(`${who}:`), names.length ? names.map(given) : "none");
  return section("Conflicts", quiet("These rows have been given different labels. The first holds until you choose."),
    table(["Text", "Labels"], found.map(({ key, text, sides }) => [prose(text, ".short"), sides.map(side(key))])));
}

async function open(path) {
  await ask("api/open", { path }).catch((error) => refuse(error.message));
  refresh();
}

function recent() {
  const list = h("div");
  ask("api/recent").then((found) => {
    const others = found.filter(({ project }) => project !== state.store);
    if (others.length) fill(list, section("Recent projects", h("div.choices", null, others.map(({ name, path }) => Object.assign(button(name, () => open(path)), { title: path })))));
  }, () => {});
  return list;
}

export function sheetScreen(root) {
  if (!state.file) return fill(root, h("h1", null, "Label a handful of rows, and it labels the rest"), opener(), recent());
  const body = h("div"), moment = () => [state.problem, state.conflicts, state.rows, state.columns, state.notes].join();
  let drawn;
  function draw() {
    drawn = moment();
    awaiting(body, "Reading…", async () => {
      const preview = await ask("api/preview");
      return [
        preview.conflicts?.length > 0 && conflicts(preview.conflicts),
        h("div.heading", null, h("h1", null, state.open ? `${counted(state.rows, "row")} were read` : "How should this file be read?"),
          state.open && (state.labels.length ? link("Go on labelling", "label") : link("Find the labels", "labels"))),
        h("div.card", null, controls(preview, draw)),
        preview.rows.length > 0 && table(["Row", ...preview.columns.slice(0, 30).map(words)],
          preview.rows.map(([at, ...cells]) => [at, ...cells.map((cell) => prose(cell, ".short"))])),
        state.projectRows > state.rows && h("p", null, button(`Open all ${counted(state.projectRows, "row")} of the project`, () => open(state.store))),
        state.notes.map((note) => quiet(note)),
        state.open && quiet(!preview.isProject && "Your file is never changed. ", "Your labels are kept in ", h("code", null, state.store), "."),
      ];
    });
  }
  fill(root, body, opener(), recent());
  draw();
  return { update: () => drawn !== moment() && draw(), undone: draw };
}
