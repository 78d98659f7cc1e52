// Having the server write a file, and saving it.

import { counted } from "./format.js";
import { forgetRefusals, refuse, tell } from "./messages.js";
import { allSent, busyWith, unsent } from "./outbox.js";
import { pathOf, request } from "./server.js";

const KEPT_MILLISECONDS = 60_000;

// `wanted` is as `Wanted` in downloads.py.
export async function download(name, wanted = {}) {
  if (busyWith.task) return;
  busyWith.task = "Preparing the download";
  try {
    await allSent();
    const lacking = unsent().length
      ? [`It lacks ${counted(unsent().length, "change")} that could not be saved yet.`]
      : [];
    const reply = await request(pathOf(`download/${name}`), wanted);
    const [, encoded, plain] = /filename\*=utf-8''(.*)|filename="(.*)"/.exec(
      reply.headers.get("Content-Disposition"),
    );
    const file = plain ?? decodeURIComponent(encoded),
      href = URL.createObjectURL(await reply.blob());
    Object.assign(document.createElement("a"), { href, download: file }).click();
    setTimeout(() => URL.revokeObjectURL(href), KEPT_MILLISECONDS);
    forgetRefusals();
    tell(`Downloaded ${file}.`, {
      details: [...lacking, ...JSON.parse(reply.headers.get("Handful-Notices"))],
    });
  } catch (error) {
    refuse(error.message);
  }
  busyWith.task = "";
}
