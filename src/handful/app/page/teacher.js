// A teacher: a language model that is asked about some rows, or a column of another model's answers.

import { busy, button, counted, field, form, input, number, problem, quiet, quoted, section, select, words } from "./parts.js";
import { showRows } from "./rows.js";
import { act, change, remembered, state } from "./server.js";
import { h } from "./view.js";

// The server starts a new option at each NAME=, so an equals sign within a value is escaped.
const asTyped = (request) => Object.entries(request).map(([name, value]) => `${name}=${JSON.stringify(value).replaceAll("=", "\\u003d")}`).join(" ");
const chosen = () => remembered("teacher", () => ({ ...state.teacher.options, request: asTyped(state.teacher.options.request) }));

export const taught = (names) => (names.length ? names : ["no label"]).map((name) =>
  h("span.chip.taught", { key: `teacher ${name}`, title: "A teacher's answer, which may be wrong" }, "Teacher: ", words(name)));

function asking() {
  const own = chosen(), { usual, running } = state.teacher, isColumn = Boolean(own.column);
  if (running) return h("div.controls", null, busy("Asking the teacher. You can go on.", running[0]?.done), button("Stop", () => act("api/teacher/stop")));
  const budget = Math.round(own.budget) || usual[+isColumn], [model, url] = [own.model.trim(), own.url.trim()];
  const ask = () => act("api/teacher", isColumn ? { column: own.column, budget } : { model, url, budget, request: own.request });
  return [
    form(ask,
      field("Answers from", select([["", "a language model"], ...state.columns.map((name) => [name, `the column ${name}`])], own.column, (name) => (own.column = name))),
      !isColumn && [field("Model", input(own, "model", { required: true, size: 14 })), field("Address", input(own, "url", { required: true, size: 26, dir: "ltr", placeholder: "http://localhost:11434/v1" }))],
      !isColumn && field("Request options", input(own, "request", { size: 24, dir: "ltr", placeholder: "reasoning_effort=none" })),
      field("Budget", input(own, "budget", { type: "number", min: 1, placeholder: usual[+isColumn] })),
      h("button.soft", null, isColumn ? "Learn from them" : "Send the texts")),
    !isColumn && h("p", null, `Up to ${counted(budget, "text")}, with your labels and the nearest of your examples, will go to `,
      h("b", null, words(url || "that address")), ". Mail addresses, phone and card numbers are masked. ",
      "Even a server at localhost may pass them on, as Ollama does for its cloud models."),
  ];
}

// For the screen of labels, which a teacher needs first.
export function teacherSection() {
  const { answered, outdated, notices, options } = state.teacher;
  return section("A teacher",
    quiet("A language model can label the rows that teach most. Its answers are hints: they are marked, and no audit counts them."),
    state.labels.length > 1 || state.columns.length ? asking() : quiet("Make the labels first.", options.model && ` Then you can ask ${quoted(options.model)}.`),
    h("div", { role: "status" }, notices.map(([text, isWarning]) => (isWarning ? problem(text) : quiet(text)))),
    outdated > 0 && problem(`It answered ${counted(outdated, "row")} before a label was added or split, and those teach nothing now. Ask it again.`),
    answered + outdated > 0 && h("div.controls", null, h("span", null, `It has answered ${counted(answered, "row")}.`),
      button("See them", () => showRows({ source: "teacher" })), button("Drop its answers", () => change({ kind: "untaught" }))));
}

export function teacherDisagreements() {
  const { answered, checked, withPerson, withModel } = state.teacher;
  if (!answered) return null;
  return section("Where the teacher disagrees",
    h("p", null, checked > 0 && `It differs from you on ${number(withPerson)} of the ${counted(checked, "row")} that you have both labelled. `,
      `The model overrules it on ${counted(withModel, "row")}.`),
    withPerson + withModel > 0 && button("See these rows", () => showRows({ source: "disagrees" })));
}
