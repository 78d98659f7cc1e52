// Review's filters. They are kept in the address, and name a label by its id to survive a rename.

import { address, go, hrefWith, param } from "../address.js";
import { TONES } from "../editor/chips.js";
import { icon } from "../icons.js";
import { button, select, tick, words } from "../parts.js";
import { resource } from "../resources.js";
import { ask, pathOf, state } from "../server.js";
import { h } from "../view.js";

const QUICK_COLUMNS = 8;
const COLUMN_PREFIX = "is:"; // In the address, "is:team=north" filters by the column "team".
const values = Array.from({ length: QUICK_COLUMNS }, resource);
const all = (name) => address.params.getAll(name);

export const filter = (changes, replaces) =>
  go(hrefWith({ ...changes, start: "", row: "" }), replaces);

// The columns that get a filter: the score, the first date, the user's groups, and then the batch.
function quickColumns() {
  const { columns, score_column } = state.work;
  const date = columns.find(({ role }) => role === "date");
  const groups = columns.filter(({ role, is_batch }) =>
    ["question", "group", "ticks"].includes(role) && !is_batch
  );
  const batch = columns.find(({ is_batch }) => is_batch);
  const names = [score_column, date?.name, ...groups.map(({ name }) => name), batch?.name];
  return names.filter(Boolean).slice(0, QUICK_COLUMNS);
}

export function prepareFilters() {
  quickColumns().forEach((column, at) =>
    values[at].need(column, state.work.rows, () => ask(pathOf("values", { column })))
  );
}

// Returns the filters in the address, with the fields of `Search` in reviewing.py.
export function search() {
  const query = {
    words: param("words"),
    by_meaning: param("meaning") !== "",
    like: param("like"),
    topics: all("topic"),
    themes: all("theme"),
    tone: param("tone") || null,
    source: param("source"),
    surest_first: param("order") === "surest",
    places: param("places") ? param("places").split(".") : null,
  };
  const where = [...address.params]
    .filter(([name]) => name.startsWith(COLUMN_PREFIX))
    .map(([name, value]) => [name.slice(COLUMN_PREFIX.length), [value]]);
  let finding = null;
  try {
    finding = JSON.parse(param("finding"));
  } catch {
    // The address does not come from a link in the findings.
  }
  return {
    query,
    start: Number(param("start")) || 0,
    where: Object.fromEntries(where),
    finding,
    column: param("column"),
    groups: all("group"),
  };
}

const chosenIf = (value) => ({ class: value ? "chosen" : "" });
const removable = (name, value, fields) =>
  button(
    [`${name}: `, h("b.clip", null, words(value)), icon("close")],
    () => filter(Object.fromEntries(fields.map((field) => [field, ""]))),
    ".likely",
    { "aria-label": `Remove the filter ${name}` },
  );

function topicFilter() {
  const { labels } = state.work;
  const nameOf = (id) =>
    labels.find((label) => String(label.id) === id)?.name ?? "one that was merged or deleted";
  const isListed = all("topic").length <= 1 &&
    all("topic").every((id) => labels.some((label) => String(label.id) === id));
  if (!isListed) return removable("Topic", all("topic").map(nameOf).join(", "), ["topic"]);
  const inTheme = labels.find(({ id }) => String(id) === param("theme"));
  const choices = labels.flatMap((label, at) => {
    const theme = label.parent && label.parent !== labels[at - 1]?.parent &&
      [`theme ${label.parent === inTheme?.parent ? inTheme.id : label.id}`, label.parent];
    return [theme, [`topic ${label.id}`, label.name]].filter(Boolean);
  });
  const themeValue = inTheme ? `theme ${inTheme.id}` : "";
  const value = param("topic") ? `topic ${param("topic")}` : themeValue;
  function choose(chosen) {
    const [field, id] = chosen.split(" ");
    filter({ topic: field === "topic" ? id : "", theme: field === "theme" ? id : "" });
  }
  return select("Topic", [["", "Any topic"], ...choices], value, choose, chosenIf(value));
}

function findingFilter() {
  const groups = all("group");
  const span = groups.length > 1 ? `${groups[0]} to ${groups.at(-1)}` : groups[0];
  if (param("column")) return removable(param("column"), span, ["column", "group", "finding"]);
  return param("finding") && removable("Rows", "as under Findings", ["finding"]);
}

export function drawFilters() {
  const typed = h("input", {
    type: "search",
    dir: "auto",
    "aria-label": "Search the comments",
    placeholder: "Search",
    value: param("words"),
    oninput: (event) => filter({ words: event.target.value, like: "" }, true),
  });
  const column = (name, at) => {
    const value = param(COLUMN_PREFIX + name);
    const offered = new Set([value, ...(values[at].value?.values ?? [])].filter(Boolean));
    return select(
      name,
      [["", name], ...[...offered].map((each) => [each, `${name}: ${each}`])],
      value,
      (chosen) => filter({ [COLUMN_PREFIX + name]: chosen }),
      chosenIf(value),
    );
  };
  return h(
    "div.row.filters",
    null,
    h("label.field", null, icon("find"), typed),
    param("words") &&
      tick("By meaning", param("meaning") !== "", (isOn) => filter({ meaning: isOn ? "yes" : "" })),
    topicFilter(),
    state.work.has_tones &&
      select(
        "Tone",
        [["", "Any tone"], ...TONES.map((tone) => [tone])],
        param("tone"),
        (tone) => filter({ tone }),
        chosenIf(param("tone")),
      ),
    quickColumns().map(column),
    findingFilter(),
    param("source") === "model" &&
      select(
        "Order",
        [["", "In the sheet's order"], ["surest", "Surest first"]],
        param("order"),
        (order) => filter({ order }),
      ),
    param("places") && removable("Rows", "of one group", ["places"]),
    param("like") && removable("Rows", "like the chosen one", ["like"]),
  );
}
