// Giving labels to rows that are listed, with their predictions in view.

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

// `answerOf` gives a row's mentions, null to clear them, or undefined to leave the row.
export function label(rows, answerOf, news, confirms = false) {
  const answers = rows.map((row) => [row.key, answerOf(row)]).filter(([, answer]) =>
    answer !== undefined
  );
  if (!answers.length) return;
  const edit = {
    kind: "label",
    answers: Object.fromEntries(answers),
    seen: Math.min(...rows.map(({ seen }) => seen)),
    confirms,
  };
  const made = newAmong(answers.flatMap(([, answer]) => answer ?? []));
  return change(
    { ...edit, new: made, searched: Boolean(param("words") || param("like")) },
    news(answers.length),
  );
}

// A row with the changes that are on their way, and without a prediction whose label has gone.
export function current(row) {
  const sent = pending().findLast((body) => body.answers && row.key in body.answers);
  if (sent) return { ...row, given: sent.answers[row.key], predicted: undefined, runners_up: [] };
  const isGone = ({ label }) => !state.work.labels.some(({ name }) => name === label);
  return row.predicted?.some(isGone) ? { ...row, predicted: undefined } : row;
}
