// The frame around every screen: the steps, the saving status, alerts, and the last action's news.

import { address, href, lastHref } from "./address.js";
import { counted, number, percent } from "./format.js";
import { icon } from "./icons.js";
import { dismiss, forgetNews, messages } from "./messages.js";
import { busyWith, pending, unsent } from "./outbox.js";
import { busy, button, caution, gap, iconButton, link, menu, note, row, words } from "./parts.js";
import { connection, isCurrent, state } from "./server.js";
import { h } from "./view.js";

export const STEPS = {
  data: "Data",
  codebook: "Codebook",
  label: "Label",
  review: "Review",
  findings: "Findings",
};

function steps(work) {
  const isDone = { data: Boolean(work), codebook: work?.labels.length > 1 };
  const step = ([screen, name], at) => {
    const isHere = screen === address.screen;
    const isTicked = isDone[screen] && !isHere;
    const content = [h("span", { "aria-hidden": "true" }, isTicked ? icon("tick") : at + 1), name];
    const properties = {
      key: screen,
      class: isTicked ? "done" : "",
      "aria-current": isHere ? "step" : null,
    };
    return [
      at > 0 && icon("right"),
      work || isHere
        ? h("a.step", { ...properties, href: lastHref(screen) }, content)
        : h("span.step.off", properties, content),
    ];
  };
  return h("nav.flow", { "aria-label": "Steps" }, Object.entries(STEPS).map(step));
}

function projectMenu({ title, questions }) {
  const asked = questions.find(({ id }) => id === state.place.question);
  const question = ({ id, name }) =>
    h(
      "a.item",
      {
        key: id,
        href: href(address.screen, { question: id }),
        "aria-current": id === asked.id ? "true" : null,
      },
      words(name),
      id === asked.id && icon("tick"),
    );
  return menu(
    h("bdi.clip", { id: "file", title }, title, questions.length > 1 && ` · ${asked.name}`),
    ".quiet",
    questions.length > 1 && [note("Questions"), questions.map(question)],
    link("All projects", "#start", ".item"),
  );
}

function status(work, undoLast) {
  const isReading = work.share_read < 1 && !work.problem;
  const stage = work.share_read ? `Reading ${percent(work.share_read, 0)}` : "Starting";
  const reading = isReading ? `${stage} · ` : "";
  const undoButton = (name, again, stepTitle) =>
    iconButton(name.toLowerCase(), name, () => undoLast(again), {
      isOff: !stepTitle && (again || !pending().length),
      title: stepTitle ? `${name} ${stepTitle}` : name,
    });
  return [
    h(
      "span.faint.wide-only",
      { id: "status" },
      `${reading}${number(work.labelled)} labelled · ${pending().length ? "Saving…" : "Saved"}`,
    ),
    undoButton("Undo", false, work.undo),
    undoButton("Redo", true, work.redo),
    isReading &&
    h("progress.reading", { "aria-label": "Reading the sheet", value: work.share_read }),
  ];
}

export function header(isShown, undoLast) {
  const hasPlace = isShown && state.place;
  const work = hasPlace && state.work;
  const reassurance = h(
    "span.row.faint.wide-only",
    null,
    icon("lock"),
    hasPlace ? "Nothing is saved yet" : "Your files stay on this computer",
  );
  return h(
    "header.top",
    null,
    row(
      h(
        "a.row.brand",
        { href: "#start", "aria-label": "Handful: all projects" },
        h("img", { src: "icon.svg", alt: "", width: 22, height: 22 }),
        h("span.wide-only", null, "Handful"),
      ),
      hasPlace && h("span.faint.wide-only", { "aria-hidden": "true" }, "/"),
      work ? projectMenu(work) : hasPlace && h("span.soft.wide-only", null, "New project"),
    ),
    hasPlace && steps(work),
    h("div.row.status", null, work ? status(work, undoLast) : reassurance),
  );
}

export function alerts() {
  const waiting = unsent().length
    ? ` ${counted(unsent().length, "change")} will be saved as soon as possible.`
    : "";
  const work = isCurrent() && state.work;
  const disputed = work?.waiting?.disputed;
  const dismissible = ({ text }) => [text, button("Dismiss", () => dismiss(text), ".small")];
  const lines = [
    connection.trouble && [connection.trouble + waiting],
    ...messages.refusals.map(dismissible),
    isCurrent() && state.problem && [state.problem],
    work?.problem && [work.problem],
    disputed > 0 && address.screen !== "review" &&
    [
      `People have given different labels to ${counted(disputed, "row")}.`,
      link("Settle them", href("review", { source: "waiting" })),
    ],
  ];
  return h(
    "div.alerts",
    { id: "alerts", role: "alert" },
    lines.filter(Boolean).map((parts) => h("p", { key: parts[0] }, icon("warning"), parts)),
  );
}

export function floating(undoLast) {
  const { news } = messages;
  const newsCard = news && !busyWith.task &&
    h(
      "div.card",
      { key: "news" },
      row(
        icon("tick"),
        h("span", null, news.text),
        gap(),
        news.canUndo && button("Undo it", () => undoLast(false), ".small"),
        iconButton("close", "Close this note", forgetNews),
      ),
      news.details.map((text) => caution(text)),
    );
  return h(
    "div.floating",
    { role: "status" },
    busyWith.task && h("div.card", null, busy(busyWith.task, state.jobs?.at(-1)?.done)),
    newsCard,
  );
}
