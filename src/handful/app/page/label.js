// Label: one row at a time, beside the shares and how sure they are by now.

import { bars } from "./bars.js";
import { putAway, rowCard } from "./card.js";
import { busy, button, counted, empty, field, form, input, link, number, percent, problem, quiet, select } from "./parts.js";
import { showRows } from "./rows.js";
import { act, ask, change, labelNames, remembered, resource, state } from "./server.js";
import { h, render } from "./view.js";

const SETTLED = 0.02, SHOWN = 14, FEWEST_RANDOM = 5;
// Counting costs a whole fit, so it waits for a pause, or for so many changes.
const PAUSE_MILLISECONDS = 3000, MOST_CHANGES = 25;
const MODES = [["mixed", "Teach and measure"], ["useful", "Only teach: useful rows"], ["random", "Only measure: random rows"]];
const chosen = () => remembered("label", () => ({ mode: "mixed", reach: "0.05", size: "100", counted: state.revision }));

export function steadiness() {
  if (state.changed === null) return null;
  const fact = `Your last 20 labels changed ${percent(state.changed, 1)} of the answers. `;
  return state.changed > SETTLED ? quiet(fact, "More labels still help.") : h("p.good", null, fact, "They have settled.");
}

function revisionToCount() {
  const own = chosen();
  if (own.waitsFor !== state.revision) {
    clearTimeout(own.timer);
    own.waitsFor = state.revision;
    own.timer = setTimeout(() => ((own.counted = own.waitsFor), render()), PAUSE_MILLISECONDS);
  }
  if (state.revision - own.counted >= MOST_CHANGES) own.counted = state.revision;
  return own.counted;
}

function rawShares() {
  const total = Math.max(1, state.multiLabel ? state.rows : state.labels.reduce((sum, label) => sum + label.given + label.predicted, 0));
  const points = state.labels.map(({ name, given, predicted }) => ({ name, label: name, share: (given + predicted) / total, low: null, is_marked: true }));
  points.sort((a, b) => b.share - a.share);
  return [
    bars({ points: points.slice(0, SHOWN), highest: points[0].share || 1, left_out: points.length - SHOWN }),
    quiet("These hold the model's mistakes. Random rows will correct them."),
  ];
}

function precision({ needed }) {
  const own = chosen(), [, rows] = needed.find(([reach]) => String(reach) === own.reach);
  const reaches = needed.map(([reach]) => [String(reach), `±${100 * reach} points`]);
  return h("div.precision", null, field("Precision wanted", select(reaches, own.reach, (reach) => (own.reach = reach))),
    rows ? h("p", null, "About ", h("b", null, number(rows)), " more random rows.") : h("p.good", null, "Reached. ", h("a", { href: "#findings" }, "See the findings"), "."));
}

function shares() {
  if (state.labels.length < 2) return quiet("Predictions begin with two labels. ", h("a", { href: "#labels" }, "Let Handful propose some"), ".");
  if (state.read < 1 || state.audit.answered + state.audit.seen < FEWEST_RANDOM) return rawShares();
  const revision = revisionToCount(), { value, error, isLoading } = resource("shares", [labelNames(), state.rows], [revision, state.standIn], () => ask("api/shares"));
  if (!value) return [rawShares(), error ? problem(error) : busy("Correcting the shares")];
  const { shares: chart, accuracy, audited, teacher, notices } = value;
  const isBehind = isLoading || revision !== state.revision || state.standIn !== null;
  return h("div.loaded", { "aria-busy": String(isBehind) }, h("small.quiet", null, isBehind ? "Before your latest changes." : "Up to date."),
    bars({ ...chart, points: chart.points.slice(0, SHOWN), left_out: chart.left_out + Math.max(0, chart.points.length - SHOWN) }),
    accuracy && quiet(`Lines are 95% intervals, from ${counted(audited, "random row")}. The model is right on ${percent(accuracy.estimate)} of the rest (${percent(accuracy.low)} to ${percent(accuracy.high)}).`),
    precision(value), teacher && quiet(teacher),
    notices.length > 0 && h("details", null, h("summary", null, counted(notices.length, "caution")), notices.map((notice) => problem(notice))));
}

function tuning() {
  const { pays, isInstalled, running, on, since, error } = state.tuning, tune = (wanted) => () => act("api/tune", { wanted });
  if (running) return h("div.offer", null, busy("Tuning. You can go on labelling.", running[0]?.done));
  if (on) return h("div.offer", null,
    h("p", null, `Predictions come from the model that was tuned on ${counted(on, "label")}.`, since > 0 && ` It lacks your ${number(since)} later ones.`),
    h("div.choices", null, since > 0 && button("Tune again", tune(true)), button("Drop it", tune(false))));
  if (!pays) return null;
  return h("div.offer", null, error && problem(error), h("p", null, "With this many labels, tuning usually gains one to four points. It takes a few minutes, while you go on."),
    isInstalled ? button("Tune the model", tune(true), ".soft") : quiet("It needs the extra ", h("code", null, "train"), "."));
}

function separateAudit(choose) {
  const own = chosen();
  const draw = async () => (await change({ kind: "audit", count: Math.round(own.size) })) && choose("random");
  let isSent;
  return h("details", { key: "audit" }, h("summary", null, "A separate audit"),
    quiet("Draw a whole sample now. Its rows stay hidden, in downloads too, until they are labelled."),
    form(() => isSent || state.audit.waiting || ((isSent = true), draw()), field("Rows", input(own, "size", { type: "number", min: 1, required: true })),
      state.audit.waiting ? quiet("Finish the rows that wait first.") : h("button", { onclick: (event) => event.detail > 1 && event.preventDefault() }, "Draw the sample")));
}

export function labelScreen() {
  const own = chosen(), { waiting, again, seen } = state.audit;
  const choose = (mode) => ((own.mode = mode), putAway());
  const finished = empty("No row is left", quiet(state.skipped ? `You skipped ${counted(state.skipped, "row")}.` : "There is nothing more to ask."),
    h("div.choices", null, state.skipped > 0 && button("See the skipped rows", () => showRows({ source: "skipped" })), link("See the findings", "findings")));
  return [
    h("div", { key: "card" }, h("h1.unseen", null, "Label"),
      again > 0 && problem(`A new label may apply to ${counted(again, "random row")} that you have answered, so they will be asked again. `,
        button("It applies to none of them", () => change({ kind: "keep" }))),
      rowCard(own.mode, finished),
      h("div.controls", null, field("Which rows", select(MODES, own.mode, choose)),
        quiet(`${counted(state.audit.answered, "random row")} answered`, waiting > 0 && `, and ${number(waiting)} waiting`, ".",
          seen > 0 && ` Another ${number(seen)} had shown their predictions: they correct the shares, but do not measure the model.`)),
      separateAudit(choose)),
    h("aside", { ariaLabel: "Shares so far" }, h("h2", null, "Shares so far"), shares(), steadiness(), tuning()),
  ];
}
