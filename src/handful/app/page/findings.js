// Findings: the manager's page. A click on a bar or a sentence shows its rows, to be corrected there.

import { bars, interval } from "./bars.js";
import { download, findingsQuery } from "./download.js";
import { busy, button, counted, dialog, empty, field, heading, link, loaded, number, percent, problem, prose, quiet, quoted, section, select, table, words } from "./parts.js";
import { newList, rowList } from "./rows.js";
import { ask, labelNames, remembered, resource, state } from "./server.js";
import { h } from "./view.js";

const HEADLINES = 4, MOST_GROUPS = 40;
const PERIODS = [["", "automatic"], ["day"], ["week"], ["month"], ["quarter"], ["year"]];
const chosen = () => remembered("findings", () => ({ behind: null }));

function open(label, column = "", groups = [], places = null) {
  const span = groups.length > 1 ? `${groups[0]} to ${groups.at(-1)}` : groups[0];
  const title = `${label ? quoted(label) : "The new subject"}${column ? ` where ${column} is ${span}` : ""}`;
  chosen().behind = { title, label, column, groups, places, list: newList() };
}

function rowsBehind(asked) {
  const own = chosen(), { title, label, column, groups, places, list } = own.behind;
  const query = { labels: label ? [label] : [], places };
  return dialog(title, () => (own.behind = null), ".wide",
    label && quiet("These rows carry the label now. The share is corrected for the model's mistakes, so it need not match their number."),
    rowList("behind", list, { query, asked, column, groups }));
}

function controls() {
  const own = findingsQuery().chosen, columns = state.columns.map((name) => [name]);
  const choice = (title, name, choices, more = {}) => field(title, select(choices, own[name], (value) => Object.assign(own, more, { [name]: value })));
  const values = own.column && resource("values", own.column, state.projectRows, () => ask(`api/values?column=${encodeURIComponent(own.column)}`));
  const { values: found = [], total = 0 } = values?.value ?? {};
  return [h("div.controls", null,
    choice("Compare by", "by", [["", "automatic"], ...columns], { second: "", per: "" }),
    own.by && choice("And by", "second", [["", "nothing"], ...columns.filter(([name]) => name !== own.by)]),
    choice("Only rows where", "column", [["", "any"], ...columns], { value: "" }),
    own.column && choice("Is", "value", [["", "any"], ...found.map((value) => [value])]),
    choice("Weight", "weight", [["", "none"], ...columns]),
    own.by && choice("Period", "per", PERIODS),
    choice("Dates", "dayFirst", [["", "automatic"], ["true", "day first"], ["false", "month first"]])),
  values?.error && problem(values.error), total > found.length && quiet(`Only the first ${found.length} of ${number(total)} values are offered.`)];
}

const sentence = (text, action) => h("button.sentence", { key: text, type: "button", onclick: action }, text);
const quotes = (found, saysWhose) => found.map(({ text, confirmed }) =>
  h("blockquote", { key: text }, prose(text), saysWhose && !confirmed && h("small.quiet", null, "The model's label")));

function sentencesOf({ column, sentences, groups, places, chart }) {
  const { label } = chart.points[0];
  return sentences.map((text, at) => sentence(text, () => open(label, column, groups[at], label ? null : places)));
}

function article(card) {
  const { column, chart, places } = card, { label } = chart.points[0];
  const opened = ({ name, is_marked: isMarked }) => (label ? open(label, column, [name]) : isMarked && open("", column, [name], places));
  return h("article.card", { key: label + card.sentences[0] }, sentencesOf(card),
    h("div.pair", null, h("div", null, bars(chart, opened)), h("div", null, quotes(card.quotes, Boolean(label)))));
}

function breakdown({ by: [column], groups, counts, parents }) {
  const names = Object.keys(groups).length ? [...new Set(counts.map(({ group }) => group))] : [], shown = names.slice(0, MOST_GROUPS);
  const lines = Map.groupBy([...counts, ...parents], ({ label }) => String(label));
  const cell = ({ label, group, share, share_low: low, share_high: high }) =>
    h("button.plain.cell", { type: "button", onclick: () => open(String(label), column, [group]) }, percent(share), h("small.quiet", null, interval({ low, high })));
  return h("details", { key: column }, h("summary", null, "Every label by ", words(column)),
    table(`Shares by ${column}`, ["Label", ...shown.map((name) => [words(name), h("small", null, counted(groups[name], "row"))])],
      [...lines].sort(([a], [b]) => a.localeCompare(b)).map(([label, own]) => [label, words(label), ...own.slice(0, MOST_GROUPS).map(cell)])),
    names.length > MOST_GROUPS && quiet(`Only the first ${MOST_GROUPS} of ${names.length} groups are shown. The workbook has them all.`));
}

function page({ basis, corrected, notices, common, cards, shares, breakdowns, inTime, level, method }) {
  const [differences, trends] = [false, true].map((isTime) => cards.filter(({ column }) => inTime.includes(column) === isTime));
  const headlines = cards.filter(({ places }, at) => at < HEADLINES || places.length);
  return [
    quiet(basis, corrected && " Ranges and lines are 95% intervals."),
    !corrected && problem(notices[0], " ", h("a", { href: "#label" }, "Go on labelling"), ": random rows come up there."),
    h("ul.lead", null, common.slice(0, 3).map(({ text, label }) => h("li", { key: text }, sentence(text, () => open(String(label))))),
      headlines.map((card) => h("li", { key: card.sentences[0] }, sentencesOf(card)[0])),
      level.length > 0 && h("li", null, "No label’s share clearly differs by ", words(level.join(" or ")), ".")),
    section("The share of each label", h("div.card", null, bars(shares, ({ label }) => open(label), corrected)),
      h("div.grid", null, common.map(({ label, quotes: own }) => own.length > 0 && h("div", { key: label }, h("h3", null, words(String(label))), quotes(own, true))))),
    differences.length > 0 && section("Where it differs", differences.map(article)),
    trends.length > 0 && section("What is changing", trends.map(article)),
    breakdowns.length > 0 && section("Breakdowns", breakdowns.map(breakdown)),
    section("How the figures were made", h("dl.method", null, Object.entries(method).map(([name, text]) => [h("dt", null, name), h("dd", null, text)])),
      notices.slice(corrected ? 0 : 1).map((notice) => problem(notice))),
  ];
}

export function findingsScreen() {
  if (state.labels.length < 2) return [heading("Findings"), empty("There is nothing to count yet", quiet("Make at least two labels."), link("Find the labels", "labels"))];
  const { asked } = findingsQuery(), own = chosen();
  if (own.behind?.label && !state.labels.some(({ name, parent }) => [name, parent].includes(own.behind.label))) own.behind = null;
  const found = state.read === 1 && resource("findings", [labelNames(), asked], [state.revision, state.standIn], () => ask("api/findings", asked));
  const doing = found.isLoading ? "Counting again" : state.standIn !== null && "Your labels are counted. The model is still learning the latest.";
  return [
    heading("Findings", button("Download this page", () => download("findings.html"), ".primary")), controls(),
    found ? [found.value && doing && h("div.floating", null, busy(doing, state.jobs.at(-1)?.done)), loaded(found, "Counting", page)]
      : busy("The findings need every row to be read", state.read),
    own.behind && rowsBehind(asked),
  ];
}
