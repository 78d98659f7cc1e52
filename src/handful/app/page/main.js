// The frame: the steps, the status and the alerts. Each screen draws itself into <main>.

import { auditScreen } from "./audit.js";
import { button, counted, fill, h, number, percent } from "./dom.js";
import { exportScreen } from "./export.js";
import { fixScreen } from "./fix.js";
import { labelScreen } from "./label.js";
import { labelsScreen } from "./labels.js";
import { rowsScreen } from "./rows.js";
import { follow, link, listen, refuse, state, undo } from "./server.js";
import { sheetScreen } from "./sheet.js";

const SCREENS = {
  sheet: ["Sheet", sheetScreen],
  labels: ["Labels", labelsScreen],
  label: ["Label", labelScreen],
  rows: ["Rows", rowsScreen],
  fix: ["Fix", fixScreen],
  audit: ["Audit", auditScreen],
  export: ["Download", exportScreen],
};
const find = (selector) => document.querySelector(selector);
let shown, alerts, screen = {};

function wanted() {
  const name = location.hash.slice(1);
  if (!state.open) return "sheet";
  if (Object.hasOwn(SCREENS, name)) return name;
  const first = state.labels.length ? "label" : "sheet";
  history.replaceState(null, "", `#${first}`);
  return first;
}

function draw() {
  if (state.news === undefined) return drawAlerts();
  const name = wanted();
  const identity = [name, state.open, state.file, state.about, state.multiLabel].join();
  if (identity !== shown) {
    shown = identity;
    const steps = Object.entries(SCREENS).filter(([own]) => state.open || own === "sheet");
    const step = ([own, [title]]) => h("a", { href: `#${own}`, "aria-current": own === name && "page" }, title);
    fill(find("nav"), steps.map(step));
    const root = h(`div.${name}-screen`);
    fill(find("main"), root);
    screen = SCREENS[name][1](root) ?? {};
    scrollTo(0, 0);
  } else screen.update?.();
  drawStatus();
  drawAlerts();
}

function drawStatus() {
  const isReading = state.open && state.read < 1 && !state.problem;
  const saving = link.waiting.length ? "Saving…" : "Saved";
  const progress = isReading ? (state.read ? `Reading ${percent(state.read)} · ` : "Starting · ") : "";
  find("#file").textContent = state.file ?? "";
  find("#status").textContent = state.open ? `${progress}${number(state.labelled)} labelled · ${saving}` : "";
  Object.assign(find("#reading"), { hidden: !isReading, value: state.read ?? 0 });
  Object.assign(find("#undo"), { hidden: !state.open, disabled: !state.undo, title: `Undo ${state.undo ?? ""}` });
  document.body.dataset.current = state.learned === state.revision && !link.waiting.length;
  document.body.dataset.revision = state.revision;
}

function drawAlerts() {
  const unsent = link.waiting.length ? ` ${counted(link.waiting.length, "change")} will be saved as soon as possible.` : "";
  const found = [
    link.trouble && [link.trouble + unsent],
    link.refusal && [link.refusal, button("Dismiss", () => refuse(""))],
    state.problem && [state.problem],
    state.conflicts > 0 && [
      `Different labels have been given to ${counted(state.conflicts, "row")}.`,
      h("a", { href: "#sheet" }, "See the conflicts"),
    ],
  ].filter(Boolean);
  const texts = found.map(([text]) => text).join();
  if (texts !== alerts) fill(find("#alerts"), found.map((parts) => h("p", null, parts)));
  alerts = texts;
}

async function undoLast() {
  screen.undoing?.();
  const rows = await undo();
  screen.undone?.(rows ?? []);
}

find("#undo").onclick = undoLast;
addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input[type=text], input[type=search], input[type=number]") && event.target.value;
  if ((event.ctrlKey || event.metaKey) && event.key === "z" && !isTyping) {
    event.preventDefault();
    undoLast();
  } else screen.key?.(event);
});
addEventListener("hashchange", draw);
addEventListener("beforeunload", (event) => link.trouble && link.waiting.length && event.preventDefault());
listen(draw);
follow();
