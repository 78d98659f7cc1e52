// Label: the most useful row, beside what the model makes of the sheet so far.

import { rowCard } from "./card.js";
import { empty, fill, h, link, number, percent, quiet, words } from "./dom.js";
import { state } from "./server.js";

const SETTLED = 0.02, SHOWN = 14;

export function steadiness() {
  if (state.changed === null) return quiet("After 20 more labels, you will see here how much they still change the answers.");
  const fact = `Your last 20 labels changed ${percent(state.changed, 1)} of the answers. `;
  if (state.changed > SETTLED) return quiet(fact, "More labels still help.");
  return h("p.good", null, fact, "They have settled: ", h("a", { href: "#audit" }, "audit them"), ".");
}

export function labelScreen(root) {
  const [main, side] = [h("div"), h("aside")];
  fill(root, main, side);
  const finished = () => empty("No row is left", quiet("Every row is labelled, skipped or in the audit."), link("Download", "export"));
  const card = rowCard(main, false, finished);

  function drawSide() {
    const total = (label) => label.given + label.predicted;
    const labels = state.labels.toSorted((a, b) => total(b) - total(a));
    const width = (rows) => ({ style: { width: percent(rows / Math.max(1, total(labels[0])), 2) } });
    const line = (label) => h("div.tally", null,
      h("span.name", null, words(label.name)),
      h("span.quiet", null, h("b", null, `✓ ${number(label.given)}`), ` + ${number(label.predicted)}`),
      h("div.bar", null, h("i.given", width(label.given)), h("i.guessed", width(label.predicted))));
    fill(side, h("h2", null, "So far"), labels.length > 0 && quiet("✓ yours + predicted"),
      labels.slice(0, SHOWN).map(line),
      labels.length > SHOWN && quiet(h("a", { href: "#labels" }, `${labels.length - SHOWN} more labels`)),
      labels.length < 2 ? quiet("Predictions begin with two labels. ", h("a", { href: "#labels" }, "Let Handful propose some"), ".") : steadiness());
  }

  drawSide();
  return { ...card, update: () => (card.update(), drawSide()) };
}
