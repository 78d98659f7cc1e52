// The Codebook screen's card for a teacher: a language model, or a column of a model's answers.

import { href, scoped } from "../address.js";
import { counted } from "../format.js";
import { act, change } from "../outbox.js";
import {
  busy,
  button,
  card,
  caution,
  choice,
  dialog,
  form,
  gap,
  input,
  labelled,
  link,
  note,
  row,
  submitRow,
  words,
} from "../parts.js";
import { pathOf, state } from "../server.js";
import { h } from "../view.js";

const ui = scoped(() => ({ fields: null }));
const close = () => (ui.fields = null);

// The server starts a new option at each NAME=, so an equals sign within a value is escaped.
const asTyped = (request) =>
  Object.entries(request).map(([name, value]) =>
    `${name}=${JSON.stringify(value).replaceAll("=", "\\u003d")}`
  ).join(" ");

function open() {
  const { options } = state.work.teacher;
  ui.fields = { ...options, request: asTyped(options.request) };
}

function teacherDialog() {
  const { fields } = ui;
  const { teacher, columns } = state.work;
  const { column, request } = fields;
  const usual = column ? teacher.usual_cells : teacher.usual_calls;
  const budget = Math.round(fields.budget) || usual;
  const model = fields.model.trim();
  const url = fields.url.trim();
  function send() {
    close();
    return act(pathOf("teacher"), column ? { column, budget } : { model, url, budget, request });
  }
  const sources = [
    ["", "A language model"],
    ...columns.map(({ name }) => [name, `The column ${name}`]),
  ];
  return dialog(
    "Ask a teacher",
    close,
    form(
      send,
      ".fields",
      choice("Answers from", sources, column, (name) => (fields.column = name)),
      !column && [
        labelled("Model", input(fields, "model", { required: true })),
        labelled(
          "Address",
          input(fields, "url", {
            required: true,
            dir: "ltr",
            placeholder: "http://localhost:11434/v1",
          }),
        ),
        labelled(
          "Request options",
          input(fields, "request", { dir: "ltr", placeholder: "reasoning_effort=none" }),
        ),
      ],
      labelled("Budget", input(fields, "budget", { type: "number", min: 1, placeholder: usual })),
      !column &&
        h(
          "p.small",
          null,
          `Up to ${
            counted(budget, "text")
          }, with your labels and the nearest of your examples, will go to `,
          h("b", null, words(url || "that address")),
          ". Names, addresses and long numbers are masked where they are recognised. ",
          "Even a server at localhost may pass the texts on, as Ollama does for its cloud models.",
        ),
      submitRow(column ? "Learn from them" : "Send the texts"),
    ),
  );
}

export function teacherCard() {
  const { teacher, labels, columns } = state.work;
  const { answered, outdated, notices, is_running, done } = teacher;
  const action = is_running
    ? button("Stop", () => act(pathOf("teacher/stop")), ".small")
    : button("Ask a teacher", open, ".small", { isOff: labels.length < 2 && !columns.length });
  return card(
    "A teacher",
    [note("Optional"), gap(), action],
    h(
      "div.body",
      null,
      is_running ? busy("Asking the teacher. You can go on.", done) : note(
        "A language model can label the rows that teach most. Its answers are hints: they are marked, and no audit counts them.",
      ),
      h(
        "div",
        { role: "status" },
        notices.map(({ text, is_warning }) => (is_warning ? caution(text) : note(text))),
      ),
      outdated > 0 &&
        caution(
          `It answered ${
            counted(outdated, "row")
          } before a topic was added or split, and those teach nothing now. Ask it again.`,
        ),
      answered + outdated > 0 &&
        row(
          link(
            `It has answered ${counted(answered, "row")}`,
            href("review", { source: "teacher" }),
          ),
          gap(),
          button(
            "Drop its answers",
            () => change({ kind: "untaught" }, "Dropped the teacher's answers."),
            ".small",
          ),
        ),
      ui.fields && teacherDialog(),
    ),
  );
}
