// Fix: what is wrong with the labels so far. Each fault leads to its rows.

import { proposedGroups } from "./groups.js";
import { steadiness } from "./label.js";
import { button, given, guessed, heading, loaded, prose, quiet, quoted, section, table, words } from "./parts.js";
import { showRows } from "./rows.js";
import { ask, change, labelNames, resource, state } from "./server.js";
import { teacherDisagreements } from "./teacher.js";
import { h } from "./view.js";

function overlaps({ overlaps: found, seen }) {
  const merge = (label, to) => button(`Merge into ${quoted(to)}`, () => change({ kind: "merge", label, to, seen }));
  const row = ({ labels: [one, other], mistaken, examples, words: telling }) => [
    `${one} ${other}`, ...[one, other].map((name, at) => [h("b", null, words(name)), quiet(words(telling[at].join(", ")))]), `${mistaken} of ${examples}`,
    h("div.choices", null, button("See rows", () => showRows({ labels: [one, other], source: "person" }, `${quoted(one)} and ${quoted(other)}`)), merge(other, one), merge(one, other)),
  ];
  return section("Labels that overlap", found.length
    ? [quiet("Your examples of these are taken for each other. Merge them, or label more rows of both."), table("Overlaps", ["Label", "Mistaken for", "Examples", ""], found.map(row))]
    : quiet("No two labels are often taken for each other."));
}

function suspects({ suspects: found, seen }) {
  const row = ({ key, text, label, likelier, probability }) => [
    key, prose(text, ".short"), given(String(label)), guessed(likelier, probability),
    h("div.actions", null, button("Change", () => change({ kind: "label", answers: { [key]: [likelier] }, seen })), button("See row", () => showRows({ keys: [key] }, "this example"))),
  ];
  return section("Doubtful examples", found.length
    ? [quiet("Your other examples point elsewhere. If your label is right, leave it."), table("Doubtful examples", ["Text", "Yours", "Looks like", ""], found.map(row))]
    : quiet("None of your labels looks wrong."));
}

export function fixScreen() {
  const faults = () => resource("fixes", labelNames(), [state.revision, state.learned], () => ask("api/fixes"));
  return [
    heading("What to fix"), steadiness(),
    state.multiLabel
      ? quiet("Overlaps and doubtful examples are found only with one label a row.")
      : loaded(faults(), "Checking your examples", (found) => [overlaps(found), suspects(found)]),
    teacherDisagreements(),
    section("Groups with no label", proposedGroups(true, true)),
  ];
}
