"""`handful findings`"""

from pathlib import Path
from typing import Annotated

from rich.console import Console
from typer import Context, Option

from handful.cli import options
from handful.cli.console import plain, print_json, say
from handful.cli.summary import Breakdown, Scorer, Sheet, audit_step
from handful.cli.terminal import Terminal
from handful.core.errors import listed
from handful.insight.reporting.brief import sentences_of
from handful.insight.reporting.findings import require_format


def findings(
    path: Sheet,
    by: Annotated[
        list[str] | None,
        Option(
            metavar="COLUMN",
            help="A column to compare, or `batch` for a project's imports. Repeatable. "
            "Without it, columns are chosen.",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        Option(
            "--output",
            "-o",
            help="An .html, .pptx, .xlsx or .json file. By default, SHEET-findings.html.",
        ),
    ] = None,
    score: Annotated[
        str | None,
        Option(
            metavar="COLUMN", help='A score to explain. By default, any plain one; "" for none.'
        ),
    ] = None,
    scale: Annotated[
        str | None, Option(metavar="WORST-BEST", help="The score's ends, such as 0-10 or 5-1.")
    ] = None,
    cluster: Annotated[
        str | None,
        Option(
            metavar="COLUMN", help="Rows with the same value, such as a respondent, are one unit."
        ),
    ] = None,
    quotes: Annotated[bool, Option(help="Quote a few rows for each finding.")] = True,
    as_json: options.Json = False,
    overwrite: options.Overwrite = False,
    *,
    breakdown: Breakdown,
    scoring: Scorer,
    context: Context,
) -> None:
    """Write a report on what is common, what moves the score, what differs and what is changing.

    Example: handful findings labelled.xlsx --by region -o findings.html
    """
    if not (output or as_json):
        stem = path.with_suffix("") if path.name.strip("-.") else "texts"
        output = Path(f"{stem}-findings.html")
    if output:
        require_format(output)
    to = Terminal.named(output, "json", False, overwrite)
    to.require_apart(path, *scoring.files)
    to.require_unedited()
    work, summary = scoring.summarise(path)
    result = summary.findings(
        by or None, **breakdown, score=score, scale=scale, cluster=cluster, quotes=quotes
    )
    if output:
        to.require_unedited()  # Someone may have saved the file while the command ran.
        result.save(output)
    if as_json:
        print_json(result.to_json())
    else:
        for sentence in sentences_of(result):
            Console().print(plain(sentence), soft_wrap=True)
    say(result.counts.basis)
    if not by and result.compared:
        say(f"Compared by {listed(result.compared)}. To choose, give --by.")
    elif not by:
        say("No column is compared. To choose, give --by.")
    if output:
        has_quotes = any(each.quotes for each in result.statements)
        privacy = " It quotes some rows; --no-quotes leaves them out." if has_quotes else ""
        say(f"Wrote {output}.{privacy}")
    if not result.corrected:
        step = audit_step(context, work, result.rows_to_check)
        say(f"The figures hold the model's mistakes. To correct them, {step}")
