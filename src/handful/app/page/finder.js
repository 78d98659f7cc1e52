// Finding a label by its name or its number, or making a new one. Cards and lists share it.

import { once, percent, quiet, quoted, words } from "./parts.js";
import { allNames } from "./server.js";
import { h } from "./view.js";

const NUMBERED = 9;
const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replaceAll("ß", "ss").replaceAll("_", " ").trim();

export const newFinder = () => ({ typed: "", active: undefined, isAsking: false, picked: [] });

// Levenshtein's, with a swap of neighbours as one edit.
function distance(one, other) {
  const rows = [[...Array(other.length + 1).keys()]];
  for (let i = 1; i <= one.length; i++) {
    rows.push([i]);
    for (let j = 1; j <= other.length; j++) {
      const swap = i > 1 && j > 1 && one[i - 1] === other[j - 2] && one[i - 2] === other[j - 1] ? rows[i - 2][j - 2] + 1 : Infinity;
      rows[i][j] = Math.min(rows[i - 1][j] + 1, rows[i][j - 1] + 1, rows[i - 1][j - 1] + (one[i - 1] !== other[j - 1]), swap);
    }
  }
  return rows.at(-1).at(-1);
}

function optionsFor(text, names) {
  const typed = fold(text), bare = (name) => fold(name.split(" > ").at(-1));
  if (!typed) return names.map((name) => ({ name }));
  const closeness = (name) => (fold(name) === typed) + (bare(name) === typed) + bare(name).startsWith(typed);
  const matching = names.filter((name) => typed.split(" ").every((word) => fold(name).includes(word)));
  const near = matching.length ? [] : names.filter((name) => distance(bare(name), typed) <= Math.min(2, typed.length / 4));
  const found = [...matching.sort((a, b) => closeness(b) - closeness(a)).map((name) => ({ name })), ...near.map((name) => ({ name, isNear: true }))];
  return matching.some((name) => [fold(name), bare(name)].includes(typed)) ? found : [...found, { name: text.trim(), isNew: true }];
}

// `own` is from `newFinder`. `ranked` holds the model's guesses. With `several`, choosing ticks.
export function finder(own, { id, ranked = [], several = false, choose }) {
  const known = allNames(), chances = new Map(ranked.filter(([name]) => known.includes(name)));
  const names = [...new Set([...chances.keys(), ...known, ...own.picked])], options = optionsFor(own.typed, names);
  // A slip of the finger would make a label, so these wait for a second Enter.
  const isDoubtful = options[0]?.isNear || (options[0]?.isNew && /^\d$/.test(own.typed));
  const usual = own.typed.trim() ? (isDoubtful && !own.isAsking ? -1 : 0) : chances.size && !several ? 0 : -1;
  const active = Math.min(own.active ?? usual, options.length - 1);
  const starts = (key) => names.some((name) => name.toLowerCase().startsWith(key.toLowerCase()));
  const hasNumbers = !names.some((name) => /^\d/.test(name));
  const type = (typed) => Object.assign(own, { typed, active: undefined, isAsking: false });

  function take({ name }) {
    type("");
    if (!several) return choose(name);
    own.picked = own.picked.includes(name) ? own.picked.filter((each) => each !== name) : [...own.picked, name];
  }

  // It gives what a key does, unless that is to type. On AZERTY, the row of digits needs no Shift.
  function actionOf({ key, code }) {
    const digit = /^[1-9]$/.test(key) ? key : key.length === 1 && !starts(key) && /^Digit([1-9])$/.exec(code)?.[1];
    const step = { ArrowDown: 1, ArrowUp: -1 }[key];
    if (digit && hasNumbers && !own.typed && options[digit - 1]) return () => take(options[digit - 1]);
    if (key === "Enter" && active >= 0) return () => take(options[active]);
    if (key === "Enter" && isDoubtful) return () => (own.isAsking = true);
    if (key === "Escape" && (own.typed || own.active !== undefined)) return () => type("");
    if (step) return () => (own.active = Math.max(0, Math.min(options.length - 1, active + step)));
  }

  const option = ({ name, isNew }, at) => h("div.option", {
    key: name, role: "option", id: `${id}-${at}`, onclick: once(() => take(options[at])),
    "aria-selected": String(at === active), "aria-checked": several ? String(own.picked.includes(name)) : null,
    after: (element) => at === active && own.active !== undefined && element.scrollIntoView({ block: "nearest" }),
  },
    h("kbd", { ariaHidden: "true" }, isNew ? "+" : own.typed || at >= NUMBERED || !hasNumbers ? "·" : String(at + 1)),
    h("span.name", null, isNew && "New label: ", own.picked.includes(name) && "✓ ", words(name)),
    chances.get(name) >= 0.005 && h("span.chance", { title: "The model's guess" },
      h("i", { style: `width: ${4 * chances.get(name)}rem` }), percent(Math.min(chances.get(name), 0.99), 0)));

  const question = options[0]?.isNear ? `Did you mean ${quoted(options[0].name)}? Enter takes it, or choose the new label.` : "Press Enter again to make this a new label.";
  const view = h("div.chooser", null,
    h("input.finder", {
      type: "text", dir: "auto", autocomplete: "off", role: "combobox", value: own.typed, oninput: (event) => void type(event.target.value),
      "aria-expanded": "true", "aria-controls": id, "aria-activedescendant": active < 0 ? null : `${id}-${active}`,
      ariaLabel: "Find a label, or make one", placeholder: "Type to find a label, or to make one",
    }),
    h("div", { role: "status" }, own.isAsking && h("p.problem", null, question)),
    h("div.options", { role: "listbox", id, ariaLabel: "Labels", tabIndex: -1 }, options.map(option)),
    !options.length && quiet("There are no labels yet. Type one and press Enter."));
  return { view, actionOf, type, hasNumbers };
}

// Safari says that composing has ended before the Enter that ends it.
export const isComposing = (event) => event.isComposing || event.keyCode === 229;

export const newAmong = (names) => names.filter((name) => !allNames().includes(name));
