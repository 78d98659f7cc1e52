// Review's list of fixes: what looks wrong with the labels so far, with links to the rows.

import { href, hrefWith } from "../address.js";
import { chip } from "../editor/chips.js";
import { counted, number, percent, quoted } from "../format.js";
import { change } from "../outbox.js";
import { button, card, gap, link, loaded, note, row, voice, words } from "../parts.js";
import { resource } from "../resources.js";
import { ask, pathOf, state } from "../server.js";
import { h } from "../view.js";

const fixes = resource();

function lines(items, ifEmpty) {
  return items.length ? h("ul.faults", null, items) : h("p.padded.soft", null, ifEmpty);
}

export function prepareFixes() {
  const { labels, revision, learned } = state.work;
  fixes.need(labels.map(({ name }) => name), [revision, learned], () => ask(pathOf("fixes")));
}

function overlaps({ overlaps: pairs, seen }) {
  const merge = (label, to) =>
    button(
      `Merge into ${quoted(to)}`,
      () =>
        change({ kind: "merge", label, to, seen }, `Merged ${quoted(label)} into ${quoted(to)}.`),
      ".small",
    );
  const line = ({ labels: [one, other], mistaken, examples, words: keyWords }) => {
    const pair = state.work.labels.filter(({ name }) => [one, other].includes(name));
    const topic = pair.map(({ id }) => id);
    return h(
      "li",
      { key: `${one} ${other}` },
      row(
        chip({ label: one }),
        "and",
        chip({ label: other }),
        note(`${mistaken} of their ${examples} examples are taken for the other`),
      ),
      note("They differ in: ", words(keyWords.map((each) => each.join(", ")).join(" / "))),
      row(
        link("See their rows", href("review", { topic, source: "person" }), ".button.small"),
        merge(other, one),
        merge(one, other),
      ),
    );
  };
  return card(
    "Labels that overlap",
    note("Merge them, or label more rows of both."),
    lines(pairs.map(line), "No two labels are often taken for each other."),
  );
}

function suspects({ suspects: examples, seen }) {
  const line = ({ key, text, label, likelier }) =>
    h(
      "li",
      { key },
      voice(text, ".two-lines"),
      row(
        chip({ label }),
        note("looks like"),
        chip({ label: likelier }, true),
        gap(),
        button(
          "Change it",
          () =>
            change(
              { kind: "label", answers: { [key]: [{ label: likelier }] }, seen },
              `Changed it to ${quoted(likelier)}.`,
            ),
          ".small",
        ),
        link("Open the row", hrefWith({ row: key }), ".button.small.quiet"),
      ),
    );
  return card(
    "Doubtful examples",
    note("If your label is right, leave it."),
    lines(examples.map(line), "None of your labels looks wrong."),
  );
}

function agreement({ authors, rows, same, kappa }) {
  return h(
    "li",
    null,
    "Between ",
    words(authors.join(" and ")),
    `, ${percent(same)} of ${counted(rows, "row")} agree`,
    kappa !== null && ` (kappa ${kappa.toFixed(2)})`,
    ".",
  );
}

function teacher() {
  const { checked, differs_from_person, differs_from_model } = state.work.teacher;
  const see = differs_from_person + differs_from_model > 0 &&
    link("See these rows", href("review", { source: "disagrees" }), ".button.small");
  return card(
    "Where the teacher disagrees",
    [gap(), see],
    h(
      "p.padded",
      null,
      checked > 0 &&
        `It differs from you on ${number(differs_from_person)} of the ${
          counted(checked, "row")
        } that you have both labelled. `,
      `The model overrules it on ${counted(differs_from_model, "row")}.`,
    ),
  );
}

export const drawFixes = () =>
  loaded(
    fixes,
    "Checking your examples",
    (value) =>
      h(
        "div.stack",
        null,
        value.agreements.length > 0 &&
          card("Agreement between people", null, lines(value.agreements.map(agreement))),
        state.work.teacher.answered > 0 && teacher(),
        !state.work.has_several && [overlaps(value), suspects(value)],
        h(
          "p.soft",
          null,
          state.work.has_several &&
            "With several topics a row, look through the doubtful rows for mistakes. ",
          "Subjects that no label covers are among the ",
          link("proposed topics", href("codebook")),
          ".",
        ),
      ),
  );
