// The Findings screen: the report as it will be downloaded. Every figure links to its rows.

import { address, go, href, hrefWith, param } from "../address.js";
import { download } from "../downloads.js";
import { counted, number } from "../format.js";
import { icon } from "../icons.js";
import {
  busy,
  button,
  caution,
  choice,
  empty,
  gap,
  link,
  loaded,
  menu,
  nextStep,
  note,
  tick,
} from "../parts.js";
import { resource } from "../resources.js";
import { ask, pathOf, state } from "../server.js";
import { h } from "../view.js";

const NONE = "(none)", WITHOUT_TEXTS = "handful-without-texts";
const PERIODS = [
  ["", "Automatic"],
  ["day", "Day"],
  ["week", "Week"],
  ["month", "Month"],
  ["quarter", "Quarter"],
  ["year", "Year"],
];
const FORMATS = [
  ["findings.xlsx", "The findings, as a workbook"],
  ["labelled.xlsx", "Your rows, filled in: workbook", "It holds all your texts."],
  ["labelled.csv", "Your rows, filled in: CSV", "It holds all your texts."],
  ["counts.xlsx", "The counts: workbook"],
  ["counts.png", "The counts: PNG chart"],
  ["counts.svg", "The counts: SVG chart"],
  ["model.zip", "The model", "With quotes on, it holds the labelled texts."],
  ["labels.csv", "The codebook"],
];
const report = resource(), values = resource();
const set = (changes) => go(hrefWith(changes));

// Leaving texts out is a choice about privacy, so it holds for every project until it is changed.
function withTexts() {
  return param("quotes") ? param("quotes") === "yes" : !localStorage.getItem(WITHOUT_TEXTS);
}

function setTexts(isOn) {
  if (isOn) localStorage.removeItem(WITHOUT_TEXTS);
  else localStorage.setItem(WITHOUT_TEXTS, "yes");
  go(hrefWith({ quotes: isOn ? "" : "no" }), true);
}

// Returns the column that a field of the address names, or "" if the sheet has no such column.
function columnIn(field) {
  return state.work.columns.some(({ name }) => name === param(field)) ? param(field) : "";
}

// For the server, "" means no column, and null leaves the choice to Handful.
const columnOrNone = (name) => (param(name) === NONE ? "" : columnIn(name) || null);

function comparedColumns() {
  if (param("by") === NONE) return [];
  const names = [columnIn("by"), columnIn("and")].filter(Boolean);
  return names.length ? names : null;
}

// Returns the options in the address, with the fields of `ReportRequest` in downloads.py.
function reportRequest() {
  const column = columnIn("where");
  const asked = {
    by: comparedColumns(),
    where: column && param("is") ? { [column]: address.params.getAll("is") } : {},
    weight: columnIn("weight") || null,
    per: param("per") || null,
    day_first: param("dates") ? param("dates") === "day" : null,
    score: columnOrNone("score"),
    scale: param("scale") || null,
    cluster: columnOrNone("cluster"),
  };
  return { asked, with_texts: withTexts() };
}

const canCount = ({ labels, share_read } = state.work) => labels.length > 1 && share_read === 1;

export function prepare() {
  const { labels, revision, stand_in, tuning, rows } = state.work;
  const column = columnIn("where");
  const body = reportRequest();
  if (column) values.need(column, rows, () => ask(pathOf("values", { column })));
  if (canCount()) {
    report.need(
      [labels.map(({ name }) => name), body],
      [revision, stand_in, tuning.stage],
      () => ask(pathOf("report"), body),
    );
  }
}

const save = (name) => () => download(name, { ...reportRequest(), report: report.value?.id ?? "" });
const option = (title, name, choices, cleared = {}) =>
  choice(title, choices, param(name), (value) => set({ ...cleared, [name]: value }), {
    class: "bare",
  });
const columns = (...unfit) =>
  state.work.columns.filter(({ role }) => !unfit.includes(role)).map(({ name }) => [name]);
const AUTOMATIC = [["", "Automatic"], [NONE, "None"]];

function moreOptions() {
  const [low, high] = report.value?.score_ends ??
    param("scale").split(" to ").map(Number).sort((a, b) => a - b);
  const scales = [
    ["", "As the texts show"],
    [`${low} to ${high}`, `${high} is best`],
    [`${high} to ${low}`, `${low} is best`],
  ];
  return menu(
    "More",
    ".quiet",
    h(
      "div.fields",
      null,
      option("Score", "score", [...AUTOMATIC, ...columns("text", "date", "id")], { scale: "" }),
      high !== undefined && option("Scale", "scale", scales),
      option("Weight", "weight", [["", "None"], ...columns("text", "date", "id")]),
      option("Rows that belong together", "cluster", [...AUTOMATIC, ...columns("text")]),
      option("Dates", "dates", [["", "Automatic"], ["day", "Day first"], ["month", "Month first"]]),
    ),
  );
}

function tools() {
  const { rows } = state.work;
  const groups = columns("text", "id");
  const dates = state.work.columns.filter(({ role }) => role === "date").map(({ name }) => name);
  const hasQuestions = state.work.columns.some(({ role }) => role === "question");
  const offered = new Set([param("is"), ...(values.value?.values ?? [])].filter(Boolean));
  const hasTrend = dates.some((name) => !param("by") || [param("by"), param("and")].includes(name));
  const format = ([name, title, warning]) =>
    h(
      "button.item",
      { key: name, type: "button", "data-file": name, onclick: save(name) },
      h("span", null, title, warning && note(warning)),
    );
  return h(
    "div.tools",
    null,
    h(
      "div.row",
      null,
      groups.length > 0 && [
        option("Rows", "where", [
          ["", hasQuestions ? "The commonest question" : `All ${number(rows)}`],
          ...groups.map(([name]) => [name, `Where ${name}`]),
        ], { is: "" }),
        columnIn("where") &&
        option("is", "is", [["", "anything"], ...[...offered].map((value) => [value])]),
        option("Compare by", "by", [...AUTOMATIC, ...groups], { and: "", per: "" }),
        columnIn("by") &&
        option("and", "and", [
          ["", "nothing else"],
          ...groups.filter(([name]) => name !== param("by")),
        ], { per: "" }),
        hasTrend && option("Trend by", "per", PERIODS),
        moreOptions(),
      ],
      tick("Quotes", withTexts(), setTexts),
      gap(),
      h(
        "div.row.downloads",
        null,
        menu("Other formats", "", FORMATS.map(format)),
        button("Slides", save("findings.pptx"), "", {
          "data-file": "findings.pptx",
          isOff: !report.value,
        }),
        button([icon("download"), "Download report"], save("findings.html"), ".next", {
          "data-file": "findings.html",
          isOff: !report.value,
        }),
      ),
    ),
  );
}

function page({ html, rows_to_check, notices }) {
  const { stand_in } = state.work;
  const doing = report.isLoading
    ? "Counting again"
    : stand_in !== null && "Your labels are counted. The model is still learning the latest.";
  return [
    doing && h("div.card.updating", null, busy(doing, state.jobs.at(-1)?.done)),
    rows_to_check > 0 &&
    h(
      "p.row.card.related",
      null,
      icon("dice"),
      "These figures will be corrected, and get intervals, once you label some random rows.",
      gap(),
      link("Label them", href("label", { mode: "random" }), ".button.likely"),
    ),
    notices.length > 0 &&
    h(
      "details.notices",
      null,
      h(
        "summary.small.soft",
        null,
        `${counted(notices.length, "note")} for you`,
      ),
      notices.map((text) => caution(text)),
    ),
    h("div.shown-report", { markup: html }),
  ];
}

export function draw() {
  const { labels, share_read } = state.work;
  if (labels.length < 2) {
    return [
      tools(),
      empty(
        "There is nothing to count yet",
        note("Make at least two topics."),
        nextStep("Choose the topics", href("codebook")),
      ),
    ];
  }
  return [
    tools(),
    h(
      "div.paper",
      null,
      values.error && columnIn("where") && caution(values.error),
      canCount()
        ? loaded(report, "Counting", page)
        : h("div.padded", null, busy("The findings need every row to be read", share_read)),
    ),
  ];
}
