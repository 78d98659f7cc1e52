"""Where `classify` and `predict` send their rows."""

import io
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import rich.box
import rich.table
from rich.console import Console

from handful.cli.console import errors, plain, say
from handful.data.answers import with_answers
from handful.data.atomic import require_parent
from handful.data.files import STANDARD_INPUT, WRITERS, format_of, write_table
from handful.data.labels import Label
from handful.data.sheet import Sheet
from handful.data.table import cell_text
from handful.errors import HandfulError, counted, listed
from handful.model import Prediction

_SHOWN_CHARACTERS = 200


@dataclass(frozen=True)
class Destination:
    path: Path | None
    format: str
    exact: bool


def destination(path: Path | None, format_name: str | None, exact: bool) -> Destination:
    """Checked before the work, so that no work is lost to a mistyped path."""
    path = None if str(path) == STANDARD_INPUT else path
    choices = [*WRITERS] if path else [*WRITERS, "table"]
    if format_name is not None and format_name not in choices:
        raise HandfulError(f'--format is "{format_name}". Choose one of: {listed(choices)}.')
    if path is None:
        return Destination(None, format_name or ("table" if sys.stdout.isatty() else "csv"), exact)
    require_parent(path)
    if path.is_dir():
        raise HandfulError(f"{path} is a folder. Give -o a file's name, such as labelled.csv.")
    return Destination(path, format_name or format_of(path), exact)


def deliver(
    sheet: Sheet,
    predictions: Sequence[Prediction],
    labels: Sequence[Label],
    top_k: int,
    to: Destination,
) -> None:
    answers = _answer_columns(predictions, min(top_k, len(labels)))
    if to.path is not None:
        write_table(with_answers(sheet.table, answers), to.path, to.format, to.exact)
        say(f"Wrote {counted(len(predictions), 'row')} to {to.path}.")
    elif to.format == "table":
        _show(sheet.texts, answers)
    else:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")
        WRITERS[to.format](with_answers(sheet.table, answers), sys.stdout, to.exact)
        sys.stdout.flush()
    _show_counts(predictions, labels)


def _answer_columns(predictions: Sequence[Prediction], top_k: int) -> dict[str, list[Any]]:
    def rounded(confidence: float | None) -> float | None:
        return None if confidence is None else round(confidence, 4)

    columns: dict[str, list[Any]] = {
        "prediction": [p.label for p in predictions],
        "confidence": [rounded(p.confidence) for p in predictions],
        "source": [p.source for p in predictions],
    }
    for rank in range(2, top_k + 1):
        pairs = [p.alternatives[rank - 2] if p.alternatives else (None, None) for p in predictions]
        columns[f"prediction_{rank}"] = [label for label, _ in pairs]
        columns[f"confidence_{rank}"] = [rounded(confidence) for _, confidence in pairs]
    return columns


def _show(texts: Sequence[str], answers: dict[str, list[Any]]) -> None:
    table = rich.table.Table("text", box=rich.box.SIMPLE_HEAD, show_edge=False)
    for name in ("prediction", "confidence", "source"):
        table.add_column(name, overflow="fold")
    for text, *cells in zip(texts, *answers.values(), strict=True):
        start = text if len(text) <= _SHOWN_CHARACTERS else text[:_SHOWN_CHARACTERS] + "..."
        best, confidence, source, *others = (plain(cell_text(cell)) for cell in cells)
        table.add_row(plain(start), best, confidence, source)
        for label, share in zip(others[::2], others[1::2], strict=True):
            if label:
                table.add_row("", label, share, style="dim")
    Console().print(table)


def _show_counts(predictions: Sequence[Prediction], labels: Sequence[Label]) -> None:
    """Every label, so that one that was never chosen is noticed. For one text, only its own."""
    totals = Counter(p.label for p in predictions)
    given = Counter(p.label for p in predictions if p.source == "given")
    table = rich.table.Table("label", box=None, pad_edge=False)
    for heading in ("rows", "given") if given else ("rows",):
        table.add_column(heading, justify="right")
    for label in sorted(labels, key=lambda label: -totals[label]):
        if totals[label] or len(predictions) >= len(labels):
            table.add_row(plain(label), f"{totals[label]:,}", *[f"{given[label]:,}"] * bool(given))
    for source, count in Counter(p.source for p in predictions if p.label is None).items():
        table.add_row(f"({source})", f"{count:,}")
    errors.print(table)
