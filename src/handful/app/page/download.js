// Download: the rows with their labels, the findings, the counts and the model.

import { busy, button, counted, heading, problem, quiet, tick } from "./parts.js";
import { link, remembered, request, state, unsent } from "./server.js";
import { h } from "./view.js";

const FILES = [
  ["The findings", [["findings.html", "Page"], ["findings.xlsx", "Workbook"]], "What is common, where it differs and what is rising, as you chose under Findings.", "It quotes some of your texts."],
  ["Your rows, filled in", [["labelled.xlsx", "Workbook"], ["labelled.csv", "CSV"]], "Your columns and labels, with the columns prediction, confidence and source.", "It holds all your texts.", true],
  ["The counts", [["counts.xlsx", "Workbook"], ["counts.svg", "SVG chart"], ["counts.png", "PNG chart"]], "Each label's rows and share, with intervals, split as you chose under Findings."],
  ["The model", [["model.zip", "ZIP file"]], "The folder that handful predict and handful serve take.", "It holds the texts that you or a teacher labelled."],
  ["The labels", [["labels.csv", "CSV"]], "Their names and descriptions, to import into another project."],
];
const own = () => remembered("downloads", () => ({ preparing: new Set(), last: null }));
let withTexts = true; // for every question, since the findings can be downloaded without seeing it

// What the person has chosen under Findings, and the same as the server takes it.
export function findingsQuery() {
  const chosen = remembered("query", () => ({}));
  for (const name of ["by", "second", "column", "weight"]) if (!state.columns.includes(chosen[name])) chosen[name] = "";
  const { by, second, column, value, weight, per, dayFirst } = chosen;
  const where = column && value ? { [column]: [value] } : {};
  return { chosen, asked: { by: [by, second].filter(Boolean), where, weight: weight || null, per: (by && per) || null, day_first: dayFirst || null } };
}

export async function download(name) {
  const shown = own();
  if (shown.preparing.has(name)) return;
  shown.preparing.add(name);
  try {
    while (link.changes.length && !link.trouble) await new Promise((done) => setTimeout(done, 20));
    const lacking = unsent().length ? [`It lacks ${counted(unsent().length, "change")} that could not be saved yet.`] : [];
    const reply = await request(`download/${name}?texts=${withTexts}`, findingsQuery().asked);
    const [, encoded, plain] = /filename\*=utf-8''(.*)|filename="(.*)"/.exec(reply.headers.get("Content-Disposition"));
    const [file, href] = [plain ?? decodeURIComponent(encoded), URL.createObjectURL(await reply.blob())];
    Object.assign(document.createElement("a"), { href, download: file }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    shown.last = { file, notices: [...lacking, ...JSON.parse(reply.headers.get("Handful-Notices"))], screen: location.hash };
  } catch (error) {
    shown.last = { notices: [error.message], screen: location.hash };
  }
  shown.preparing.delete(name);
}

// For the frame, since a download can start on several screens.
export function downloadNews() {
  const shown = own();
  if (shown.last?.screen !== location.hash) shown.last = null;
  if (shown.preparing.size) return busy("Preparing the download", state.jobs.at(-1)?.done);
  return shown.last && h("div.card", null, shown.last.file && h("p.good", null, `Downloaded ${shown.last.file}.`),
    shown.last.notices.map((notice) => problem(notice)), button("Close", () => (shown.last = null), "", { ariaLabel: "Close the note on the download" }));
}

export function downloadScreen() {
  const shown = own();
  const card = ([title, files, about, texts, always]) => h("div.card.file", { key: title }, h("h2", null, title), quiet(about),
    h("p", null, texts && (always || withTexts) ? h("b", null, texts) : "It holds none of your texts."),
    h("div.choices", null, files.map(([name, format]) => button(format, () => download(name), "", { ariaLabel: `${format}: ${title}`, "data-file": name }))));
  return [heading("Take it away"), tick("Leave texts out of the findings and the model", !withTexts, (isOn) => (withTexts = !isOn)), h("div.grid", null, FILES.map(card))];
}
