// The small parts that screens are made of.

import { h } from "./view.js";

export const number = (value) => Math.round(value).toLocaleString("en");
export const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
// Rounded as in the sentences that come from the server.
export const percent = (share, digits = +((share > 0 && share < 0.0095) || (share >= 0.995 && share < 1))) =>
  `${(100 * share).toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits, roundingMode: "halfEven" })}%`;
export const quoted = (name) => `“\u2068${name}\u2069”`;

// By most of its letters, since a text in Arabic may well start with a Latin word.
function direction(text) {
  const letters = (pattern) => text.slice(0, 500).match(pattern)?.length ?? 0;
  return 2 * letters(/[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}]/gu) > letters(/\p{L}/gu) ? "rtl" : "ltr";
}

export const words = (text) => h("bdi", null, text);
export const prose = (text, kind = "") => h(`p.prose${kind}`, { dir: direction(text) }, text);
export const quiet = (...children) => h("p.quiet", null, children);
export const problem = (...children) => h("p.problem", null, children);
export const field = (name, control) => h("label.field", { key: name }, h("span", null, name), control);
export const link = (name, screen, kind = ".primary") => h(`a.button${kind}`, { href: `#${screen}` }, name);
export const section = (title, ...children) => h("section", { key: title }, h("h2", null, title), children);
export const heading = (title, ...children) => h("div.heading", null, h("h1", null, title), children);
export const empty = (title, ...children) => h("div.empty", null, h("h2", null, title), children);

// The second click of a double one would land on whatever the first has brought up.
export const once = (action) => (event) => (event.detail > 1 ? undefined : action(event));

// One that is off keeps the focus, unlike a disabled one.
export function button(name, action, kind = "", { isOff, ...more } = {}) {
  const onclick = isOff ? undefined : once(action);
  return h(`button${kind}`, { key: String(more.ariaLabel ?? name), type: "button", onclick, "aria-disabled": isOff ? "true" : null, ...more }, name);
}

export function select(choices, value, choose, more = {}) {
  const options = choices.map(([own, name = own]) => h("option", { key: own, value: own }, name));
  return h("select", { value: value ?? "", onchange: (event) => choose(event.target.value), ...more }, options);
}

export const tick = (name, checked, choose) =>
  h("label.tick", { key: name }, h("input", { type: "checkbox", checked, onchange: (event) => choose(event.target.checked) }), words(name));

// A field whose text is `owner[name]`.
export const input = (owner, name, more = {}) =>
  h("input", { type: "text", dir: "auto", value: owner[name] ?? "", oninput: (event) => void (owner[name] = event.target.value), ...more });

// A field that shows what is saved, but for the time in which it is edited and sent.
const drafts = {};
export function savedInput(id, saved, save, more = {}) {
  async function commit() {
    const typed = drafts[id];
    if (typed !== undefined && typed !== saved) await save(typed);
    if (drafts[id] === typed) delete drafts[id];
  }
  const onkeydown = (event) => void (event.key === "Escape" && delete drafts[id]);
  return input(drafts, id, { value: drafts[id] ?? saved, onchange: commit, onkeydown, ...more });
}

export const form = (submit, ...children) =>
  h("form.controls", { onsubmit: (event) => (event.preventDefault(), submit()) }, children);

// Each row is its key, and then its cells.
export function table(title, headings, rows) {
  const head = h("tr", null, headings.map((name) => h("th", { scope: "col" }, name || h("span.unseen", null, "Actions"))));
  const body = rows.map(([key, ...cells]) => h("tr", { key }, cells.map((cell) => h("td", null, cell))));
  return h("div.scroll", { key: title, tabIndex: 0, role: "region", ariaLabel: title },
    h("table", null, h("thead", null, head), h("tbody", null, body)));
}

export function dialog(title, close, kind, ...children) {
  const after = (element, isNew) => {
    if (!isNew) return;
    const opener = document.activeElement;
    element.showModal();
    element.querySelector("input[type=text], form select")?.focus();
    // Whichever way it goes, the focus returns.
    new MutationObserver((_, watch) => element.isConnected || (watch.disconnect(), opener.focus())).observe(element.parentNode, { childList: true });
  };
  return h(`dialog${kind}`, { key: title, ariaLabel: title, onclose: close, after },
    h("div.heading", null, h("h2", null, title), button("Close", close)), children);
}

export function filePicker(name, take, kind = ".button") {
  const chosen = (file) => file && take(file);
  const onchange = ({ target }) => Promise.resolve(chosen(target.files[0])).finally(() => (target.value = ""));
  const ondrop = (event) => (event.preventDefault(), chosen(event.dataTransfer.files[0]));
  return h(`label.picker${kind}`, { ondragover: (event) => event.preventDefault(), ondrop }, name, h("input.unseen", { type: "file", onchange }));
}

// A person's label is solid and has a tick. A prediction is dashed and has its confidence.
export const given = (name, ...more) => h("span.chip.given", { key: name, title: "A person's label" }, "✓ ", words(name), more);
export const guessed = (name, confidence) =>
  h("span.chip.guessed", { key: `~${name}`, title: "Predicted" }, words(name), ` ${percent(Math.min(confidence, 0.99), 0)}`);

export const busy = (message, done) =>
  h("p.quiet.busy", { role: "status" }, h("progress", { key: String(done === undefined), ariaLabel: message, ...(done !== undefined && { value: done }) }), message);

// What a resource holds, or that it is on its way, or why it failed.
export function loaded({ value, error, isLoading }, message, show) {
  if (error) return problem(error);
  if (value === undefined) return busy(message);
  return h("div.loaded", { "aria-busy": String(isLoading) }, show(value));
}
