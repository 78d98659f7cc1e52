// The frame: the steps, the status and the alerts, around the screen that the address names.

import { cardKey, putAway, undoing } from "./card.js";
import { downloadNews, downloadScreen } from "./download.js";
import { findingsScreen } from "./findings.js";
import { fixScreen } from "./fix.js";
import { labelScreen } from "./label.js";
import { labelsScreen } from "./labels.js";
import { busy, button, counted, number, percent, select } from "./parts.js";
import { previewScreen, projectScreen, startScreen } from "./project.js";
import { rowsScreen } from "./rows.js";
import { act, follow, link, state, undo, unsent } from "./server.js";
import { h, handler, start } from "./view.js";

const SCREENS = {
  project: ["Project", projectScreen],
  labels: ["Labels", labelsScreen],
  label: ["Label", labelScreen],
  rows: ["Rows", rowsScreen],
  fix: ["Fix", fixScreen],
  findings: ["Findings", findingsScreen],
  download: ["Download", downloadScreen],
};

function shown() {
  if (!state.open || state.preview) return "";
  const isReady = state.labels.length > 1 && !state.notes.some(([, isWarning]) => isWarning);
  if (!Object.hasOwn(SCREENS, location.hash.slice(1))) history.replaceState(null, "", isReady ? "#label" : "#project");
  return location.hash.slice(1);
}

function undoLast(again) {
  const isPossible = (again ? state.redo : state.undo) || link.changes.length;
  if (shown() && isPossible) return shown() === "label" && !link.trouble ? undoing(undo(again)) : undo(again);
}

function header(name) {
  const isReading = name && state.read < 1 && !state.problem;
  const progress = isReading ? (state.read ? `Reading ${percent(state.read, 0)} · ` : "Starting · ") : "";
  const step = ([own, [title]]) => h("a", { key: own, href: `#${own}`, "aria-current": own === name ? "page" : null }, title);
  const move = (title, again, what) => button(title, () => undoLast(again), "", { isOff: !what && (again || !link.changes.length), title: what ? `${title} ${what}` : "" });
  return h("header", null,
    h("div.brand", null, h("img", { src: "icon.svg", alt: "", width: 22, height: 22 }), h("b", null, "Handful"),
      name && h("bdi", { id: "file", title: state.file }, state.file),
      name && state.questions.length > 1 && select(state.questions.map((own) => [own]), state.question, (own) => act("api/question", { name: own }), { ariaLabel: "Question" })),
    name && [h("nav", { ariaLabel: "Steps" }, Object.entries(SCREENS).map(step)),
      h("div.status", null, h("span", { id: "status" }, `${progress}${number(state.labelled)} labelled · ${link.changes.length ? "Saving…" : "Saved"}`),
        move("Undo", false, state.undo), move("Redo", true, state.redo))],
    isReading && h("progress", { id: "reading", ariaLabel: "Reading the sheet", value: state.read }));
}

function alerts(name) {
  const waiting = unsent().length ? ` ${counted(unsent().length, "change")} will be saved as soon as possible.` : "";
  const dismiss = (message) => button("Dismiss", () => (link.refusals = link.refusals.filter((own) => own !== message)));
  const found = [
    link.trouble && [link.trouble + waiting],
    ...link.refusals.map((message) => [message, dismiss(message)]),
    state.problem && [state.problem],
    state.disputes > 0 && name && name !== "project" && [`Different labels have been given to ${counted(state.disputes, "row")}.`, h("a", { href: "#project" }, "Settle them")],
  ];
  return h("div.alerts", { id: "alerts", role: "alert" }, found.filter(Boolean).map((parts) => h("p", { key: parts[0] }, parts)));
}

function page() {
  const name = shown(), isKnown = state.news !== undefined;
  if (name !== "label") putAway();
  document.title = name ? `${SCREENS[name][0]} · ${state.file} · Handful` : "Handful";
  const screen = isKnown && (name ? SCREENS[name][1] : state.preview ? previewScreen : startScreen)();
  const isCurrent = state.learned === state.revision && !link.changes.length;
  Object.assign(document.body.dataset, { current: isCurrent, revision: state.revision });
  return [header(name), alerts(name),
    h(`main.${name || "start"}-screen`, { key: `${name} ${state.about}`, after: (_, isNew) => isNew && scrollTo(0, 0) }, screen),
    h("div.floating", { role: "status" }, link.uploading && busy(`Reading ${link.uploading}`), name && downloadNews())];
}

// By the key's place, where its letter is not Latin.
const letterOf = ({ key, code }) => (/^[a-z]$/i.test(key) ? key : code.replace("Key", "")).toLowerCase();

addEventListener("keydown", handler((event) => {
  const isTyping = event.target.matches("input[type=text], input[type=search], input[type=number]") && event.target.value;
  if ((event.ctrlKey || event.metaKey) && !event.altKey && ["z", "y"].includes(letterOf(event)) && !isTyping) {
    event.preventDefault();
    return event.repeat ? undefined : undoLast(event.shiftKey || letterOf(event) === "y");
  }
  if (shown() === "label") cardKey(event);
}));
addEventListener("hashchange", handler(() => {}));
addEventListener("beforeunload", (event) => link.trouble && unsent().length && event.preventDefault());
start(page);
follow();
