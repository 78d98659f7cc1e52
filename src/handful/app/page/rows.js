// Rows: search and filter them, and label or confirm many at once. Findings show the same list.

import { finder, isComposing, newAmong, newFinder } from "./finder.js";
import { button, counted, dialog, empty, field, given, guessed, heading, input, loaded, number, prose, quiet, select, table, words } from "./parts.js";
import { ask, change, labelNames, link, remembered, resource, state } from "./server.js";
import { taught } from "./teacher.js";
import { h } from "./view.js";

export const newList = () => ({ start: 0, ticked: new Set(), choosing: null, explaining: null });
const screen = () => remembered("rows", () => ({ query: {}, about: "", list: newList() }));

export function showRows(query, about = "") {
  Object.assign(screen(), { query, about, list: newList() });
  location.hash = "rows";
}

// `answerFor` gives a row's labels, or undefined to leave it.
function label(rows, answerFor, confirms = false) {
  const answers = rows.map((row) => [row.key, answerFor(row)]).filter(([, answer]) => answer !== undefined);
  const edit = { kind: "label", answers: Object.fromEntries(answers), seen: Math.min(...rows.map(({ seen }) => seen)), confirms };
  edit.searched = location.hash === "#rows" && !!screen().query.words;
  return answers.length && change({ ...edit, new: newAmong(answers.flatMap(([, answer]) => answer ?? [])) });
}

// With the changes that are on their way, and without a label that has gone since the rows came.
function current(row) {
  const sent = link.changes.findLast(({ body }) => body.answers && row.key in body.answers);
  if (sent) return { ...row, labels: sent.body.answers[row.key], predicted: undefined };
  return row.predicted?.some((name) => !labelNames().includes(name)) ? { ...row, predicted: undefined } : row;
}

function answerOf(row) {
  const without = (name) => (row.labels.length > 1 ? row.labels.filter((each) => each !== name) : null);
  const remove = (name) => button("×", () => label([row], () => without(name)), ".remove", { ariaLabel: `Take ${name} off row ${row.number}` });
  if (row.labels) return (row.labels.length ? row.labels : ["no label"]).map((name) => given(name, remove(name)));
  if (row.inAudit) return h("span.quiet", null, "Hidden: a random row to come");
  if (row.blank && !row.predicted) return h("span.quiet", null, "says nothing");
  return row.predicted && (row.predicted.length ? row.predicted : ["no label"]).map((name) => guessed(name, row.confidence));
}

function chooser(list) {
  const { rows, own } = list.choosing, [first] = rows, isOne = rows.length === 1, close = () => (list.choosing = null);
  const save = (answerFor) => (close(), list.ticked.clear(), label(rows, answerFor));
  const several = state.multiLabel && isOne;
  const choose = (name) => save((row) => (state.multiLabel ? [...new Set([...(row.labels ?? []), name])] : [name]));
  const found = finder(own, { id: "choice", ranked: isOne ? first.ranked : [], several, choose });
  function onkeydown(event) {
    if (!event.target.matches(".finder") || isComposing(event) || event.ctrlKey || event.metaKey || event.altKey) return;
    const action = found.actionOf(event) || (event.key === "Enter" && own.picked.length && (() => save(() => own.picked)));
    if (action) event.preventDefault(), (event.repeat && event.key === "Enter") || action();
  }
  return dialog(isOne ? `Label row ${first.number}` : `Label ${counted(rows.length, "row")}`, close, "", h("div", { onkeydown },
    isOne && prose(first.text, ".quote"), found.view,
    several && h("div.actions", null, button(own.picked.length ? "Done" : "None applies", () => save(() => own.picked), ".primary"))));
}

function explanation(list) {
  const row = list.explaining, path = `api/why?key=${encodeURIComponent(row.key)}`;
  return dialog(`Row ${row.number}`, () => (list.explaining = null), "", prose(row.text), row.isCut && quiet("The text goes on."),
    loaded(resource("why", [row.key, labelNames()], state.learned, () => ask(path)), "Working it out", ({ label: said, confidence, explanation: why }) => why ? [
      h("p", null, "The model says ", [said].flat().map((name) => guessed(name, confidence)), why.runner_up && [", ahead of ", words(why.runner_up)], "."),
      why.words.length > 0 && h("p", null, "The words that mattered: ", h("b", null, words(why.words.map(([word]) => word).join(", ")))),
      why.nearest.length > 0 && table("Similar examples", ["Your most similar examples", "Label"], why.nearest.map(([text, name]) => [text, prose(text, ".short"), given(name)])),
    ] : h("p", null, "This text says nothing, so it gets no label and is counted apart. If such texts have a label of their own, give it to one of them.")));
}

// `list` is from `newList`, and `search` says which rows.
export function rowList(name, list, search) {
  const { start } = list, version = [search, start, state.revision, state.learned, state.tuning.on];
  const found = resource(name, [labelNames(), search.groups, search.query.labels], version, () => ask("api/rows", { ...search, start }));
  const choose = (rows) => (list.choosing = { rows, own: { ...newFinder(), picked: rows.length === 1 && state.multiLabel ? rows[0].labels ?? rows[0].predicted ?? [] : [] } });

  function page({ total, size, start: first, rows: sent }) {
    if (!total) return empty("No row matches", quiet("Try fewer filters, or search by meaning."));
    const rows = sent.map(current), ticked = rows.filter(({ key }) => list.ticked.has(key));
    const box = (ariaLabel, own) => h("input", {
      type: "checkbox", ariaLabel, checked: own.every(({ key }) => list.ticked.has(key)),
      onchange: ({ target }) => own.forEach(({ key }) => (target.checked ? list.ticked.add(key) : list.ticked.delete(key))),
    });
    const bulk = (title, action, kind) => button(title, action, kind, { isOff: !ticked.length });
    const done = (...edit) => () => (list.ticked.clear(), label(ticked, ...edit));
    const turn = (title, to) => button(title, () => ((list.start = to), list.ticked.clear()), "", { isOff: to < 0 || to >= total });
    const actions = (row) => h("div.actions", null, button("Label", () => choose([row]), ".plain", { ariaLabel: `Label row ${row.number}` }),
      !row.inAudit && row.text && button("Why", () => (list.explaining = row), ".plain", { ariaLabel: `Why row ${row.number}` }));
    return [
      h("div.controls.toolbar", null, h("b", null, `${number(ticked.length)} ticked`), bulk("Confirm predictions", done((row) => row.predicted, true), ".primary"),
        bulk(state.multiLabel ? "Add a label" : "Give a label", () => choose(ticked)), bulk("Clear labels", done(() => null)),
        h("span.grow"), h("span.quiet", null, `${number(first + 1)} to ${number(first + rows.length)} of ${counted(total, "row")}`), turn("Previous", first - size), turn("Next", first + size)),
      h("div.listed", null, table("Rows", [box("All rows on this page", rows), "Row", "Text", "Label", ""],
        rows.map((row) => [row.key, box(`Row ${row.number}`, [row]), row.number, prose(row.text, ".short"), [answerOf(row), row.teacher && taught(row.teacher)], actions(row)]))),
    ];
  }
  return [loaded(found, "Searching", page), list.choosing && chooser(list), list.explaining && explanation(list)];
}

export function rowsScreen() {
  const own = screen(), { query, list } = own, parents = state.labels.map(({ parent }) => parent).filter(Boolean);
  const names = [...new Set([...parents, ...labelNames()])].sort((a, b) => a.localeCompare(b));
  query.labels = (query.labels ?? []).filter((name) => names.includes(name));
  const set = (changes) => (Object.assign(query, changes), (list.start = 0), list.ticked.clear());
  const choice = (title, name, choices) => field(title, select(choices, query[name], (value) => set({ [name]: value })));
  return [
    heading("Rows"),
    h("div.controls", null,
      field("Search", input(query, "words", { type: "search", oninput: (event) => void set({ words: event.target.value }) })),
      field("By", select([["", "word"], ["yes", "meaning"]], query.by_meaning ? "yes" : "", (how) => set({ by_meaning: !!how }))),
      field("Label", select([["", "any"], ...names.map((name) => [name])], query.labels.length === 1 ? query.labels[0] : "", (name) => set({ labels: name ? [name] : [] }))),
      choice("Source", "source", [["", "any"], ["person", "a person"], ["model", "predicted"], ["skipped", "skipped"],
        ...(state.teacher.answered || /teacher|disagrees/.test(query.source) ? [["teacher", "a teacher answered"], ["disagrees", "the teacher disagrees"]] : [])]),
      choice("Doubt", "doubt", [["", "any"], ["doubtful", "most doubtful"], ["sure", "surest"]])),
    own.about && h("p", null, `Only ${own.about}. `, button("Show all rows", () => showRows({}), ".plain")),
    rowList("rows", list, { query: { ...query } }),
  ];
}
