"""From the cells of label columns to each row's answer."""

import json
import re
from ast import literal_eval
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from handful.core.answers import Answer, AnswerKind, each_label
from handful.core.errors import HandfulError
from handful.core.labels import Label, is_missing, require_no_indicators
from handful.core.spelling import spelling_key, trimmed
from handful.core.tones import SUFFIX, without_mark, without_tone
from handful.tables.formats.delimited import strip_formula_guard
from handful.tables.table import ABSENT, ERROR_VALUES, Joined, Table, cell_text

_BETWEEN_LABELS = re.compile(r"[;|,\n]")
_LABEL = r'(?::\s*["“„][^"“”]*["”“]|[^;|,\n])+'  # A marked passage may hold separators.
_LONGEST_LIST = 100_000  # characters
_NO_TOPIC = ("none", "no topic", "-")

Answers = list[Answer | None]


def cell_value(cell: Any) -> Any:
    """None for an empty cell, and for a formula's error."""
    if isinstance(cell, str):
        return None if cell in ERROR_VALUES else trimmed(strip_formula_guard(cell)) or None
    if cell is ABSENT or is_missing(cell):
        return None
    return cell if isinstance(cell, Label | list | dict) else cell_text(cell)


def labels_with_separators(labels: Sequence[str]) -> str:
    """A pattern that finds the labels which must not be split, the longest first."""
    names = sorted({y for y in labels if _BETWEEN_LABELS.search(y)}, key=len, reverse=True)
    return "".join(f"\\s*{re.escape(name)}{SUFFIX}\\s*(?![^;|,\n])|" for name in names)


def labels_with_commas(cells: Iterable[Any], known: Collection[str]) -> list[str]:
    """Where semicolons separate the labels, find those that have a comma of their own.

    Such a label is in several rows, and none of its parts stands anywhere else or is `known`.
    """
    texts = Counter(cell for cell in cells if isinstance(cell, str) and cell[0] not in "[{")
    if not any(";" in text for text in texts):
        return []
    rows = Counter[str]()
    for text, count in texts.items():
        for written in text.split(";"):
            rows[without_tone(without_mark(written.strip())[0])[0]] += count
    parts = {label: [spelling_key(part) for part in label.split(",")] for label in rows}
    uses = Counter([*known, *(part for own in parts.values() for part in own)])
    commas = (label for label, count in rows.items() if count > 1 and "," in label)
    return [label for label in commas if all(uses[part] == 1 for part in parts[label])]


def parse_labels(cells: Sequence[Any], kind: AnswerKind, whole: str = "") -> Any:
    """What a row's cells hold, as one value or a list. Lists may be written out, or separated."""
    values = [_unpack_cell(cell, kind, whole) for cell in cells if cell is not None]
    if len(values) < 2:
        return values[0] if values else None
    return [label for value in values for label in (value if isinstance(value, list) else [value])]


def read_cells(
    table: Table, rows: Mapping[int, Sequence[Any]], kind: AnswerKind, whole: str
) -> Answers:
    """Read the label cells of each row, by its number. Rows with equal cells share one answer."""
    keys = [*map(repr, rows.values())]  # which tell 1 from 1.0 and True
    first_rows: dict[str, int] = {}
    for key, number in zip(keys, rows, strict=True):
        first_rows.setdefault(key, number)
    values = {number: parse_labels(rows[number], kind, whole) for number in first_rows.values()}
    require_no_indicators(values.values())
    answers: Answers = []
    for number, value in values.items():
        try:
            answers.append(kind.read(value))
        except HandfulError as error:
            raise HandfulError(f"{table.name}, row {number}: {error.message}") from error
    answers = answers if kind.is_single else _split_at_hashes(answers)
    by_key = dict(zip(first_rows, answers, strict=True))
    return [by_key[key] for key in keys]


def once_each(answers: Answers, change: Callable[[Answers], Answers]) -> Answers:
    """Change each answer only once, however many rows share it."""
    distinct = {id(answer): answer for answer in answers}
    changed = dict(zip(distinct, change([*distinct.values()]), strict=True))
    return [changed[id(answer)] for answer in answers]


def _split_at_hashes(answers: Sequence[Answer | None]) -> list[Answer | None]:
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
    written = (without_mark(cell_text(part))[0] for part in parts)
    return {spelling_key(label).removesuffix(".0") for label in written} - {""}


def topic_keys(cell: Any) -> set[str]:
    """The same without the labels' tones."""
    return {without_tone(key)[0] for key in label_keys(cell)}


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
    if kind.has_tones and isinstance(cell, str) and cell.casefold() in _NO_TOPIC:
        return []
    if not kind.is_single and isinstance(cell, str):
        inner = cell[1:-1] if cell[0] + cell[-1] == "[]" else cell
        cell = [part.strip().strip("'") for part in re.findall(f"(?i){whole}{_LABEL}", inner)]
    return [*map(cell_value, cell)] if isinstance(cell, list) else cell


def answer_cell(answer: Answer | None, kind: AnswerKind) -> Any:
    """Return an answer as a cell holds it. An empty list says that no label applies."""
    if answer is None or kind.is_single:
        return answer and kind.plain(answer)
    return Joined(answer.written()) or "[]"
