// Proposed topics. Each can be accepted under any name, merged into a label, split or dropped.

import { href, scoped } from "../address.js";
import { shortName } from "../editor/chips.js";
import { counted, quoted } from "../format.js";
import { icon } from "../icons.js";
import { change, undoneSteps } from "../outbox.js";
import {
  busy,
  button,
  card,
  form,
  gap,
  input,
  link,
  loaded,
  note,
  row,
  select,
  voice,
  words,
} from "../parts.js";
import { resource } from "../resources.js";
import { ask, pathOf, state } from "../server.js";
import { h } from "../view.js";
import { costOfANewLabel } from "./editing.js";

const ENOUGH_READ = 2000, FEWEST_TO_SPLIT = 12, MOSTLY = 0.6;
const COUNTS = [
  ["", "Any number"],
  ...[5, 10, 15, 20, 30, 50, 100].map((count) => [count, `${count} groups`]),
];
const proposals = resource();
const fresh = () => ({
  names: {}, // the names that the person has typed, by the proposed names
  dropped: new Set(),
  accepted: new Map(), // the step that accepted each proposal, so that an undo brings it back
  split: [],
  named: false, // whether the teacher is to name them
});
const ui = scoped(() => ({ ...fresh(), count: "", search: 0 }));

const isReady = ({ share_read, rows } = state.work) =>
  share_read === 1 || share_read * rows >= ENOUGH_READ;
const lookAgain = (changes = {}) => Object.assign(ui, fresh(), { search: ui.search + 1 }, changes);
const nameOf = ({ name, parent }) => ui.names[name] ?? (parent ? `${parent} > ${name}` : name);

export function prepareProposals() {
  const asked = { count: Number(ui.count) || null, split: ui.split, named: ui.named };
  if (isReady()) proposals.need([asked, ui.search], 0, () => ask(pathOf("groups"), asked));
}

async function accept(groups, into) {
  const labelFor = (group) => into ?? (nameOf(group).trim() || group.name);
  const described = groups.map((group) => [labelFor(group), group.description]);
  const what = groups.length > 1 ? counted(groups.length, "topic") : quoted(described[0][0]);
  const news = into ? `Merged it into ${what}.` : `Added ${what}.`;
  // They leave the list at once, before their step is known.
  for (const { name } of groups) ui.accepted.set(name, Infinity);
  const reply = await change({ kind: "name", described }, news);
  for (const { name } of groups) {
    if (reply) ui.accepted.set(name, reply.step);
    else ui.accepted.delete(name);
  }
}

function proposal(group) {
  const { name, size, examples, places, likeliest, overlap, named_by } = group;
  const { labels } = state.work;
  // Without examples, the model still gives every row some topic, so an overlap would mean little.
  const hasExamples = labels.length > 0 && labels.every(({ given }) => given > 0);
  const isCovered = hasExamples && overlap >= MOSTLY &&
    labels.some((label) => label.name === likeliest);
  const named = (verb) => ({ "aria-label": `${verb} ${name}` });
  const tag = isCovered
    ? [
      icon("merge"),
      `${Math.round(10 * overlap)} in 10 already have `,
      words(shortName(likeliest)),
    ]
    : "Unlike your topics";
  const others = [["", "Merge into…"], ...labels.map((label) => [label.name])];
  return form(
    () => accept([group]),
    ".proposal",
    row(
      h(
        "label.row.rename",
        null,
        input(ui.names, name, { value: nameOf(group), ...named("Name of the proposed topic") }),
        icon("pen"),
      ),
      h("span.note", null, `About ${counted(size, "row")}`),
      link(
        "See some",
        href("review", { places: places.join(".") }),
        ".note.link",
      ),
      gap(),
      hasExamples && h("span.tag", null, tag),
    ),
    h("ul", null, examples.map((text) => h("li", null, voice(text, ".two-lines")))),
    row(
      h(
        "button.button.small",
        { class: isCovered ? "" : "likely", ...named("Accept") },
        icon("plus"),
        "Accept",
      ),
      isCovered && button(
        [icon("merge"), "Merge into it"],
        () => accept([group], likeliest),
        ".small.likely",
        named("Merge"),
      ),
      labels.length > 0 &&
        select(`Merge ${name} into`, others, "", (into) => accept([group], into), {
          class: "bare merge",
        }),
      places.length >= FEWEST_TO_SPLIT &&
        button(
          "Split",
          () => (ui.split = [...ui.split, name]),
          ".small.quiet",
          named("Split the proposed topic"),
        ),
      button("Drop", () => ui.dropped.add(name), ".small.quiet", named("Drop")),
      named_by && note("Named by ", words(named_by)),
    ),
  );
}

function list(groups) {
  const isTaken = ({ name }) => ui.accepted.has(name) && !undoneSteps.has(ui.accepted.get(name));
  const left = groups.filter((group) => !ui.dropped.has(group.name) && !isTaken(group));
  const { model, url } = state.work.teacher.options;
  if (!left.length) {
    return h(
      "p.padded.soft",
      null,
      groups.length ? "No proposal is left." : "Your topics cover every group that was found.",
    );
  }
  return [
    left.map((group) => h("article", { key: group.name }, proposal(group))),
    h(
      "div.row.foot",
      null,
      note(costOfANewLabel()),
      gap(),
      button(`Accept all ${left.length}`, () => accept(left), ".small", { key: "all" }),
    ),
    model && !ui.named &&
    h(
      "div.row.foot",
      null,
      note("Eight texts of each will go to ", words(url), ", with personal details masked."),
      gap(),
      button(`Let ${model} name them`, () => lookAgain({ named: true }), ".small"),
    ),
  ];
}

export function drawProposals() {
  const beside = [
    gap(),
    select("How many groups", COUNTS, ui.count, (count) => lookAgain({ count }), { class: "bare" }),
    button("Look again", () => lookAgain(), ".small.quiet"),
  ];
  return card(
    "Proposed topics",
    beside,
    isReady() ? loaded(proposals, "Looking for topics", list) : h(
      "div.padded",
      null,
      busy(
        "Topics are proposed once enough rows have been read",
        Math.min(1, state.work.share_read * Math.max(1, state.work.rows / ENOUGH_READ)),
      ),
    ),
  );
}
