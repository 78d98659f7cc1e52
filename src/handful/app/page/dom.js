// Building the page. A string always becomes a text node, so users' text stays text.

export function h(tag, properties, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  element.classList.add(...classes);
  fill(element, ...children);
  for (const [key, value] of Object.entries(properties ?? {})) {
    if (key === "style") Object.assign(element.style, value);
    else if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (key.includes("-") || key === "list") element.setAttribute(key, value);
    else element[key] = value;
  }
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
}

export const number = (value) => Math.round(value).toLocaleString("en");
export const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)}%`;
export const words = (text) => h("bdi", null, text);
export const prose = (text, kind = "") => h(`p.prose${kind}`, { dir: "auto" }, text);
export const quiet = (...children) => h("p.quiet", null, children);
export const field = (name, control) => h("label.field", null, h("span", null, name), control);
export const button = (name, onclick, kind = "") => h(`button${kind}`, { onclick, type: "button" }, name);
export const link = (name, screen) => h("a.button.primary", { href: `#${screen}` }, name);
export const section = (title, ...children) => h("section", null, h("h2", null, title), children);
export const empty = (title, ...children) => h("div.empty", null, h("h2", null, title), children);

export function select(choices, value, onchange) {
  const options = choices.map(([own, name]) => h("option", { value: own }, name));
  return h("select", { value: value ?? "", onchange: (event) => onchange(event.target.value) }, options);
}

export function table(headings, rows) {
  const head = h("tr", null, headings.map((name) => h("th", { scope: "col" }, name)));
  const body = rows.map((cells) => h("tr", null, cells.map((cell) => h("td", null, cell))));
  return h("div.scroll", { tabIndex: 0 }, h("table", null, h("thead", null, head), h("tbody", null, body)));
}

// A person's label is solid and has a tick. A prediction is dashed and has its confidence.
export const given = (name) => h("span.chip.given", { title: "Labelled by you" }, "✓ ", words(name));
export const guessed = (name, confidence) =>
  h("span.chip.guessed", { title: "Predicted" }, words(name), ` ${percent(Math.min(confidence, 0.99))}`);

// Show that slow work is under way, and then its result or why it failed. The latest call wins.
export async function awaiting(element, message, work) {
  const turn = (element.turn = Symbol());
  fill(element, h("p.quiet.busy", null, message));
  const result = await work().catch((error) => h("p.problem", null, error.message));
  if (element.turn === turn) fill(element, result);
}
