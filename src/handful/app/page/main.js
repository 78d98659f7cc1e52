// Draws the screen that the address names, and handles the events of the whole page.

import {
  address,
  go,
  href,
  hrefWith,
  param,
  readAddress,
  rememberAddress,
  resetScopesIfMoved,
} from "./address.js";
import { alerts, floating, header, STEPS } from "./frame.js";
import { forgetRefusals } from "./messages.js";
import { pending, undo, unsent } from "./outbox.js";
import { busy } from "./parts.js";
import * as codebook from "./screens/codebook.js";
import * as data from "./screens/data.js";
import * as findings from "./screens/findings.js";
import * as label from "./screens/label.js";
import * as review from "./screens/review.js";
import * as startScreen from "./screens/start.js";
import { connection, isCurrent, pollState, state, watch } from "./server.js";
import { h, handler, start } from "./view.js";

// Each screen exports `draw`, which only reads. It may also export `prepare` for its effects,
// `leave`, `onKey`, `onUndo`, `hasUnsaved`, and `watched`, which gives more fields for /api/state.
const SCREENS = { start: startScreen, data, codebook, label, review, findings };
let shown; // the screen that is shown, once the state for its address has come
let shownAt; // its name and its page of rows
let typedIn; // the text field that has been typed in since it got the focus

// Redirects an address that names no screen, or one that cannot be shown yet.
function settleAddress() {
  if (!location.hash && state.first_project) go(href("", { project: state.first_project }), true);
  if (!isCurrent()) return;
  const { work, place } = state;
  let screen = address.screen;
  if (!place) screen = "start";
  else if (!work) screen = "data";
  else if (!Object.hasOwn(STEPS, screen)) {
    screen = work.labels.length > 1 && !work.notices.some((each) => each.is_warning)
      ? "label"
      : "data";
  }
  if (screen !== address.screen) go(hrefWith({}, screen), true);
}

function prepare() {
  if (state.asked !== undefined) settleAddress();
  resetScopesIfMoved();
  const screen = isCurrent() ? SCREENS[address.screen] : undefined;
  const at = `${address.screen} ${param("start")}`;
  if (at !== shownAt) scrollTo(0, 0);
  if (screen && at !== shownAt && shownAt) forgetRefusals();
  [shown, shownAt] = [screen, at];
  shown?.prepare?.();
  watch(shown?.watched?.());
  const work = shown && state.work;
  if (work) rememberAddress();
  document.title = work ? `${STEPS[address.screen]} · ${work.title} · Handful` : "Handful";
}

function draw() {
  const work = shown && state.work;
  // A screen reader starts at the new screen, unless that has taken the focus itself.
  const after = (element, isNew) =>
    isNew && !element.contains(document.activeElement) && element.focus({ preventScroll: true });
  const properties = {
    key: `${address.screen} ${state.asked} ${Boolean(shown)}`,
    class: shown ? `${address.screen}-screen` : "",
    tabIndex: -1,
    after,
    "data-revision": work?.revision,
    "data-current": String(Boolean(work) && work.learned === work.revision && !pending().length),
  };
  return [
    header(Boolean(shown), undoLast),
    alerts(),
    h("main", properties, shown ? shown.draw() : busy("Opening")),
    floating(undoLast),
  ];
}

function undoLast(again) {
  const { work } = state;
  if (!shown || !work || !((again ? work.redo : work.undo) || pending().length)) return;
  const reply = undo(again);
  return shown.onUndo && !connection.trouble ? shown.onUndo(reply, again) : reply;
}

// Returns a key's letter or, on a layout that is not Latin, the Latin letter in its place.
const letterOf = ({ key, code }) =>
  (/^[a-z]$/i.test(key) ? key : code.replace("Key", "")).toLowerCase();

function closeMenus(except) {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu === except;
}

function onKey(event) {
  const isUndo = (event.ctrlKey || event.metaKey) && !event.altKey &&
    ["z", "y"].includes(letterOf(event));
  const isInDialog = event.target.closest("dialog");
  // In a field that has just been typed in, Ctrl+Z is left to undo the typing.
  if (isUndo && !isInDialog && !(typedIn === event.target && event.target.value)) {
    event.preventDefault();
    return event.repeat ? undefined : undoLast(event.shiftKey || letterOf(event) === "y");
  }
  const menu = event.target.closest(".menu[open]");
  if (menu && event.key === "Escape") {
    closeMenus();
    menu.querySelector("summary").focus();
  }
  if (!isInDialog && !menu) return shown?.onKey?.(event);
}

function onDrop(event) {
  const [file] = event.dataTransfer.files;
  if (!file) return;
  event.preventDefault();
  return startScreen.open(file);
}

addEventListener("keydown", handler(onKey));
addEventListener("input", ({ target }) => {
  typedIn = target.matches("[type=text], [type=search], [type=number]") ? target : undefined;
});
addEventListener("focusout", () => (typedIn = undefined));
addEventListener("click", ({ target }) => {
  const isChoice = target.closest("a, .menu button");
  closeMenus(isChoice ? null : target.closest(".menu"));
});
addEventListener("dragover", (event) => {
  if (event.dataTransfer.types.includes("Files")) event.preventDefault();
});
addEventListener("drop", handler(onDrop));
addEventListener("hashchange", handler(readAddress));
addEventListener("beforeunload", (event) => {
  if ((connection.trouble && unsent().length) || shown?.hasUnsaved?.()) event.preventDefault();
});
address.onLeave = () => shown?.leave?.();
start(prepare, draw);
pollState();
