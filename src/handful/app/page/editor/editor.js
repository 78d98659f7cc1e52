// Draws a draft: the text with its passages, the chips, the tones, and the labels to choose from.

import { percent, quoted } from "../format.js";
import { icon } from "../icons.js";
import {
  button,
  caution,
  gap,
  iconButton,
  isComposing,
  key,
  note,
  once,
  segments,
  unseen,
  words,
  wrapping,
} from "../parts.js";
import { state } from "../server.js";
import { h } from "../view.js";
import { markedText, passageOf, selectedWords, shortName } from "./chips.js";
import { TONE_KEYS } from "./draft.js";

const chanceOf = (chance) => h("span.chance", null, percent(Math.min(chance, 0.99), 0));

const focusField = () => document.querySelector(".finder")?.focus({ preventScroll: true });
// After a click with the mouse, Enter should save the row, and not press that button again.
const leaveButton = (event) => event.detail > 0 && focusField();

// Returns whether a key is meant for the draft, and not for another control or the browser.
export function isForDraft(event) {
  const { target } = event;
  const isElsewhere = target.matches("input:not(.finder), select, textarea") ||
    (["Enter", " "].includes(event.key) &&
      target.matches("a:not(.step[aria-current]), button, summary")) ||
    (/^Arrow(Up|Down)/.test(event.key) && target.matches(".comment"));
  return !(isElsewhere || isComposing(event) || event.ctrlKey || event.metaKey || event.altKey);
}

// Gives a key to the draft. A letter moves the focus to the field, so that it is typed there.
export function sendToDraft(draft, event) {
  if (draft.press(event)) event.preventDefault();
  else if (event.key.length === 1 && event.key !== " ") document.querySelector(".finder").focus();
}

export function commentText(draft) {
  const { row, mentions, current, marked } = draft;
  const ordered = [current, ...mentions.filter((mention) => mention !== current)].filter(Boolean);
  const marks = ordered.map((mention) => ({ ...mention, passage: passageOf(mention, row) }));
  function onpointerup({ currentTarget }) {
    const passage = selectedWords(currentTarget, row.text);
    if (!passage) return;
    draft.mark(passage);
    getSelection().removeAllRanges();
    focusField();
  }
  const properties = {
    key: row.key,
    class: "comment",
    tabIndex: 0,
    role: "region",
    "aria-label": row.name,
    onpointerup,
  };
  return markedText(row.text, marked ? [{ passage: marked }] : marks, properties);
}

function bigChip(draft, mention) {
  const { label, tone, isModels, chance } = mention;
  const { has_several } = state.work;
  const isCurrent = has_several && mention === draft.current;
  const name = [
    h("b", null, wrapping(shortName(label))),
    tone,
    isModels && !tone && chanceOf(chance),
    isModels && unseen("the model's"),
  ];
  return h(
    "span.chip.big",
    { key: label, class: `${tone ?? ""} ${isModels ? "model" : "given"} ${isCurrent ? "on" : ""}` },
    has_several
      ? [
        h("button.name", {
          type: "button",
          "aria-pressed": String(isCurrent),
          onclick: () => (draft.current = mention),
        }, name),
        h("button.remove", {
          type: "button",
          "aria-label": `Remove ${label}`,
          onclick: once(() => draft.remove(mention)),
        }, icon("close")),
      ]
      : h("span.name", null, name),
  );
}

export function chosenLabels(draft) {
  const { mentions, row } = draft;
  const isTaken = ({ label }) => mentions.some((each) => each.label === label);
  const isKnown = ({ label }) => state.work.labels.some(({ name }) => name === label);
  const others = (row.runners_up ?? []).filter((each) => isKnown(each) && !isTaken(each));
  const other = ({ label, chance }) =>
    h(
      "button.other",
      { key: label, type: "button", onclick: once(() => draft.choose(label)) },
      words(shortName(label)),
      chanceOf(chance),
    );
  const hint = row.predicted?.length === 0
    ? "The model sees no topic here."
    : `Choose ${state.work.has_several ? "each topic that applies" : "its label"}.`;
  return h(
    "div.row.chosen",
    {
      role: "group",
      "aria-label": "This row's labels",
      "aria-live": "polite",
      onclick: leaveButton,
    },
    mentions.length ? mentions.map((mention) => bigChip(draft, mention)) : note(hint),
    others.length > 0 &&
      [h("span.note", null, state.work.has_several ? "Perhaps also" : "Or"), others.map(other)],
  );
}

// Draws the controls for the current chip's tone and passage.
export function toneAndPassage(draft) {
  const { current, row } = draft;
  const { has_tones, has_several } = state.work;
  const tones = Object.entries(TONE_KEYS).map(([sign, tone]) => [
    tone,
    [
      h("span.sign", { class: tone }),
      tone[0].toUpperCase() + tone.slice(1),
      key(sign.replace("-", "−")),
    ],
  ]);
  const canMove = row.passages.length > 1 && (current || !has_several);
  return h(
    "div.row.details",
    { class: has_tones ? "toned" : "", onclick: leaveButton },
    has_tones && current && [
      h("span.soft.clip", null, "Tone for ", h("b", null, words(shortName(current.label)))),
      segments(`Tone for ${current.label}`, tones, current.tone, (tone) => draft.edit({ tone })),
    ],
    canMove &&
      h(
        "span.row.passage.push",
        null,
        h("span.note", null, "Select words to mark the passage"),
        iconButton("left", "The passage before (<)", () => draft.movePassage(-1)),
        iconButton("right", "The next passage (>)", () => draft.movePassage(1)),
      ),
  );
}

function optionsOf(draft) {
  const { options, activeOption, hasKeys, typed } = draft;
  const isSearch = Boolean(typed.trim());
  function option(label) {
    const isActive = label.name === activeOption?.name;
    const mention = draft.mentions.find((each) => each.label === label.name);
    const isOn = Boolean(mention && !mention.isModels);
    const properties = {
      key: label.name,
      role: "option",
      id: `option-${options.indexOf(label)}`,
      onclick: once(() => draft.choose(label.name)),
      "aria-selected": String(isActive),
      "aria-checked": state.work.has_several ? String(isOn) : null,
      title: [label.name, label.description].filter(Boolean).join(": "),
      after: (element) => isActive && element.scrollIntoView({ block: "nearest" }),
    };
    const name = isSearch ? label.name : label.child ?? label.name;
    const numberKey = hasKeys && !isSearch && label.key;
    const shortcut = label.isNew ? "+" : numberKey;
    return h(
      "div.option",
      properties,
      shortcut ? key(shortcut) : h("span.no-key"),
      h("span.name", null, label.isNew && "New label: ", wrapping(name)),
      isOn && icon("tick"),
    );
  }
  const none = state.work.has_several && !isSearch &&
    h(
      "div.option.soft",
      {
        key: " none",
        role: "option",
        "aria-selected": "false",
        onclick: once(() => draft.chooseNone()),
      },
      hasKeys ? key("0") : h("span.no-key"),
      "No topic applies",
    );
  if (isSearch || !options.some(({ parent }) => parent)) return [options.map(option), none];
  const families = [...Map.groupBy(options, ({ parent }) => parent ?? "")];
  return families.map(([parent, members], at) =>
    h(
      "div.family",
      { key: parent, role: "group", "aria-label": parent || "No theme" },
      h("span.note", { "aria-hidden": "true" }, words(parent || "No theme")),
      members.map(option),
      at === families.length - 1 && none,
    )
  );
}

// Returns the question that the draft is waiting for an answer to, or "" if none.
function openQuestion(draft) {
  switch (draft.asking) {
    case "tone": {
      const name = quoted(shortName(draft.current.label));
      return `${name} has no tone. Give it one, or press Enter again.`;
    }
    case "topic":
      return "Choose a topic first, and then its tone.";
    case "option":
      return draft.questionOn(draft.activeOption);
    default:
      return "";
  }
}

// Draws the field in which a label is searched for or typed, and the labels to choose from.
export function finder(draft) {
  const { activeOption, asking } = draft;
  const at = draft.options.findIndex(({ name }) => name === activeOption?.name);
  const noun = state.work.has_several ? "topic" : "label";
  const field = h("input.finder", {
    type: "text",
    dir: "auto",
    autocomplete: "off",
    role: "combobox",
    value: draft.typed,
    oninput: (event) => draft.type(event.target.value),
    "aria-expanded": "true",
    "aria-controls": "options",
    "aria-activedescendant": at < 0 ? null : `option-${at}`,
    "aria-label": `Find a ${noun}, or add one`,
    placeholder: draft.hasKeys && state.work.labels.length
      ? `Press a number, or type to find or add a ${noun}`
      : `Type to find or add a ${noun}`,
  });
  // A click makes a new label without a question, so its cost is shown as soon as it is offered.
  const cost = draft.typed.trim() && !asking &&
    draft.questionOn(draft.options.find(({ isNew }) => isNew)).replace(/ ?Enter makes.*/, "");
  const question = openQuestion(draft);
  return h(
    "div.chooser",
    null,
    h("label.field", null, icon("find"), field),
    h("div", { role: "status" }, question && caution(question)),
    h(
      "div.options",
      { role: "listbox", id: "options", "aria-label": "Labels", tabIndex: -1 },
      optionsOf(draft),
    ),
    cost && note(cost),
  );
}

export function saveButton(draft, name) {
  return [
    gap(),
    button([name, key("Enter")], () => draft.finish(), ".next", {
      key: "save",
      isOff: !draft.canFinish,
    }),
  ];
}
