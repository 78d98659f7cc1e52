// Proposed groups: each can be accepted under any name, merged into a label, or dropped.

import { isComposing } from "./finder.js";
import { busy, button, counted, field, input, loaded, prose, quiet, quoted, words } from "./parts.js";
import { showRows } from "./rows.js";
import { ask, change, labelNames, remembered, resource, state } from "./server.js";
import { h } from "./view.js";

const ENOUGH_READ = 2000, FEWEST_TO_SPLIT = 12;

// With `atOnce`, they are proposed without being asked for.
// Those for a person to `fix` are found anew once more rows have labels.
export function proposedGroups(atOnce, fix = false) {
  const own = remembered(`groups ${fix}`, () => ({ count: "", asked: null, names: {}, dropped: new Set() }));
  const propose = () => Object.assign(own, { asked: { count: Math.round(own.count) || null, split: [], named: false, at: Date.now() }, labelled: state.labelled, names: {}, dropped: new Set() });
  const isReady = state.read === 1 || state.read * state.rows >= ENOUGH_READ;
  if ((!own.asked || (fix && own.labelled !== state.labelled)) && atOnce && isReady) propose();
  const controls = h("div.controls", null,
    field("How many", input(own, "count", { type: "number", min: 2, max: 100, placeholder: "auto" })), button("Propose groups", propose));
  if (!own.asked) return [controls, atOnce ? busy("Groups are proposed once enough rows have been read") : quiet("Look for topics that your labels do not cover.")];

  // A name that is a label already, or that brings its own parent, stays as it is.
  function nameOf({ name, parent }) {
    const typed = (own.names[name] ?? "").trim() || name, above = parent && (own.names[`> ${parent}`] ?? parent).trim();
    const known = state.labels.find((label) => [label.name, label.child].some((each) => each.toLowerCase() === typed.toLowerCase()));
    return known?.name ?? (above && !typed.includes(">") ? `${above} > ${typed}` : typed);
  }
  const askAgain = (changes) => () => void (own.asked = { ...own.asked, ...changes });
  // One is gone while its label describes it, so that an undo brings it back.
  const isAccepted = (group) => state.labels.some(({ description }) => description.includes(group.description));
  const accept = (groups) => change({ kind: "name", described: groups.map((group) => [nameOf(group), group.description]) });

  function card(group) {
    function onkeydown(event) {
      if (event.key !== "Enter" || isComposing(event) || event.repeat) return;
      const inputs = [...document.querySelectorAll(".group input")];
      inputs[inputs.indexOf(event.target) + 1]?.focus();
      accept([group]);
    }
    const named = (verb) => ({ ariaLabel: `${verb} ${group.name}` });
    return h("div.card.group", { key: group.name },
      input(own.names, group.name, { value: own.names[group.name] ?? group.name, list: "known", ...named("Name of the group"), onfocus: (event) => event.target.select(), onkeydown }),
      h("p.quiet", null, `${counted(group.size, "row")} · `, words(group.description), group.named_by && [" Named by ", words(group.named_by), "."]),
      group.examples.map((text) => prose(text, ".short")),
      h("div.actions", null, button("Accept", () => accept([group]), ".soft", named("Accept")), button("Drop", () => own.dropped.add(group.name), "", named("Drop")),
        group.keys.length >= FEWEST_TO_SPLIT && button("Split", askAgain({ split: [...own.asked.split, group.name] }), "", named("Split the group")),
        button("See rows", () => showRows({ keys: group.keys }, `the group ${quoted(group.name)}`), "", named("See rows of"))));
  }

  const found = resource(`groups ${fix}`, own.asked, 0, () => ask("api/groups", own.asked));
  const { model, url } = state.teacher.options;
  const family = ([parent, groups]) => h("div.family", { key: parent ?? "" },
    parent ? field("Under the parent", input(own.names, `> ${parent}`, { value: own.names[`> ${parent}`] ?? parent, placeholder: "none" })) : null,
    h("div.grid", null, groups.map(card)));
  return [controls, loaded(found, "Looking for groups", (groups) => {
    const left = groups.filter((group) => !own.dropped.has(group.name) && !isAccepted(group));
    if (!left.length) return quiet(groups.length ? "No proposal is left." : "Your labels cover every group that was found.");
    return [
      h("div.heading", null, quiet("Rename a group as you like. Give it a label's name to add it to that label."), button("Accept all", () => accept(left), ".soft")),
      model && !own.asked.named && h("div.controls", null, button(`Let ${model} name them`, askAgain({ named: true, split: [] })),
        quiet("Eight texts of each group will go to ", words(url), ", with mail addresses, phone and card numbers masked.")),
      [...Map.groupBy(left, ({ parent }) => parent)].sort(([a], [b]) => !a - !b).map(family), h("datalist", { id: "known" }, labelNames().map((value) => h("option", { key: value, value }))),
    ];
  })];
}
