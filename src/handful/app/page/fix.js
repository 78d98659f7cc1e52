// Fix: what is wrong with the labels so far. Each finding leads to its rows.

import { awaiting, button, fill, given, guessed, h, prose, quiet, section, table, words } from "./dom.js";
import { proposeGroups } from "./groups.js";
import { steadiness } from "./label.js";
import { showRows } from "./rows.js";
import { ask, change, state } from "./server.js";

function overlaps(found) {
  const row = ({ labels: [one, other], mistaken, examples, words: telling }) => [
    ...[one, other].map((name, at) => [h("b", null, words(name)), quiet(words(telling[at].join(", ")))]),
    `${mistaken} of ${examples}`,
    h("div.actions", null, button("See rows", () => showRows({ labels: [one, other], source: "person" }, `“${one}” and “${other}”`)),
      button("Merge", () => change({ kind: "rename", old: other, new: one }))),
  ];
  return section("Labels that overlap", found.length
    ? [quiet("Your examples of these are taken for each other. Merge them, or label more rows of both."), table(["Label", "Mistaken for", "Examples", ""], found.map(row))]
    : quiet("No two labels are often taken for each other."));
}

function suspects(found) {
  const row = ({ key, text, label, likelier, probability }) => [
    prose(text, ".short"), given(label), guessed(likelier, probability),
    h("div.actions", null, button("Change", () => change({ kind: "label", answers: { [key]: [likelier] } })),
      button("See row", () => showRows({ keys: [key] }, "this example"))),
  ];
  return section("Doubtful examples", found.length
    ? [quiet("Your other examples point elsewhere. If your label is right, leave it."), table(["Text", "Yours", "Looks like", ""], found.map(row))]
    : quiet("None of your labels looks wrong."));
}

export function fixScreen(root) {
  const [found, groups] = [h("div"), h("div")];
  let drawnAt, isProposed;
  function update() {
    if (state.learned !== state.revision || drawnAt === state.revision) return;
    drawnAt = state.revision;
    if (!isProposed) proposeGroups(groups);
    isProposed = true;
    if (state.multiLabel) return fill(found, quiet("Overlaps and doubtful examples are found only with one label a row."));
    awaiting(found, "Checking your examples…", async () => {
      const fixes = await ask("api/fixes");
      return [overlaps(fixes.overlaps), suspects(fixes.suspects)];
    });
  }
  fill(root, h("h1", null, "What to fix"), steadiness(), found, section("Groups with no label", groups));
  update();
  return { update };
}
