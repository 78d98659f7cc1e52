// Download: the person's own file with our columns, the counts, the chart and the model.

import { splitQuery } from "./counts.js";
import { awaiting, button, fill, h, quiet } from "./dom.js";
import { request, state } from "./server.js";

const DOWNLOADS = [
  ["sheet", "Your sheet, filled in", "Your own file, with your labels and the columns prediction, confidence and source."],
  ["findings", "The findings", "One page on what is common, where it differs and what is rising. It quotes some of your texts."],
  ["counts", "The counts", "A workbook with the rows and the share of each label, and their intervals."],
  ["chart", "The chart", "The same shares as a picture, split as you chose under Audit."],
  ["model", "The model", "A ZIP file of the folder that handful predict and handful serve take. It holds the texts that you labelled."],
  ["labels", "The labels", "Their names and descriptions, as the commands' --descriptions takes them."],
];

async function save(kind) {
  const reply = await request(`download/${kind}?${splitQuery()}`);
  const [, encoded, plain] = /filename\*=utf-8''(.*)|filename="(.*)"/.exec(reply.headers.get("Content-Disposition"));
  const [download, href] = [plain ?? decodeURIComponent(encoded), URL.createObjectURL(await reply.blob())];
  h("a", { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  return h("p.good", null, `Downloaded ${download}.`);
}

export function exportScreen(root) {
  const { size, waiting, stale } = state.audit;
  fill(root, h("h1", null, "Take it away"),
    (!size || stale || waiting > 0) && quiet("Without a finished ", h("a", { href: "#audit" }, "audit"), ", the counts are not to be relied on."),
    h("div.grid", null, DOWNLOADS.map(([kind, title, about], at) => {
      const status = h("div", { role: "status" });
      const start = button("Download", () => awaiting(status, "Preparing…", () => save(kind)), at ? "" : ".primary");
      start.ariaLabel = `Download ${kind}`;
      return h("div.card", null, h("h2", null, title), quiet(about), start, status);
    })));
}
