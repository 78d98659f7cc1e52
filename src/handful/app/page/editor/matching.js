// Finding labels by what a person types, slips included.

const fold = (text) =>
  text.normalize("NFKD").replace(/[\u0300-\u036f\u064b-\u065f]/g, "").toLowerCase().replaceAll(
    "ß",
    "ss",
  ).replace(/[_\s-]+/g, " ").trim();
const squashed = (text) => text.replaceAll(" ", "");

// Levenshtein's, with a swap of neighbours as one edit.
function distance(one, other) {
  const rows = [[...Array(other.length + 1).keys()]];
  for (let i = 1; i <= one.length; i++) {
    rows.push([i]);
    for (let j = 1; j <= other.length; j++) {
      const isSwap = i > 1 && j > 1 && one[i - 1] === other[j - 2] && one[i - 2] === other[j - 1];
      const changed = rows[i - 1][j - 1] + (one[i - 1] !== other[j - 1]);
      rows[i][j] = Math.min(
        rows[i - 1][j] + 1,
        rows[i][j - 1] + 1,
        changed,
        isSwap ? rows[i - 2][j - 2] + 1 : Infinity,
      );
    }
  }
  return rows.at(-1).at(-1);
}

// Whether each typed word is a slip for one of the name's, or all of them for the whole name.
function isNear(typed, name) {
  const isSlip = (word, meant) =>
    meant.includes(word) || distance(word, meant) <= Math.min(2, word.length / 4);
  const isEachWord = typed.split(" ").every((word) =>
    name.split(" ").some((meant) => isSlip(word, meant))
  );
  return isEachWord || isSlip(squashed(typed), squashed(name.split(" > ").at(-1)));
}

// The best come first. A label that `isNear` is offered, and a name that `isNew` would be made.
export function matches(text, labels) {
  const typed = fold(text), bare = ({ name }) => fold(name.split(" > ").at(-1));
  if (!typed) return [{ name: text.trim(), isNew: true }];
  const isExact = (label) => [fold(label.name), bare(label)].includes(typed);
  const closeness = (label) =>
    (fold(label.name) === typed) + isExact(label) + bare(label).startsWith(typed);
  const holdsAll = ({ name }) =>
    typed.split(" ").every((word) => squashed(fold(name)).includes(word));
  const found = labels.filter(holdsAll).sort((a, b) => closeness(b) - closeness(a));
  if (found.some(isExact)) return found;
  const isMeant = (
    label,
  ) => (/^\d+$/.test(typed) ? label.key === Number(typed) : isNear(typed, fold(label.name)));
  const near = found.length
    ? []
    : labels.filter(isMeant).map((label) => ({ ...label, isNear: true }));
  return [...found, ...near, { name: text.trim(), isNew: true }];
}
