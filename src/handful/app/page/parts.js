// The small parts that screens are made of.

import { direction } from "./format.js";
import { icon } from "./icons.js";
import { h } from "./view.js";

// Isolates a user's text, so that its direction cannot disturb the words around it.
export const words = (text) => h("bdi", null, text);
// A label's name may wrap after an underscore, as it does after a space.
export const wrapping = (name) =>
  words(name.split(/(?<=_)/).map((part, at) => [at > 0 && h("wbr"), part]));
// Draws one of the sheet's texts, in its own direction.
export const voice = (text, kind = "") => h(`p.voice${kind}`, { dir: direction(text) }, text);
export const note = (...children) => h("p.note", null, children);
export const caution = (...children) => h("p.caution", null, children);
// Draws text for screen readers only.
export const unseen = (text) => h("span.unseen", null, text);
export const row = (...children) => h("div.row", null, children);
export const gap = () => h("span.push");
export const key = (name) => h("kbd", { "aria-hidden": "true" }, name);
export const link = (name, href, kind = ".link") => h(`a${kind}`, { href }, name);
export const nextStep = (name, href) => link([name, icon("go")], href, ".button.next");
export const empty = (title, ...children) => h("div.empty", null, h("h2", null, title), children);

export const heading = (title, subtitle, ...actions) =>
  h(
    "div.title",
    null,
    h("div", null, h("h1", null, title), subtitle && h("p", null, subtitle)),
    actions,
  );

export const card = (title, beside, ...children) =>
  h(
    "section.card",
    { key: title, "aria-label": title },
    h("div.card-head", null, h("h2", null, title), beside),
    children,
  );

// Returns whether a key belongs to an input method. Safari clears `isComposing` before the Enter
// that ends a word, and only the key code shows it.
export const isComposing = (event) => event.isComposing || event.keyCode === 229;

// Ignores the second click of a double click, which would land on whatever the first brought up.
export const once = (action) => (event) => (event.detail > 1 ? undefined : action(event));

// A button that `isOff` does nothing, but unlike a disabled one it can keep the focus.
export function button(name, action, kind = "", { isOff, ...more } = {}) {
  const properties = {
    type: "button",
    onclick: isOff ? undefined : once(action),
    "aria-disabled": isOff ? "true" : null,
  };
  const text = [name].flat().find((part) => typeof part === "string");
  return h(
    `button.button${kind}`,
    { key: more["aria-label"] ?? text, ...properties, ...more },
    name,
  );
}

export const iconButton = (name, label, action, more = {}) =>
  button(icon(name), action, ".quiet.square", { "aria-label": label, title: label, ...more });

// Each choice is `[value, name]`, or `[value]` if the two are the same.
export function select(label, choices, value, choose, more = {}) {
  const options = choices.map(([each, name = each]) =>
    h("option", { key: each, value: each }, name)
  );
  const onchange = (event) => choose(event.target.value);
  return h(
    "select",
    { key: label, "aria-label": label, value: value ?? "", onchange, ...more },
    options,
  );
}

export const labelled = (name, control) =>
  h("label.labelled", { key: name }, h("span", null, name), control);
export const choice = (name, ...rest) => labelled(name, select(name, ...rest));

export function segments(label, choices, value, choose) {
  const segment = ([each, name]) =>
    h("button", {
      key: each,
      type: "button",
      "aria-pressed": String(each === value),
      onclick: () => choose(each),
    }, name);
  return h("div.segments", { role: "group", "aria-label": label }, choices.map(segment));
}

export function tick(name, checked, choose) {
  const onchange = (event) => choose(event.target.checked);
  return h("label.row", { key: name }, h("input", { type: "checkbox", checked, onchange }), name);
}

// Draws a text field that shows and sets `owner[name]`.
export function input(owner, name, more = {}) {
  const oninput = (event) => {
    owner[name] = event.target.value;
  };
  return h("input", {
    type: "text",
    dir: "auto",
    autocomplete: "off",
    value: owner[name] ?? "",
    oninput,
    ...more,
  });
}

export function form(submit, kind, ...children) {
  function onsubmit(event) {
    event.preventDefault();
    return submit();
  }
  return h(`form${kind}`, { onsubmit }, children);
}

export const submitRow = (name, ...others) =>
  row(others, gap(), h("button.button.next", null, name));

// Draws a table's row of headings. Each is `[name, class]`.
export const headingCells = (headings) =>
  headings.map(([name, kind]) => h("th", { scope: "col", class: kind }, name));

// Draws a row's other cells, each beside its column's name.
export function cellList(cells) {
  const pair = ({ column, value }) => [h("dt", null, words(column)), h("dd", null, words(value))];
  return h("dl", null, cells.map(pair));
}

export const meter = (share, kind = "") =>
  h(
    `span.meter${kind}`,
    { "aria-hidden": "true" },
    h("i", { style: `width: ${100 * Math.min(share, 1)}%` }),
  );

export const menu = (title, kind, ...children) =>
  h(
    "details.menu",
    { key: kind },
    h(`summary.button${kind}`, null, title, icon("down")),
    h("div.card", null, children),
  );

export function dialog(title, close, ...children) {
  function after(element, isNew) {
    if (!isNew) return;
    const opener = document.activeElement;
    element.showModal();
    element.querySelector("input[type=text], form select")?.focus();
    // However the dialog is closed, the focus returns to the control that opened it.
    const watcher = new MutationObserver(() => {
      if (element.isConnected) return;
      watcher.disconnect();
      opener.focus();
    });
    watcher.observe(element.parentNode, { childList: true });
  }
  // The Escape that ends an input method's word must not close the dialog.
  function onkeydown(event) {
    if (event.key === "Escape" && isComposing(event)) event.preventDefault();
  }
  return h(
    "dialog.card",
    { key: "dialog", "aria-label": title, onclose: close, onkeydown, after },
    h("div.card-head", null, h("h2", null, title), gap(), iconButton("close", "Close", close)),
    children,
  );
}

export function filePicker(name, take, kind = "") {
  const onchange = ({ target }) =>
    Promise.resolve(target.files[0] && take(target.files[0])).finally(() => (target.value = ""));
  return h(`label.picker.button${kind}`, null, name, h("input.unseen", { type: "file", onchange }));
}

export function busy(message, done) {
  const isKnown = typeof done === "number";
  const bar = h("progress", {
    key: String(isKnown),
    "aria-label": message,
    ...(isKnown && { value: done }),
  });
  return h("p.busy", { role: "status" }, bar, message);
}

// Draws a resource's value with `show`, or its error, or `message` while it loads.
export function loaded({ value, error, isLoading }, message, show) {
  if (error) return h("div.padded", { role: "alert" }, caution(error));
  if (value === undefined) return h("div.padded", null, busy(message));
  return h("div.loaded", { "aria-busy": String(isLoading) }, show(value));
}
