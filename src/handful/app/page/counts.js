// The counts, with their intervals once there is an audit.

import { awaiting, counted, field, fill, h, number, percent, quiet, select, table, words } from "./dom.js";
import { ask, state } from "./server.js";

const split = { by: "", per: "", day_first: "" };
export const splitQuery = () => new URLSearchParams(Object.entries(split).filter(([, value]) => value));

function summary({ accuracy, audited, unaudited, notices }) {
  return [
    accuracy && [
      h("p.figure", null, "The model is right on ", h("b", null, percent(accuracy.estimate)), " of the rows that it labels."),
      quiet(`95% interval: ${percent(accuracy.low)} to ${percent(accuracy.high)}, from an audit of ${counted(audited, "row")}. Your own labels count as they are.`),
    ],
    !accuracy && !unaudited && quiet("Every row has your own label."),
    notices.map((notice) => h("p.problem", null, words(notice))),
  ];
}

function countsTable({ counts, audited }) {
  const order = [...new Set(counts.map((count) => count.group))];
  const widest = Math.max(...counts.map((count) => count.share_high ?? count.share));
  const line = (count) => {
    const reach = (value) => percent(value / count.base / widest, 2);
    const range = count.low !== null && h("u", { style: { left: reach(count.low), width: reach(count.high - count.low) } });
    return [
      ...(split.by ? [words(count.group)] : []), words(count.label), percent(count.share, 1),
      h("div.interval", null, h("i", { style: { width: reach(count.estimate) } }), range), number(count.estimate),
      ...(audited ? [count.low === null ? "none" : `${number(count.low)} to ${number(count.high)}`, number(count.predicted)] : []),
    ];
  };
  const sorted = counts.toSorted((a, b) => order.indexOf(a.group) - order.indexOf(b.group) || b.estimate - a.estimate);
  const headings = [...(split.by ? [words(split.by)] : []), "Label", "Share", "", "Rows", ...(audited ? ["95% interval", "Predicted"] : [])];
  return table(headings, sorted.slice(0, 1000).map(line));
}

export function showCounts(root) {
  const body = h("div.counts");
  if (!state.columns.includes(split.by)) split.by = "";
  const choice = (title, name, choices) => field(title, select(choices, split[name], (value) => {
    Object.assign(split, name === "by" && { per: "", day_first: "" }, { [name]: value });
    showCounts(root);
  }));
  fill(root, h("div.controls", null,
    choice("Split by", "by", [["", "nothing"], ...state.columns.map((name) => [name, name])]),
    split.by && [
      choice("Period", "per", [["", "automatic"], ...["day", "week", "month", "quarter", "year"].map((name) => [name, name])]),
      choice("Dates", "day_first", [["", "automatic"], ["true", "day first"], ["false", "month first"]]),
    ]), body);
  awaiting(body, "Counting. Each audited row is scored by a model that has not seen it…", async () => {
    const found = await ask(`api/counts?${splitQuery()}`);
    const chart = split.by && h("img.chart", { src: `download/chart.svg?${splitQuery()}`, alt: "The shares in the table below, as a chart" });
    return [summary(found), chart, countsTable(found), quiet(found.basis)];
  });
}
