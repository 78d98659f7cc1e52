// Beside the row to label: how far there is to go, the shares so far, and how good the model is.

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
} from "../parts.js";
import { resource } from "../resources.js";
import { ask, pathOf, state } from "../server.js";
import { h, update } from "../view.js";

const SETTLED = 0.02, FEWEST_RANDOM = 5, USUAL_REACH = "0.05";
const REACHES = [0.1, 0.05, 0.03, 0.02].map((reach) => [String(reach), `±${100 * reach} points`]);
// Counting costs a whole fit, so it waits for a pause, or for so many changes.
const PAUSE_MILLISECONDS = 3000, MOST_CHANGES = 25;
const shares = resource();
const ui = scoped(() => ({
  counted: undefined,
  standIn: undefined,
  waitsFor: undefined,
  timer: undefined,
  sample: null,
}));

const canCorrect = ({ share_read, audit, labels } = state.work) =>
  share_read === 1 && labels.length > 1 && audit.answered + audit.seen >= FEWEST_RANDOM;
const corrected = () => canCorrect() && shares.value;

export function prepareProgress() {
  const { revision, labels, rows, stand_in, audit, tuning } = state.work;
  if (ui.waitsFor !== revision) {
    clearTimeout(ui.timer);
    ui.waitsFor = revision;
    ui.timer = setTimeout(() => ((ui.counted = ui.waitsFor), update()), PAUSE_MILLISECONDS);
  }
  if (!(Math.abs(revision - ui.counted) < MOST_CHANGES)) ui.counted = revision;
  if (ui.counted === revision) ui.standIn = stand_in;
  const subject = [labels.map(({ name }) => name), rows, audit.again > 0];
  if (canCorrect()) {
    shares.need(subject, [ui.counted, ui.standIn, tuning.stage], () => ask(pathOf("shares")));
  }
}

function progress() {
  const reach = REACHES.some(([each]) => each === param("reach")) ? param("reach") : USUAL_REACH;
  const { audit, labels } = state.work, value = corrected();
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
  // Rows that were answered since the count are taken off, but only a count says that none is left.
  const counted = value.targets.find((target) => String(target.reach) === reach).rows;
  const rows = Math.max(
    counted && Math.max(1, counted - audit.answered + value.audited),
    audit.waiting,
  );
  const now = value.reach === null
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
    h("p.row.note", null, now, gap(), rows > 0 && `${number(audit.answered + rows)} in all`),
  ];
}

function sharesSoFar() {
  const { revision, stand_in, rows, labels } = state.work, value = corrected();
  const isBehind = shares.isLoading || ui.counted !== revision || stand_in !== null;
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
  const { stage, done, labelled: size, later, error } = state.work.tuning,
    tune = (wanted) => () => act(pathOf("tune"), { wanted });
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
      row(gap(), h("button.button.next", null, "Draw the sample")),
    ),
  );
}

function model() {
  const { accuracy, audited, teacher } = corrected() || {}, { waiting, seen } = state.work.audit;
  const range = accuracy && `${percent(accuracy.low).slice(0, -1)}–${percent(accuracy.high)}`;
  return [
    row(
      h("h2", null, "Model’s accuracy"),
      gap(),
      accuracy ? [h("b", null, percent(accuracy.estimate)), note(range)] : note("Not measured yet"),
    ),
    accuracy &&
    note(
      `${
        state.work.has_several
          ? "That is how often all of a row’s topics are right, measured"
          : "Measured"
      } on ${counted(audited, "random row")}. You can stop at any time, with wider intervals.`,
    ),
    seen > 0 &&
    note(
      `${
        counted(seen, "more random row")
      } had shown a prediction, so those only correct the shares.`,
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
