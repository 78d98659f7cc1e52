// The render loop. After every event and every reply, `prepare` does whatever has effects, such as
// asking for data. Then `draw`, which only reads, returns a tree, and the page is patched where it
// differs from that. A string always becomes a text node, and never markup.

const LIVE = new Set(["value", "checked"]); // properties that the person can change too
const ATTRIBUTES = new Set(["list", "role", "scope", "colspan"]);
const FOCUSABLE = "button, a[href], input, select, [tabindex]";
const SVG = "http://www.w3.org/2000/svg";
let page, isUpdating, isDue;

// Describes an element, as in h("p.note", null, "Hello"). Its `key` tells it from its siblings, and
// its `after(element, isNew)` is called once the page has been patched.
export function h(tag, properties, ...children) {
  const [name, ...classes] = tag.split(".");
  const { key, after, ...rest } = properties ?? {};
  rest.class = [...classes, rest.class].filter(Boolean).join(" ") || undefined;
  return { name, key: key ?? classes[0], after, properties: rest, children: flat(children) };
}

export function start(prepare, draw) {
  page = { prepare, draw };
  update();
}

export function update() {
  isDue = true;
  // Patching can blur a field, and that event's handler calls this function again.
  if (isUpdating) return;
  isUpdating = true;
  try {
    while (isDue) {
      isDue = false;
      page.prepare();
      render(page.draw());
    }
  } finally {
    isUpdating = false;
  }
}

// Wraps an action, so that the page is updated when it returns, and again when its promise settles.
export const handler = (action) => (event) => {
  const result = action(event);
  update();
  result?.finally?.(update);
};

const flat = (children) => children.flat(Infinity).filter((child) => child || child === 0);

function render(tree) {
  const focused = [];
  const afterwards = [];
  for (let at = document.activeElement; at; at = at.parentElement) focused.push(at);
  patchChildren(document.getElementById("page"), flat([tree]), afterwards);
  if (!focused[0]?.isConnected) refocus(focused.find((element) => element.isConnected));
  afterwards.forEach((call) => call());
}

// Moves the focus to the first control in or around an element, when the focused one is gone.
function refocus(around) {
  while (around && !around.querySelector(FOCUSABLE)) around = around.parentElement;
  if (around !== document.body) around?.querySelector(FOCUSABLE).focus({ preventScroll: true });
}

function create(node, parent) {
  if (!node.name) return document.createTextNode("");
  const isSvg = node.name === "svg" || parent.namespaceURI === SVG;
  return isSvg ? document.createElementNS(SVG, node.name) : document.createElement(node.name);
}

function patchChildren(parent, nodes, afterwards) {
  const counts = new Map();
  const old = new Map([...parent.childNodes].map((child) => [child.identity, child]));
  const children = nodes.map((node) => {
    const kind = node.name ? `${node.name} ${node.key}` : "";
    counts.set(kind, (counts.get(kind) ?? 0) + 1);
    const identity = `${counts.get(kind)} ${kind}`;
    return Object.assign(old.get(identity) ?? create(node, parent), { identity });
  });
  const kept = new Set(children);
  [...parent.childNodes].forEach((child) => kept.has(child) || child.remove());
  children.forEach((child, at) => {
    if (parent.childNodes[at] !== child) parent.insertBefore(child, parent.childNodes[at] ?? null);
    if (nodes[at].name) patch(child, nodes[at], afterwards);
    else if (child.data !== String(nodes[at])) child.data = nodes[at];
  });
}

// `markup` is only for the server's report and charts, in which the server has escaped every text.
function patch(element, { properties, children, after }, afterwards) {
  const old = element.drawn;
  if (!("markup" in properties)) patchChildren(element, children, afterwards);
  for (const name of Object.keys({ ...old, ...properties })) {
    const value = properties[name];
    if (value === (LIVE.has(name) ? element[name] : old?.[name])) continue;
    const isAttribute = name === "class" || name.includes("-") || ATTRIBUTES.has(name);
    if (name === "style") element.style.cssText = value ?? "";
    else if (name === "markup") element.innerHTML = value;
    else if (name.startsWith("on")) element[name] = value && handler(value);
    else if (!isAttribute && element.namespaceURI !== SVG) element[name] = value ?? "";
    else if (value === undefined || value === null) element.removeAttribute(name);
    else element.setAttribute(name, value);
  }
  element.drawn = properties;
  if (after) afterwards.push(() => after(element, !old));
}
