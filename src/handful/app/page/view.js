// The one render loop. A screen is a function from the state to a tree, and the page is patched to
// match after every event and every reply. A string always becomes a text node.

const LIVE = new Set(["value", "checked"]); // which the person changes too
const FOCUSABLE = "button, a[href], input, select, [tabindex]";
let draw, isDrawing, isDue;

export function h(tag, properties, ...children) {
  const [name, ...classes] = tag.split(".");
  const { key, after, ...own } = properties ?? {};
  if (classes.length) own.className = classes.join(" ");
  return { name, key, after, properties: own, children: flat(children) };
}

export function start(tree) {
  draw = tree;
  render();
}

export function render() {
  if (isDrawing) return void (isDue = true); // patching can blur a field, which is an event
  const focused = [];
  for (let own = document.activeElement; own; own = own.parentElement) focused.push(own);
  isDrawing = true;
  try {
    const later = [];
    patchChildren(document.body, flat([draw()]), later);
    if (!focused[0]?.isConnected) refocus(focused.find((own) => own.isConnected));
    later.forEach((call) => call());
  } finally {
    isDrawing = false;
  }
  if (isDue) (isDue = false), render();
}

// The page is drawn again when it returns, and again when any promise of it is settled.
export const handler = (action) => (event) => {
  const result = action(event);
  render();
  result?.finally?.(render);
};

const flat = (children) => children.flat(Infinity).filter((child) => child || child === 0);

// What had the focus is gone, so it goes to what is nearest.
function refocus(around) {
  while (around && !around.querySelector(FOCUSABLE)) around = around.parentElement;
  if (around !== document.body) around?.querySelector(FOCUSABLE).focus({ preventScroll: true });
}

function patchChildren(parent, nodes, later) {
  const counts = new Map(), old = new Map([...parent.childNodes].map((child) => [child.identity, child]));
  const children = nodes.map((node) => {
    const kind = node.name ? `${node.name} ${node.key ?? node.properties.className?.split(" ")[0]}` : "";
    counts.set(kind, (counts.get(kind) ?? 0) + 1);
    const identity = `${counts.get(kind)} ${kind}`;
    const child = old.get(identity) ?? (node.name ? document.createElement(node.name) : document.createTextNode(""));
    return Object.assign(child, { identity });
  });
  const kept = new Set(children);
  [...parent.childNodes].forEach((child) => kept.has(child) || child.remove());
  children.forEach((child, at) => {
    if (parent.childNodes[at] !== child) parent.insertBefore(child, parent.childNodes[at] ?? null);
    if (nodes[at].name) patch(child, nodes[at], later);
    else if (child.data !== String(nodes[at])) child.data = nodes[at];
  });
}

function patch(element, { properties, children, after }, later) {
  const old = element.drawn, isNew = !old;
  patchChildren(element, children, later);
  for (const name of Object.keys({ ...old, ...properties })) {
    const value = properties[name];
    if (value === (LIVE.has(name) ? element[name] : old?.[name])) continue;
    if (name === "style") element.style.cssText = value ?? "";
    else if (name.startsWith("on")) element[name] = value && handler(value);
    else if (name.includes("-") || name === "list" || name === "role") {
      value === undefined || value === null ? element.removeAttribute(name) : element.setAttribute(name, value);
    } else element[name] = value ?? "";
  }
  element.drawn = properties;
  if (after) later.push(() => after(element, isNew));
}
