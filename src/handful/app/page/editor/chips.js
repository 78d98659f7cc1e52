// Draws labels as chips, and texts with their passages marked. A person's chip is filled, and the
// model's is dashed.

import { direction } from "../format.js";
import { unseen, wrapping } from "../parts.js";
import { state } from "../server.js";
import { h } from "../view.js";

export const TONES = ["positive", "negative", "neutral", "mixed"];

// Returns a label's name without its theme, unless another label has the same short name.
export function shortName(name) {
  const { labels } = state.work;
  const label = labels.find((each) => each.name === name);
  const isUnique = label && labels.filter(({ child }) => child === label.child).length === 1;
  return isUnique ? label.child : name;
}

export function chip({ label, tone }, isModels = false) {
  const qualities = [tone, isModels && "the model's"].filter(Boolean);
  const spoken = qualities.map((word) => `, ${word}`).join("");
  return h(
    "span.chip",
    { key: label, class: `${tone ?? ""} ${isModels ? "model" : "given"}` },
    wrapping(shortName(label)),
    unseen(spoken),
  );
}

export const chips = (mentions, areModels = false) =>
  h(
    "span.chips",
    null,
    mentions.length
      ? mentions.map((each) => chip(each, areModels))
      : h("span.note", null, "No topic"),
  );

// Returns the words that the person marked or, failing those, the ones that the model points to.
export const passageOf = (mention, row) =>
  mention.passage ?? row.passages[row.evidence[mention.label]];

// Finds a passage in its text. A saved passage has its spaces and quotes tidied, so each of those
// matches any kind of space or quote.
export function locate(passage, text) {
  const escaped = passage.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
  const pattern = escaped.replace(/\s+/g, "\\s+").replace(/'/g, `['"“”„]`);
  const match = new RegExp(pattern, "i").exec(text);
  return match && { start: match.index, end: match.index + match[0].length };
}

// Draws a text with passages marked. Each mark has a `passage`, and perhaps a `label` and a `tone`.
// Where marks overlap, the first gives the colour.
export function markedText(text, marks, properties) {
  const spans = marks.filter(({ passage }) => passage).map((mark) => ({
    ...mark,
    ...locate(mark.passage, text),
  })).filter(({ end }) => end);
  const cuts = [...new Set([0, text.length, ...spans.flatMap(({ start, end }) => [start, end])])]
    .sort((a, b) => a - b);
  const parts = cuts.slice(1).map((end, at) => {
    const part = text.slice(cuts[at], end);
    const covering = spans.filter((span) => span.start < end && span.end >= end);
    // The style sheet draws a label's name, so that it is never part of a selection.
    const names = covering.filter((span) => span.end === end && span.label).map(({ label, tone }) =>
      h("small.sign", { class: tone, "data-label": shortName(label), "aria-hidden": "true" })
    );
    return covering.length ? h("mark", { class: covering[0].tone }, part, names) : part;
  });
  return h("p.voice", { dir: direction(text), ...properties }, parts);
}

// Returns the text that is selected within a `markedText`, widened to whole words.
export function selectedWords(element, text) {
  const selection = getSelection();
  const range = selection.rangeCount && selection.getRangeAt(0);
  if (!range || range.collapsed || !element.contains(range.commonAncestorContainer)) return "";
  const before = new Range();
  const isInWord = (at) => /[\p{Lu}\p{Ll}\p{sc=Arabic}\p{sc=Hebrew}\d]/u.test(text[at] ?? "");
  before.setStart(element, 0);
  before.setEnd(range.startContainer, range.startOffset);
  let start = before.toString().length, end = start + range.toString().length;
  while (isInWord(start) && isInWord(start - 1)) start--;
  while (isInWord(end - 1) && isInWord(end)) end++;
  return text.slice(start, end).trim();
}
