// Numbers, dates and users' words, as the page writes them.

export const number = (value) => Math.round(value).toLocaleString("en");
export const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const quoted = (name) => `“\u2068${name}\u2069”`;
export const sum = (values) => values.reduce((total, value) => total + value, 0);

// Rounds as the server's sentences do. By default, a share near 0% or 100% gets one decimal.
export function percent(share, digits) {
  const isNearAnEnd = (share > 0 && share < 0.0095) || (share >= 0.995 && share < 1);
  digits ??= isNearAnEnd ? 1 : 0;
  return `${(100 * share + 1e-9).toFixed(digits)}%`;
}

export function when(seconds) {
  const date = new Date(1000 * seconds);
  if (date.toDateString() !== new Date().toDateString()) {
    return date.toLocaleDateString("en-GB", { dateStyle: "medium" });
  }
  return `Today, ${date.toLocaleTimeString("en-GB", { timeStyle: "short" })}`;
}

// Returns the direction of most of a text's letters, since Arabic may start with a Latin word.
export function direction(text) {
  const letters = (pattern) => text.slice(0, 500).match(pattern)?.length ?? 0;
  const fromTheRight = letters(/[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}]/gu);
  return 2 * fromTheRight > letters(/\p{L}/gu) ? "rtl" : "ltr";
}
