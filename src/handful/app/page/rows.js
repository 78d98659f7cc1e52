// Rows: search and filter the sheet, and label or confirm many rows at once.

import { awaiting, button, counted, empty, field, fill, given, guessed, h, number, prose, quiet, select, table, words } from "./dom.js";
import { ask, change, state } from "./server.js";

let query = {}, about = "";

export function showRows(wanted, title = "") {
  [query, about] = [wanted, title];
  location.hash = "rows";
}

function answerOf(row) {
  if (row.labels) return row.labels.length ? row.labels.map(given) : given("no label");
  if (row.inAudit) return h("span.quiet", null, "Hidden for the audit");
  if (row.blank && !row.predicted) return h("span.quiet", null, "says nothing");
  return row.predicted && (row.predicted.length ? row.predicted : ["no label"]).map((name) => guessed(name, row.confidence));
}

function explain(row) {
  const body = h("div");
  const dialog = h("dialog", { onclose: () => dialog.remove(), ariaLabel: "Why" },
    h("div.heading", null, h("h2", null, `Row ${row.number}`), button("Close", () => dialog.close())), prose(row.text), body);
  document.body.append(dialog);
  dialog.showModal();
  awaiting(body, "Working it out…", async () => {
    const { label, confidence, explanation: why } = await ask(`api/why?key=${encodeURIComponent(row.key)}`);
    if (!why) return h("p", null, "This text says nothing, so it gets no label and is counted apart. If such texts have a label of their own, give it to one of them.");
    return [
      h("p", null, "The model says ", [label].flat().map((name) => guessed(name, confidence)), why.runner_up && [", ahead of ", words(why.runner_up)], "."),
      why.words.length > 0 && h("p", null, "The words that mattered: ", h("b", null, words(why.words.map(([word]) => word).join(", ")))),
      why.nearest.length > 0 && table(["Your most similar examples", "Label"], why.nearest.map(([text, name]) => [prose(text, ".short"), given(name)])),
    ];
  });
}

export function rowsScreen(root) {
  const [results, actions] = [h("div"), h("div.controls")], ticked = new Set();
  let start = 0, timer, drawnAt;
  query.labels = query.labels?.filter((name) => state.labels.some((label) => label.name === name));
  const set = (changes) => ((query = { ...query, ...changes }), (start = 0), draw());
  const labels = () => state.labels.map(({ name }) => [name, name]);

  async function label(answerFor, confirms = false) {
    const answers = [...ticked].map((row) => [row.key, answerFor(row)]).filter(([, answer]) => answer !== undefined);
    if (answers.length && (await change({ kind: "label", answers: Object.fromEntries(answers), confirms }))) draw();
  }

  function drawActions() {
    const add = (name) => (row) => (state.multiLabel ? [...new Set([...(row.labels ?? []), name])] : [name]);
    const chooser = select([["", state.multiLabel ? "Add a label…" : "Give a label…"], ...labels()], "", (name) => label(add(name)));
    chooser.ariaLabel = "Label the ticked rows";
    fill(actions, ticked.size
      ? [h("b", null, `${number(ticked.size)} ticked`), button("Confirm predictions", () => label((row) => row.predicted ?? undefined, true), ".primary"),
        chooser, button("Clear labels", () => label(() => null))]
      : quiet("Tick rows to confirm or correct many at once."));
  }

  function draw() {
    ticked.clear();
    drawActions();
    drawnAt = state.learned;
    awaiting(results, "Searching…", async () => {
      const { total, size, rows } = await ask(`api/rows?start=${start}`, query);
      if (!total) return empty("No row matches", quiet("Try fewer filters, or search by meaning."));
      const boxes = rows.map((row) => h("input", {
        type: "checkbox", ariaLabel: `Row ${row.number}`,
        onchange: (event) => (event.target.checked ? ticked.add(row) : ticked.delete(row), drawActions()),
      }));
      const all = h("input", {
        type: "checkbox", ariaLabel: "All rows on this page",
        onchange: () => boxes.forEach((box) => box.checked !== all.checked && box.click()),
      });
      const turn = (name, to) => Object.assign(button(name, () => ((start = to), draw())), { disabled: to < 0 || to >= total });
      return [
        table([all, "Row", "Text", "Label", ""], rows.map((row, at) => [
          boxes[at], row.number, prose(row.text, ".short"), answerOf(row), !row.inAudit && row.text && button("Why", () => explain(row), ".plain"),
        ])),
        h("div.controls", null, turn("Previous", start - size), turn("Next", start + size),
          quiet(`${number(start + 1)} to ${number(start + rows.length)} of ${counted(total, "row")}`)),
      ];
    });
  }

  const search = h("input", {
    type: "search", dir: "auto", value: query.words ?? "",
    oninput: () => (clearTimeout(timer), (timer = setTimeout(() => set({ words: search.value }), 200))),
  });
  const scope = h("p", null, about && [`Only ${about}. `, button("Show all rows", () => ((about = ""), fill(scope), set({ keys: null, labels: [] })), ".plain")]);
  fill(root, h("div.controls", null, field("Search", search),
    field("By", select([["", "word"], ["yes", "meaning"]], query.by_meaning ? "yes" : "", (how) => set({ by_meaning: !!how }))),
    field("Label", select([["", "any"], ...labels()], query.labels?.length === 1 ? query.labels[0] : "", (name) => set({ labels: name ? [name] : [] }))),
    field("Source", select([["", "any"], ["person", "yours"], ["model", "predicted"], ["skipped", "skipped"]], query.source, (source) => set({ source }))),
    field("Doubt", select([["", "any"], ["doubtful", "most doubtful"], ["sure", "surest"]], query.doubt, (doubt) => set({ doubt })))),
    scope, actions, results);
  draw();
  return { undone: draw, update: () => drawnAt < 0 && state.learned >= 0 && draw() };
}
