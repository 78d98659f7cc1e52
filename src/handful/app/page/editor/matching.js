// Finds the labels that match what a person has typed, allowing for typing mistakes.

// Returns a text in lower case, without accents, and with a single space between its words.
function fold(text) {
  const bare = text.normalize("NFKD").replace(/[\u0300-\u036f\u064b-\u065f]/g, "");
  return bare.toLowerCase().replaceAll("ß", "ss").replace(/[_\s-]+/g, " ").trim();
}
const squashed = (text) => text.replaceAll(" ", "");

// Returns the edit distance, in which swapping two neighbouring letters is one edit.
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

// Returns whether the typed text could be a mistyping of the name, word by word or as a whole.
function isNear(typed, name) {
  const isTypo = (word, meant) =>
    meant.includes(word) || distance(word, meant) <= Math.min(2, word.length / 4);
  const isEachWord = typed.split(" ").every((word) =>
    name.split(" ").some((meant) => isTypo(word, meant))
  );
  return isEachWord || isTypo(squashed(typed), squashed(name.split(" > ").at(-1)));
}

// Returns the options for a typed text, the best first. One that `isNear` matches only if the text
// was mistyped, and one that `isNew` would make a label.
export function matches(text, labels) {
  const typed = fold(text);
  const bare = ({ name }) => fold(name.split(" > ").at(-1));
  if (!typed) return [{ name: text.trim(), isNew: true }];
  const isExact = (label) => [fold(label.name), bare(label)].includes(typed);
  function closeness(label) {
    const tests = [fold(label.name) === typed, isExact(label), bare(label).startsWith(typed)];
    return tests.filter(Boolean).length;
  }
  const holdsAll = ({ name }) =>
    typed.split(" ").every((word) => squashed(fold(name)).includes(word));
  const containing = labels.filter(holdsAll).sort((a, b) => closeness(b) - closeness(a));
  if (containing.some(isExact)) return containing;
  const isNumber = /^\d+$/.test(typed);
  const isMeant = ({ key, name }) => (isNumber ? key === Number(typed) : isNear(typed, fold(name)));
  const near = containing.length
    ? []
    : labels.filter(isMeant).map((label) => ({ ...label, isNear: true }));
  return [...containing, ...near, { name: text.trim(), isNew: true }];
}
