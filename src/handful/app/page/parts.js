// The small parts that screens are made of.

import { direction } from "./format.js";
import { icon } from "./icons.js";
import { h } from "./view.js";

export const words = (text) => h("bdi", null, text);
// A label's name may wrap after an underscore, as it does after a space.
export const wrapping = (name) =>
  words(name.split(/(?<=_)/).map((part, at) => [at > 0 && h("wbr"), part]));
export const voice = (text, kind = "") => h(`p.voice${kind}`, { dir: direction(text) }, text);
export const note = (...children) => h("p.note", null, children);
export const caution = (...children) => h("p.caution", null, children);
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

// Safari says that composing has ended before the Enter that ends it.
export const isComposing = (event) => event.isComposing || event.keyCode === 229;

// The second click of a double one would land on whatever the first has brought up.
export const once = (action) => (event) => (event.detail > 1 ? undefined : action(event));

// One that is off keeps the focus, unlike a disabled one.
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

// Each choice is a value and its name.
export function select(label, choices, value, choose, more = {}) {
  const options = choices.map(([own, name = own]) => h("option", { key: own, value: own }, name));
  const onchange = (event) => choose(event.target.value);
  return h(
    "select",
    { key: label, "aria-label": label, value: value ?? "", onchange, ...more },
    options,
  );
}

export const labelled = (name, control) =>
  h("label.labelled", { key: name }, h("span", null, name), control);
export const choice = (name, ...asked) => labelled(name, select(name, ...asked));

export function segments(label, choices, value, choose) {
  const segment = ([own, name]) =>
    h("button", {
      key: own,
      type: "button",
      "aria-pressed": String(own === value),
      onclick: () => choose(own),
    }, name);
  return h("div.segments", { role: "group", "aria-label": label }, choices.map(segment));
}

export function tick(name, checked, choose) {
  const onchange = (event) => choose(event.target.checked);
  return h("label.row", { key: name }, h("input", { type: "checkbox", checked, onchange }), name);
}

// A field whose text is `owner[name]`.
export function input(owner, name, more = {}) {
  const oninput = (event) => void (owner[name] = event.target.value);
  return h("input", {
    type: "text",
    dir: "auto",
    autocomplete: "off",
    value: owner[name] ?? "",
    oninput,
    ...more,
  });
}

export const form = (submit, kind, ...children) =>
  h(`form${kind}`, { onsubmit: (event) => (event.preventDefault(), submit()) }, children);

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
    // Whichever way it goes, the focus returns.
    const watcher = new MutationObserver(() =>
      element.isConnected || (watcher.disconnect(), opener.focus())
    );
    watcher.observe(element.parentNode, { childList: true });
  }
  // The Escape that ends an input method's word must not close it.
  const onkeydown = (event) =>
    void (event.key === "Escape" && isComposing(event) && event.preventDefault());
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

// What a resource holds, or that it is on its way, or why it failed.
export function loaded({ value, error, isLoading }, message, show) {
  if (error) return h("div.padded", { role: "alert" }, caution(error));
  if (value === undefined) return h("div.padded", null, busy(message));
  return h("div.loaded", { "aria-busy": String(isLoading) }, show(value));
}
