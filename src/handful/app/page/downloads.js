// Asks the server to write a file, and hands that to the browser to save.

import { counted } from "./format.js";
import { forgetRefusals, refuse, showNews } from "./messages.js";
import { allSent, busyWith, unsent } from "./outbox.js";
import { pathOf, request } from "./server.js";

const KEPT_MILLISECONDS = 60_000; // how long the browser has to begin saving the file

// `options` has the fields of `ReportRequest` in downloads.py.
export async function download(name, options = {}) {
  if (busyWith.task) return;
  busyWith.task = "Preparing the download";
  try {
    await allSent();
    const lacking = unsent().length
      ? [`It lacks ${counted(unsent().length, "change")} that could not be saved yet.`]
      : [];
    const reply = await request(pathOf(`download/${name}`), options);
    const [, encoded, plain] = /filename\*=utf-8''(.*)|filename="(.*)"/.exec(
      reply.headers.get("Content-Disposition"),
    );
    const file = plain ?? decodeURIComponent(encoded);
    const href = URL.createObjectURL(await reply.blob());
    Object.assign(document.createElement("a"), { href, download: file }).click();
    setTimeout(() => URL.revokeObjectURL(href), KEPT_MILLISECONDS);
    forgetRefusals();
    showNews(`Downloaded ${file}.`, {
      details: [...lacking, ...JSON.parse(reply.headers.get("Handful-Notices"))],
    });
  } catch (error) {
    refuse(error.message);
  }
  busyWith.task = "";
}
