"""From the cells of label columns to each row's answer."""

import json
import re
from ast import literal_eval
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from handful.core.answers import Answer, AnswerKind, each_label
from handful.core.labels import Label, is_missing
from handful.core.spelling import spelling_key, trimmed
from handful.tables.formats.delimited import strip_formula_guard
from handful.tables.table import ABSENT, ERROR_VALUES, Joined, cell_text

_BETWEEN_LABELS = re.compile(r"[;|,\n]")
_YES = {"1", "1.0", "true", "yes", "y", "x", "✓", "✔"}
_NO = {"0", "0.0", "false", "no", "n"}
_LONGEST_LIST = 100_000  # characters


def cell_value(cell: Any) -> Any:
    """None for an empty cell, and for a formula's error."""
    if isinstance(cell, str):
        return None if cell in ERROR_VALUES else trimmed(strip_formula_guard(cell)) or None
    if cell is ABSENT or is_missing(cell):
        return None
    return cell if isinstance(cell, Label | list | dict) else cell_text(cell)


def are_indicators(rows: Sequence[Sequence[Any]]) -> bool:
    """Whether several columns hold only yes and no, and so are the labels themselves."""
    marks = {str(cell).casefold() for row in rows for cell in row if cell is not None}
    return bool(marks) and len(rows[0]) > 1 and marks <= _YES | _NO


def read_indicators(names: Sequence[str], cells: Sequence[Any]) -> Answer | None:
    if all(cell is None for cell in cells):
        return None
    ticks = zip(names, cells, strict=True)
    return Answer.of(name for name, cell in ticks if str(cell).casefold() in _YES)


def labels_with_separators(labels: Sequence[str]) -> str:
    """A pattern that finds the labels which must not be split, the longest first."""
    names = sorted({y for y in labels if _BETWEEN_LABELS.search(y)}, key=len, reverse=True)
    return "".join(f"\\s*{re.escape(name)}\\s*(?![^;|,\n])|" for name in names)


def parse_labels(cells: Sequence[Any], kind: AnswerKind, whole: str = "") -> Any:
    """What a row's cells hold, as one value or a list. Lists may be written out, or separated."""
    values = [_unpack_cell(cell, kind, whole) for cell in cells if cell is not None]
    if len(values) < 2:
        return values[0] if values else None
    return [label for value in values for label in (value if isinstance(value, list) else [value])]


def split_at_hashes(answers: Sequence[Answer | None]) -> list[Answer | None]:
    """doccano joins labels with #. A label such as C# stays whole: not each part is a label."""
    alone = {label for answer in answers for label in each_label(answer)}

    def parts(label: Label) -> Sequence[Label]:
        own = label.split("#") if isinstance(label, str) else [label]
        return own if all(own) and any(part in alone for part in own) else [label]

    return [a and Answer.of(p for label in a.labels for p in parts(label)) for a in answers]


def label_keys(cell: Any) -> set[str]:
    """For comparing cells: equal for the same labels, however they are written."""
    parts = parse_labels([cell_value(cell)], AnswerKind.SEVERAL)
    parts = parts if isinstance(parts, list) else [parts]
    return {spelling_key(cell_text(part)).removesuffix(".0") for part in parts} - {""}


def loose_keys(cell: Any) -> set[str]:
    """The same after a spreadsheet has saved the cell, and dropped the zeros of 007."""
    return {key.lstrip("0") for key in label_keys(cell)}


def _unpack_cell(cell: Any, kind: AnswerKind, whole: str) -> Any:
    if isinstance(cell, str) and cell[0] + cell[-1] in ("[]", "{}") and len(cell) < _LONGEST_LIST:
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            parsed = json.loads(cell) if '"' in cell[:3] else literal_eval(cell)
            cell = list(parsed) if isinstance(parsed, set) else parsed
    if isinstance(cell, dict) and isinstance(cell.get("choices"), list):  # Label Studio's
        cell = cell["choices"]
    if not kind.is_single and isinstance(cell, str):
        inner = cell[1:-1] if cell[0] + cell[-1] == "[]" else cell
        cell = [part.strip().strip("'") for part in re.findall(f"(?i){whole}[^;|,\n]+", inner)]
    return [*map(cell_value, cell)] if isinstance(cell, list) else cell


def answer_cell(answer: Answer | None, kind: AnswerKind) -> Any:
    """Return an answer as a cell holds it. An empty list says that no label applies."""
    value = answer and kind.plain(answer)
    return (Joined(value) or "[]") if isinstance(value, list) else value
