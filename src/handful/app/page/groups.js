// Proposed groups: each can be accepted under any name, merged into a label, or dropped.

import { awaiting, button, counted, fill, h, prose, quiet } from "./dom.js";
import { showRows } from "./rows.js";
import { ask, change, state } from "./server.js";

export function proposeGroups(root, count) {
  awaiting(root, "Looking for groups…", async () => {
    const groups = await ask(`api/groups${count ? `?count=${count}` : ""}`);
    if (!groups.length) return quiet("Your labels cover every group that was found.");
    const open = new Map();

    function close(cards) {
      cards.forEach((card) => (open.delete(card), card.remove()));
      if (!open.size) fill(root, quiet("No proposal is left."));
    }

    async function accept(cards) {
      const descriptions = new Map();
      for (const { input, group } of cards.map((card) => open.get(card))) {
        const typed = input.value.trim() || group.name;
        const isSame = (name) => name.toLowerCase() === typed.toLowerCase();
        const known = state.labels.find((label) => isSame(label.name));
        const name = known?.name ?? [...descriptions.keys()].find(isSame) ?? typed;
        descriptions.set(name, [descriptions.get(name) ?? known?.description, group.description].filter(Boolean).join(", "));
      }
      if (await change({ kind: "describe", descriptions: Object.fromEntries(descriptions) })) close(cards);
    }

    const known = h("datalist", { id: "known" });
    const offer = () => fill(known, state.labels.map((label) => h("option", { value: label.name })));
    const cards = groups.map((group) => {
      const input = h("input", {
        type: "text", dir: "auto", value: group.name, list: "known", ariaLabel: "The group's name",
        onfocus: () => (offer(), input.select()),
        onkeydown(event) {
          if (event.key !== "Enter") return;
          card.nextElementSibling?.querySelector("input").focus();
          accept([card]);
        },
      });
      const card = h("div.card.group", null, input,
        h("p.quiet", { dir: "auto" }, `${counted(group.size, "row")} · ${group.words.join(", ")}`),
        group.examples.map((text) => prose(text, ".short")),
        h("div.actions", null, button("Accept", () => accept([card]), ".soft"), button("Drop", () => close([card])),
          button("See rows", () => showRows({ keys: group.keys }, `the group “${group.name}”`))));
      open.set(card, { input, group });
      return card;
    });
    return [
      h("div.heading", null,
        quiet(state.read < 1 && "From the rows read so far. ", "Rename a group as you like. Give it a label's name to merge it into that label."),
        button("Accept all", () => accept([...open.keys()]), ".soft")),
      h("div.grid", null, cards), known,
    ];
  });
}
