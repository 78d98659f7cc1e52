// The address holds the screen, the project, the question and the screen's filters, as in
// #review?project=1f0c&question=1&topic=3. So Back, a reload and a second tab all work.

// `onLeave` is called before the screen or the question changes, while the old address still holds.
export const address = { screen: "", params: new URLSearchParams(), onLeave: () => {} };
const PASSING = ["row", "start"]; // which a screen does not come back to

export const param = (name) => address.params.get(name) ?? "";
export const placeInView = () => ({ project: param("project"), question: param("question") });
export const placeKey = ({ project, question }) => `${project ?? ""} ${question || 0}`;

export function readAddress() {
  const [screen, query] = location.hash.slice(1).split("?");
  const params = new URLSearchParams(query);
  const isSamePlace = placeKey(Object.fromEntries(params)) === placeKey(placeInView());
  if (screen !== address.screen || !isSamePlace) address.onLeave();
  Object.assign(address, { screen, params });
}

// Empty values are left out, and a list repeats its name.
export function queryOf(fields) {
  const pairs = Object.entries(fields).flatMap(([name, value]) =>
    [value].flat().map((each) => [name, each])
  );
  return new URLSearchParams(pairs.filter(([, value]) => value));
}

export const href = (screen, fields = {}) =>
  `#${screen}?${queryOf({ ...placeInView(), ...fields })}`;

// Returns the current address with some fields changed, and perhaps with another screen.
export function hrefWith(changes, screen = address.screen) {
  const fields = [...address.params.keys()].map((name) => [name, address.params.getAll(name)]);
  return href(screen, { ...Object.fromEntries(fields), ...changes });
}

// With `replaces`, Back passes over the address in view, as it should for each typed letter.
export function go(to, replaces = false) {
  history[replaces ? "replaceState" : "pushState"](null, "", to);
  readAddress();
}

const storageKey = (screen) => `handful-view ${placeKey(placeInView())} ${screen}`;

// A step in the header leads to its screen as it was left, also after a restart.
export const lastHref = (screen) => localStorage.getItem(storageKey(screen)) ?? href(screen);

export function rememberAddress() {
  const kept = hrefWith(Object.fromEntries(PASSING.map((name) => [name, ""])));
  if (kept !== lastHref(address.screen)) localStorage.setItem(storageKey(address.screen), kept);
}

// What a person is doing on a screen, beyond its address. It starts anew with each question.
const scopes = [];
let scopedTo;

export function scoped(make) {
  const values = make();
  scopes.push(() => Object.assign(values, make()));
  return values;
}

export function followPlace() {
  if (scopedTo !== placeKey(placeInView())) scopes.forEach((reset) => reset());
  scopedTo = placeKey(placeInView());
}

readAddress();
