// Labels as chips, and texts with the passages that bear them. Filled is a person's, and dashed is
// the model's.

import { direction } from "../format.js";
import { unseen, wrapping } from "../parts.js";
import { state } from "../server.js";
import { h } from "../view.js";

export const TONES = ["positive", "negative", "neutral", "mixed"];

// A label is shown without its theme, unless another has the same name.
export function shortName(name) {
  const { labels } = state.work, label = labels.find((each) => each.name === name);
  return label && labels.filter(({ child }) => child === label.child).length === 1
    ? label.child
    : name;
}

export function chip({ label, tone }, isModels = false) {
  const spoken = [tone, isModels && "the model's"].filter(Boolean).map((word) => `, ${word}`).join(
    "",
  );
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

// The words that the person marked or, for want of those, the ones that the model points to.
export const passageOf = (mention, row) =>
  mention.passage ?? row.passages[row.evidence[mention.label]];

// A saved passage has its spaces and quotes tidied, so those match any.
export function locate(passage, text) {
  const escaped = passage.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
  const match = new RegExp(escaped.replace(/\s+/g, "\\s+").replace(/'/g, `['"“”„]`), "i").exec(
    text,
  );
  return match && { start: match.index, end: match.index + match[0].length };
}

// Each mark has a `passage`, and perhaps a `label` and a `tone`. The first is on top.
export function markedText(text, marks, properties) {
  const spans = marks.filter(({ passage }) => passage).map((mark) => ({
    ...mark,
    ...locate(mark.passage, text),
  })).filter(({ end }) => end);
  const cuts = [...new Set([0, text.length, ...spans.flatMap(({ start, end }) => [start, end])])]
    .sort((a, b) => a - b);
  const parts = cuts.slice(1).map((end, at) => {
    const part = text.slice(cuts[at], end),
      over = spans.filter((span) => span.start < end && span.end >= end);
    // A name is drawn by the style sheet, so that it is never part of a selection.
    const names = over.filter((span) => span.end === end && span.label).map(({ label, tone }) =>
      h("small.sign", { class: tone, "data-label": shortName(label), "aria-hidden": "true" })
    );
    return over.length ? h("mark", { class: over[0].tone }, part, names) : part;
  });
  return h("p.voice", { dir: direction(text), ...properties }, parts);
}

// The words that are selected within an element of `markedText`, completed at both ends.
export function selectedWords(element, text) {
  const selection = getSelection(), range = selection.rangeCount && selection.getRangeAt(0);
  if (!range || range.collapsed || !element.contains(range.commonAncestorContainer)) return "";
  const before = new Range(),
    isInWord = (at) => /[\p{Lu}\p{Ll}\p{sc=Arabic}\p{sc=Hebrew}\d]/u.test(text[at] ?? "");
  before.setStart(element, 0);
  before.setEnd(range.startContainer, range.startOffset);
  let start = before.toString().length, end = start + range.toString().length;
  while (isInWord(start) && isInWord(start - 1)) start--;
  while (isInWord(end - 1) && isInWord(end)) end++;
  return text.slice(start, end).trim();
}
