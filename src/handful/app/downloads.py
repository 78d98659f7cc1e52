"""Writing the files that the page offers to download."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from pydantic import BaseModel

from handful.actions.asking import sample_for_colleague
from handful.actions.codebook import write_codebook
from handful.app.findings import Asked, quoted_rows
from handful.app.wording import as_control, in_words
from handful.core.errors import HandfulError, quoted
from handful.core.notices import collect_warnings
from handful.insight.reporting.findings import Findings
from handful.insight.reporting.picture import write_picture
from handful.tables.writing import write_table
from handful.workbench.results import Download
from handful.workbench.workbench import Workbench

_COLLEAGUE_ROWS = 50
_ENDINGS = re.compile(r"(\.[a-z][a-z0-9]{1,7})?(\.(gz|bz2|xz|zip))?(\.handful)?$", re.IGNORECASE)


class ReportRequest(BaseModel):
    """The options of a report or a download."""

    asked: Asked = Asked()
    with_texts: bool = True  # Without them, findings have no quotes, and a model no examples.
    report: str = ""  # the id of the report that the page shows, if any


def write_download(
    bench: Workbench, name: str, wanted: ReportRequest, findings: Findings | None, folder: Path
) -> tuple[Path, list[str]]:
    """Write a file into `folder`, and return it with its notices.

    `findings` are those that the page shows, if it shows any.
    """
    with bench.lock:
        results, source, view = bench.results(as_control), bench.path, bench.dataset.view
    summary, notices = results.summary, list[str]()

    def save_findings(path: Path) -> None:
        options = wanted.asked.model_dump()
        shown = findings or summary.findings(**options, quotes=wanted.with_texts)
        bench.note_shown(quoted_rows(shown), view)
        shown.save(path)

    def save_counts(path: Path) -> None:
        counts, kind = summary.count(**wanted.asked.count_options()), path.suffix[1:]
        if kind == "xlsx":
            write_table(counts.to_table(), path, kind)
        else:
            write_picture(counts, path, kind)
        notices.extend(counts.notices)

    writers: dict[str, Callable[[Path], None]] = {
        **dict.fromkeys(("findings.html", "findings.pptx", "findings.xlsx"), save_findings),
        **dict.fromkeys(("counts.xlsx", "counts.png", "counts.svg"), save_counts),
        **dict.fromkeys(("labelled.xlsx", "labelled.csv"), results.write_sheet),
        "model.zip": lambda path: results.write_model(path, wanted.with_texts),
        "labels.csv": lambda path: write_codebook(results.work(), Download.of(path)),
        "second-opinion.xlsx": lambda path: sample_for_colleague(
            results.work(all_rows=True), Download.of(path), _COLLEAGUE_ROWS
        ),
    }
    if name not in writers:
        raise HandfulError(f"There is no download {quoted(name)}.")
    path = folder / f"{_ENDINGS.sub('', source.name) or source.stem}-{name}"
    if name == "labelled.xlsx" and source.suffix.lower() == ".xlsm":
        # The workbook keeps its macros, so it needs the ending that allows them.
        path = path.with_suffix(".xlsm")
    # The temporary folder means nothing to the person, so it is cut out of every message.
    scratch = f"{folder}{os.sep}"
    try:
        with collect_warnings() as warnings:
            writers[name](path)
    except HandfulError as error:
        raise HandfulError(error.message.replace(scratch, "")) from error
    messages = (in_words(message.replace(scratch, "")) for message in (*notices, *warnings))
    return path, [*dict.fromkeys(messages)]
