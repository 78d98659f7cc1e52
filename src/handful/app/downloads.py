"""The files that a person takes away."""

import os
from collections.abc import Callable
from pathlib import Path

from handful.actions.asking import sample_for_colleague
from handful.actions.codebook import write_codebook
from handful.app.findings import Asked, quoted_rows
from handful.app.wording import as_control, in_words
from handful.core.errors import HandfulError, quoted
from handful.core.notices import collect_warnings
from handful.insight.reporting.picture import write_picture
from handful.tables.writing import write_table
from handful.workbench.results import Download
from handful.workbench.workbench import Workbench

_FOR_COLLEAGUE = 50


def write_download(
    bench: Workbench, name: str, asked: Asked, with_texts: bool, folder: Path
) -> tuple[Path, list[str]]:
    """Write a file into `folder`, and give it with its notices.

    Without texts, findings have no quotes, and a model no examples.
    """
    with bench.lock:
        results, source, tuned = bench.results(as_control), bench.require_work().path, bench.tuned
        view = bench.dataset.view
    model, summary, notices = tuned.model if tuned else None, results.summary, list[str]()

    def save_findings(path: Path) -> None:
        (found := summary.findings(**asked.options, quotes=with_texts)).save(path)
        bench.note_shown(quoted_rows(found), view)
        notices.extend(found.notices)

    def save_counts(path: Path) -> None:
        counts, kind = summary.count(**asked.options), path.suffix[1:]
        if kind == "xlsx":
            write_table(counts.to_table(), path, kind)
        else:
            write_picture(counts, path, kind)
        notices.extend(counts.notices)

    writers: dict[str, Callable[[Path], None]] = {
        **dict.fromkeys(("findings.html", "findings.xlsx"), save_findings),
        **dict.fromkeys(("counts.xlsx", "counts.png", "counts.svg"), save_counts),
        **dict.fromkeys(("labelled.xlsx", "labelled.csv"), lambda p: results.write_sheet(p, model)),
        "model.zip": lambda path: results.write_model(path, model, with_texts),
        "labels.csv": lambda path: write_codebook(results.work(), Download.of(path)),
        "second-opinion.xlsx": lambda path: sample_for_colleague(
            results.work(all_rows=True), Download.of(path), _FOR_COLLEAGUE
        ),
    }
    if name not in writers:
        raise HandfulError(f"There is no download {quoted(name)}.")
    path = folder / f"{source.name.partition('.')[0] or source.stem}-{name}"
    if name == "labelled.xlsx" and source.suffix.lower() == ".xlsm":
        path = path.with_suffix(".xlsm")  # which keeps its macros
    scratch = f"{folder}{os.sep}"  # which the person never sees
    try:
        with collect_warnings() as heard:
            writers[name](path)
    except HandfulError as error:
        raise HandfulError(error.message.replace(scratch, "")) from error
    said = (in_words(message.replace(scratch, "")) for message in (*notices, *heard))
    return path, [*dict.fromkeys(said)]
