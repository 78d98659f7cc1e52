// The address holds the screen, the project, the question and the screen's filters, as in
// #review?project=1f0c&question=1&topic=3. So Back, a reload and a second tab all work.

// `onLeave` is called before the screen or the question changes, while the old address still holds.
export const address = { screen: "", params: new URLSearchParams(), onLeave: () => {} };
const UNREMEMBERED = ["row", "start"]; // the fields that are forgotten when a screen is left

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

// Builds a query string. Empty values are left out, and a list repeats its field's name.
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

// Goes to an address. With `replaces`, Back skips the current one, as it should after each typed
// letter.
export function go(to, replaces = false) {
  history[replaces ? "replaceState" : "pushState"](null, "", to);
  readAddress();
}

const storageKey = (screen) => `handful-view ${placeKey(placeInView())} ${screen}`;

// Returns a screen's address as it was last left, which is kept through a restart.
export const lastHref = (screen) => localStorage.getItem(storageKey(screen)) ?? href(screen);

export function rememberAddress() {
  const remembered = hrefWith(Object.fromEntries(UNREMEMBERED.map((name) => [name, ""])));
  if (remembered !== lastHref(address.screen)) {
    localStorage.setItem(storageKey(address.screen), remembered);
  }
}

const resets = [];
let scopedPlace;

// Returns an object for the part of a screen's state that is not in the address. It is reset to
// `make()` whenever the project or the question changes.
export function scoped(make) {
  const values = make();
  resets.push(() => Object.assign(values, make()));
  return values;
}

export function resetScopesIfMoved() {
  if (scopedPlace !== placeKey(placeInView())) resets.forEach((reset) => reset());
  scopedPlace = placeKey(placeInView());
}

readAddress();
