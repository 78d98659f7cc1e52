// The panel beside the row to label: the rows still needed, the shares, and the model's accuracy.

import { go, href, hrefWith, lastHref, param, scoped } from "../address.js";
import { counted, number, percent } from "../format.js";
import { act, change } from "../outbox.js";
import {
  busy,
  button,
  caution,
  choice,
  dialog,
  form,
  gap,
  input,
  labelled,
  link,
  meter,
  note,
  row,
  submitRow,
} from "../parts.js";
import { resource } from "../resources.js";
import { ask, pathOf, state } from "../server.js";
import { h, update } from "../view.js";

const SETTLED = 0.02; // the share of changed predictions below which the model is called settled
const FEWEST_RANDOM = 5; // the random rows needed before the shares are corrected
// A reach is the half-width of an interval. These are the same as `REACHES` in findings.py.
const USUAL_REACH = "0.05";
const REACHES = [0.1, 0.05, 0.03, 0.02].map((reach) => [String(reach), `±${100 * reach} points`]);
// The corrected shares need a full fit, so they are fetched only after a pause or this many
// changes.
const PAUSE_MILLISECONDS = 3000, MOST_CHANGES = 25;
const shares = resource();
const ui = scoped(() => ({
  countedRevision: undefined, // the revision for which the shares are fetched
  standIn: undefined, // the state's `stand_in` at that revision
  timedRevision: undefined, // the revision at which the timer was started
  timer: undefined,
  sample: null, // the fields of the dialog that draws a sample, while it is open
}));

const canCorrect = ({ share_read, audit, labels } = state.work) =>
  share_read === 1 && labels.length > 1 && audit.answered + audit.seen >= FEWEST_RANDOM;
const corrected = () => canCorrect() && shares.value;

export function prepareProgress() {
  const { revision, labels, rows, stand_in, audit, tuning } = state.work;
  if (ui.timedRevision !== revision) {
    clearTimeout(ui.timer);
    ui.timedRevision = revision;
    ui.timer = setTimeout(() => {
      ui.countedRevision = ui.timedRevision;
      update();
    }, PAUSE_MILLISECONDS);
  }
  const isDue = ui.countedRevision === undefined ||
    Math.abs(revision - ui.countedRevision) >= MOST_CHANGES;
  if (isDue) ui.countedRevision = revision;
  if (ui.countedRevision === revision) ui.standIn = stand_in;
  const subject = [labels.map(({ name }) => name), rows, audit.again > 0];
  if (canCorrect()) {
    shares.need(
      subject,
      [ui.countedRevision, ui.standIn, tuning.stage],
      () => ask(pathOf("shares")),
    );
  }
}

function progress() {
  const reach = REACHES.some(([each]) => each === param("reach")) ? param("reach") : USUAL_REACH;
  const { audit, labels } = state.work;
  const value = corrected();
  const wanted = choice(
    "Precision wanted",
    REACHES,
    reach,
    (chosen) => go(hrefWith({ reach: chosen }), true),
    { class: "bare" },
  );
  const head = row(h("h2", null, "Progress"), gap(), wanted);
  if (labels.length < 2) {
    return [
      head,
      h(
        "p.soft",
        null,
        "Predictions begin with two labels. ",
        link("Choose them", href("codebook")),
        ", or type them as you go.",
      ),
    ];
  }
  if (!value) {
    const first = audit.answered >= FEWEST_RANDOM
      ? "Working out how many more are needed."
      : `After ${FEWEST_RANDOM}, this says how many more are needed. Random rows come up among the others.`;
    return [
      head,
      h(
        "p.figure",
        null,
        number(audit.answered),
        h("small", null, audit.answered === 1 ? " random row so far" : " random rows so far"),
      ),
      note(first),
    ];
  }
  // Rows answered since the count are subtracted, but only a new count can bring this down to 0.
  const needed = value.targets.find((target) => String(target.reach) === reach).rows;
  const remaining = needed ? Math.max(1, needed - (audit.answered - value.audited)) : 0;
  const rows = Math.max(remaining, audit.waiting);
  const precision = value.reach === null
    ? "Some rows have no sample yet"
    : `Now ±${(100 * value.reach).toFixed(1)}, from ${number(audit.answered)} rows`;
  return [
    head,
    h(
      "p.figure.precision",
      null,
      rows
        ? [h("small", null, "About "), number(rows), h("small", null, " more random rows")]
        : "Reached",
    ),
    meter(audit.answered / (audit.answered + rows)),
    h("p.row.note", null, precision, gap(), rows > 0 && `${number(audit.answered + rows)} in all`),
  ];
}

function sharesSoFar() {
  const { revision, stand_in, rows, labels } = state.work;
  const value = corrected();
  const isBehind = shares.isLoading || ui.countedRevision !== revision || stand_in !== null;
  const chart = value ? value.chart : state.labelling?.raw_chart;
  const isSure = value && value.reach !== null;
  return [
    row(
      h("h2", null, "Shares so far"),
      gap(),
      note(`Of ${counted(rows, "row")}`, value && (isBehind ? " · updating" : " · up to date")),
    ),
    chart && h("div.chart", { markup: chart, "aria-busy": String(Boolean(value && isBehind)) }),
    note(
      isSure
        ? "Lines are 95% intervals. Shares are corrected for the model’s mistakes."
        : "These hold the model’s mistakes. Random rows will correct them.",
      labels.length > 9 && " The largest nine are shown.",
    ),
    canCorrect() && shares.error && caution(shares.error),
    value?.notices?.length > 0 &&
    h(
      "details",
      null,
      h("summary.note", null, counted(value.notices.length, "caution")),
      value.notices.map((text) => caution(text)),
    ),
  ];
}

function steadiness() {
  const { changed } = state.work;
  if (changed === null) return;
  return note(
    `Your last 20 labels changed ${percent(changed, 1)} of its answers. `,
    changed > SETTLED ? "More labels still help." : "They have settled.",
  );
}

function tuning() {
  const { stage, done, labelled: size, later, error } = state.work.tuning;
  const tune = (wanted) => () => act(pathOf("tune"), { wanted });
  const offer = "With this many labels, tuning usually gains one to four points.";
  const content = {
    tuning: () => busy("Tuning. You can go on labelling.", done),
    opening: () => busy("Opening the tuned model", done),
    on: () => [
      note(
        `Predictions and findings come from the model that was tuned on ${counted(size, "label")}.`,
        later > 0 && ` It lacks your ${number(later)} later ones.`,
      ),
      row(
        later > 0 && button("Tune again", tune(true), ".small"),
        button("Drop it", tune(false), ".small"),
      ),
    ],
    offered: () => [
      error && caution(error),
      note(offer, " It takes some minutes, while you go on."),
      row(button("Tune the model", tune(true), ".small")),
    ],
    needs_extra: () => note(offer, " It needs Handful’s extra “train”."),
  }[stage];
  return content && h("div.offer", null, content());
}

function sampleDialog() {
  const close = () => (ui.sample = null);
  async function draw() {
    const count = Math.round(ui.sample.size);
    close();
    if (await change({ kind: "audit", count }, `Drew ${counted(count, "random row")}.`)) {
      go(hrefWith({ mode: "random" }));
    }
  }
  return dialog(
    "Draw a whole sample",
    close,
    form(
      draw,
      ".fields",
      note("Its rows stay hidden, in downloads too, until they are labelled."),
      labelled("Rows", input(ui.sample, "size", { type: "number", min: 1, required: true })),
      submitRow("Draw the sample"),
    ),
  );
}

function model() {
  const { accuracy, audited, teacher } = corrected() || {};
  const { waiting, seen } = state.work.audit;
  const measured = state.work.has_several
    ? "That is how often all of a row’s topics are right, measured"
    : "Measured";
  const range = accuracy && `${percent(accuracy.low).slice(0, -1)}–${percent(accuracy.high)}`;
  return [
    row(
      h("h2", null, "Model’s accuracy"),
      gap(),
      accuracy ? [h("b", null, percent(accuracy.estimate)), note(range)] : note("Not measured yet"),
    ),
    accuracy &&
    note(
      `${measured} on ${counted(audited, "random row")}. `,
      "You can stop at any time, with wider intervals.",
    ),
    seen > 0 &&
    note(
      counted(seen, "more random row"),
      " had shown a prediction, so those only correct the shares.",
    ),
    steadiness(),
    teacher && note(teacher),
    tuning(),
    row(
      link("See the findings so far", lastHref("findings"), ".link.small"),
      gap(),
      !waiting && button("Draw a whole sample", () => (ui.sample = { size: 100 }), ".small.quiet"),
    ),
    ui.sample && sampleDialog(),
  ];
}

export const drawProgress = () =>
  h(
    "aside.side",
    { "aria-label": "Progress" },
    [
      progress(),
      state.work.labels.length > 1 && sharesSoFar(),
      state.work.labels.length > 1 && model(),
    ].filter(Boolean).map((parts) => h("section", null, parts)),
  );
