// Saves labels for rows that Review lists, where their predictions are in view.

import { param } from "../address.js";
import { change, newAmong, pending } from "../outbox.js";
import { state } from "../server.js";

export const WAITS = {
  disputed: "People gave it different labels",
  split: "Its label was split",
  again: "A random row, asked again for a new label",
  skipped: "You skipped it",
  drawn: "A random row that has no answer yet",
};

// `answerOf` returns a row's mentions, or null to clear them, or undefined to leave the row alone.
// `news` words the message from the number of rows.
export function labelRows(rows, answerOf, news, confirms = false) {
  const pairs = rows.map((row) => [row.key, answerOf(row)]);
  const answers = pairs.filter(([, answer]) => answer !== undefined);
  if (!answers.length) return;
  const edit = {
    kind: "label",
    answers: Object.fromEntries(answers),
    seen: Math.min(...rows.map(({ seen }) => seen)),
    confirms,
    new: newAmong(answers.flatMap(([, answer]) => answer ?? [])),
    searched: Boolean(param("words") || param("like")),
  };
  return change(edit, news(answers.length));
}

// Returns a row with any pending change applied, and without a prediction whose label has gone.
export function upToDate(row) {
  const sent = pending().findLast((body) => body.answers && row.key in body.answers);
  if (sent) return { ...row, given: sent.answers[row.key], predicted: undefined, runners_up: [] };
  const isGone = ({ label }) => !state.work.labels.some(({ name }) => name === label);
  return row.predicted?.some(isGone) ? { ...row, predicted: undefined } : row;
}
