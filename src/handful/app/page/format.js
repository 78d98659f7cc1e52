// Numbers, dates and users' words, as the page writes them.

export const number = (value) => Math.round(value).toLocaleString("en");
export const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const quoted = (name) => `“\u2068${name}\u2069”`;
export const sum = (values) => values.reduce((total, value) => total + value, 0);

// Rounded as in the sentences that come from the server.
export function percent(
  share,
  digits = +((share > 0 && share < 0.0095) || (share >= 0.995 && share < 1)),
) {
  const rounding = {
    minimumFractionDigits: digits,
    maximumFractionDigits: digits,
    roundingMode: "halfEven",
  };
  return `${(100 * share).toLocaleString("en", rounding)}%`;
}

export function when(seconds) {
  const date = new Date(1000 * seconds);
  if (date.toDateString() !== new Date().toDateString()) {
    return date.toLocaleDateString("en-GB", { dateStyle: "medium" });
  }
  return `Today, ${date.toLocaleTimeString("en-GB", { timeStyle: "short" })}`;
}

// By most of its letters, since a text in Arabic may well start with a Latin word.
export function direction(text) {
  const letters = (pattern) => text.slice(0, 500).match(pattern)?.length ?? 0;
  const fromTheRight = letters(/[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}]/gu);
  return 2 * fromTheRight > letters(/\p{L}/gu) ? "rtl" : "ltr";
}
