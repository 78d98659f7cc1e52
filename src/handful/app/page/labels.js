// Labels: type them, take proposed groups, and rename, merge or delete them.

import { button, counted, field, fill, h, link, number, quiet, section, table } from "./dom.js";
import { proposeGroups } from "./groups.js";
import { showRows } from "./rows.js";
import { change, state } from "./server.js";

const ENOUGH_READ = 2000;

function labelRow(label) {
  const edit = (value, ariaLabel, placeholder, changed) => h("input", {
    type: "text", dir: "auto", value, ariaLabel, placeholder,
    onchange: async (event) => (await change(changed(event.target.value))) || ([event.target.value, name] = [value, label.name]),
    onkeydown: (event) => event.key === "Enter" && event.target.blur(),
  });
  let name = label.name; // the row is not drawn again while it is being edited
  return [
    edit(name, `Name of ${name}`, "", (typed) => ({ kind: "rename", old: name, new: (name = typed.trim()) })),
    edit(label.description, `Description of ${name}`, "Optional: what belongs here", (typed) => ({ kind: "describe", descriptions: { [name]: typed } })),
    number(label.given),
    h("div.actions", null, button("Rows", () => showRows({ labels: [name] })),
      button("Delete", () => change({ kind: "rename", old: name, new: null }))),
  ];
}

export function labelsScreen(root) {
  const [list, next, groups] = [h("div"), h("div"), h("div")];
  const typed = h("input.wide", { type: "text", dir: "auto", placeholder: "billing, late delivery", ariaLabel: "New labels" });
  const count = h("input", { type: "number", min: 2, max: 100, placeholder: "auto" });
  let drawn, isProposed = state.labels.length > 0;
  async function add(event) {
    event.preventDefault();
    if (typed.value.trim() && (await change({ kind: "describe", typed: typed.value }))) typed.value = "";
  }
  function propose() {
    isProposed = true;
    proposeGroups(groups, count.value);
  }
  function update() {
    const moment = JSON.stringify(state.labels.map(({ name, description, given }) => [name, description, given]));
    if (moment !== drawn && !list.querySelector("input:focus")) {
      drawn = moment;
      fill(list, state.labels.length
        ? [table(["Name", "Description", "Yours", ""], state.labels.map(labelRow)),
          quiet(`${counted(state.labels.length, "label")}. To merge two, give one the other's name. Undo takes back any change.`)]
        : quiet("There are none yet. Type some, or accept groups below."));
      fill(next, state.labels.length > 1 && link("Start labelling", "label"));
    }
    if (!isProposed && (state.read === 1 || state.read * state.rows >= ENOUGH_READ)) propose();
  }
  fill(groups, isProposed ? quiet("Look for topics that your labels do not cover.") : h("p.quiet.busy", null, "Groups are proposed once enough rows have been read."));
  fill(root, h("div.heading", null, h("h1", null, "Labels"), next),
    h("form.controls", { onsubmit: add }, typed, h("button", null, "Add labels")), list,
    section("Proposed groups", h("div.controls", null, field("How many", count), button("Propose groups", propose)), groups));
  update();
  return { update };
}
