// Audit: label a random sample without seeing the predictions, and get counts with intervals.

import { rowCard } from "./card.js";
import { showCounts } from "./counts.js";
import { button, field, fill, h, link, number, quiet, section } from "./dom.js";
import { change, state } from "./server.js";

function drawing(name, usual, kind) {
  const count = h("input", { type: "number", min: 1, value: usual });
  return h("div.controls", null, field("Rows", count), button(name, () => change({ kind: "audit", count: Math.round(count.value) }), kind));
}

export function auditScreen(root) {
  let stage, card;
  const progress = h("span.quiet");
  const asked = h("p.quiet", null, "There is a new label, so earlier answers are asked again. ",
    button("It applies to none of them", () => change({ kind: "keep" })));

  function update() {
    const { size, waiting, stale, again } = state.audit, now = waiting ? "labelling" : size && !stale ? "done" : "new";
    asked.hidden = !again;
    progress.textContent = `${number(size - waiting)} of ${number(size)} labelled. Predictions are hidden.`;
    if (now === stage) return card?.update();
    [stage, card] = [now, undefined];
    const [main, counts] = [h("div"), h("div")];
    const peek = (name) => fill(counts, button(name, () => showCounts(counts), ".plain"));
    if (stage === "new") {
      fill(root, h("h1", null, "Get counts that you can defend"),
        stale && h("p.problem", null, "Rows have come since the audit was drawn. They need a sample of their own, and the earlier one stays."),
        h("div.card", null,
        h("p", null, "Handful draws rows at random, and you label each without seeing its prediction. That shows how often the model errs, and on which labels, so the counts can be corrected."),
        quiet("A hundred rows give a first picture, and four times as many halve the intervals. You can add more later."),
        drawing("Draw the sample", 100, ".primary")), counts);
      peek("Show the raw counts");
    } else if (stage === "labelling") {
      fill(root, h("div.heading", null, h("h1", null, "Audit"), progress), asked, main, counts);
      card = rowCard(main, true, () => h("p.quiet.busy", null, "Saving…"));
      peek("Show the counts so far");
    } else {
      fill(root, h("div.heading", null, h("h1", null, "Counts"), link("Download", "export")), counts,
        section("Narrower intervals", drawing("Extend the audit", 100)));
      showCounts(counts);
    }
  }

  update();
  return { update, key: (event) => card?.key(event), undoing: () => card?.undoing(), undone: (rows) => card?.undone(rows) };
}
