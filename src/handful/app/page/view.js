// The one render loop. After every event and every reply, `prepare` does whatever has effects, such
// as asking for data. Then `draw`, which only reads, gives a tree, and the page is patched where it
// differs from that. A string always becomes a text node.

const LIVE = new Set(["value", "checked"]); // which the person changes too
const ATTRIBUTES = new Set(["list", "role", "scope", "colspan"]);
const FOCUSABLE = "button, a[href], input, select, [tabindex]";
const SVG = "http://www.w3.org/2000/svg";
let page, isUpdating, isDue;

// `after` is called with the element once the page is patched, and told whether that is new.
export function h(tag, properties, ...children) {
  const [name, ...classes] = tag.split(".");
  const { key, after, ...own } = properties ?? {};
  own.class = [...classes, own.class].filter(Boolean).join(" ") || undefined;
  return { name, key: key ?? classes[0], after, properties: own, children: flat(children) };
}

export function start(prepare, draw) {
  page = { prepare, draw };
  update();
}

export function update() {
  isDue = true;
  if (isUpdating) return; // Patching can blur a field, which is an event.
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

// The page is updated when the action returns, and again when any promise of it is settled.
export const handler = (action) => (event) => {
  const result = action(event);
  update();
  result?.finally?.(update);
};

const flat = (children) => children.flat(Infinity).filter((child) => child || child === 0);

function render(tree) {
  const focused = [], later = [];
  for (let at = document.activeElement; at; at = at.parentElement) focused.push(at);
  patchChildren(document.getElementById("page"), flat([tree]), later);
  if (!focused[0]?.isConnected) refocus(focused.find((element) => element.isConnected));
  later.forEach((call) => call());
}

// What had the focus is gone, so the focus goes to what is nearest.
function refocus(around) {
  while (around && !around.querySelector(FOCUSABLE)) around = around.parentElement;
  if (around !== document.body) around?.querySelector(FOCUSABLE).focus({ preventScroll: true });
}

function create(node, parent) {
  if (!node.name) return document.createTextNode("");
  const isDrawn = node.name === "svg" || parent.namespaceURI === SVG;
  return isDrawn ? document.createElementNS(SVG, node.name) : document.createElement(node.name);
}

function patchChildren(parent, nodes, later) {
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
    if (nodes[at].name) patch(child, nodes[at], later);
    else if (child.data !== String(nodes[at])) child.data = nodes[at];
  });
}

// `markup` is for the server's report and charts alone, in which it has escaped every text.
function patch(element, { properties, children, after }, later) {
  const old = element.drawn;
  if (!("markup" in properties)) patchChildren(element, children, later);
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
  if (after) later.push(() => after(element, !old));
}
