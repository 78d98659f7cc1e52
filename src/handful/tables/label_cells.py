"""Parsing the cells of label columns into each row's answer, and writing answers as cells."""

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
    """Return a cell's trimmed value, or None if it is empty or holds a formula's error."""
    if isinstance(cell, str):
        return None if cell in ERROR_VALUES else trimmed(strip_formula_guard(cell)) or None
    if cell is ABSENT or is_missing(cell):
        return None
    return cell if isinstance(cell, Label | list | dict) else cell_text(cell)


def labels_with_separators(labels: Sequence[str]) -> str:
    """Return regex alternatives that match the labels which contain a separator, longest first.

    Each alternative ends in `|`, so that the pattern for any other label can follow.
    """
    names = sorted(
        {label for label in labels if _BETWEEN_LABELS.search(label)}, key=len, reverse=True
    )
    return "".join(f"\\s*{re.escape(name)}{SUFFIX}\\s*(?![^;|,\n])|" for name in names)


def labels_with_commas(cells: Iterable[Any], known: Collection[str]) -> list[str]:
    """Find the labels that contain a comma, in a column where semicolons separate the labels.

    Such a label occurs in several rows, and none of its parts occurs elsewhere or is `known`.
    """
    texts = Counter(cell for cell in cells if isinstance(cell, str) and cell[0] not in "[{")
    if not any(";" in text for text in texts):
        return []
    rows_by_label = Counter[str]()
    for text, count in texts.items():
        for written in text.split(";"):
            rows_by_label[without_tone(without_mark(written.strip())[0])[0]] += count
    parts = {label: [spelling_key(part) for part in label.split(",")] for label in rows_by_label}
    uses = Counter([*known, *(part for keys in parts.values() for part in keys)])
    candidates = (label for label, count in rows_by_label.items() if count > 1 and "," in label)
    return [label for label in candidates if all(uses[part] == 1 for part in parts[label])]


def parse_labels(cells: Sequence[Any], kind: AnswerKind, whole: str = "") -> Any:
    """Return what a row's label cells hold, as one value or as a list.

    A list may be written out as in JSON or Python, or with separators. `whole` is the result of
    `labels_with_separators`.
    """
    values = [_unpack_cell(cell, kind, whole) for cell in cells if cell is not None]
    if len(values) < 2:
        return values[0] if values else None
    return [label for value in values for label in (value if isinstance(value, list) else [value])]


def read_cells(
    table: Table, rows: Mapping[int, Sequence[Any]], kind: AnswerKind, whole: str
) -> Answers:
    """Return each row's answer, given its label cells by row number.

    Rows with equal cells share one answer, which is parsed only once.
    """
    keys = [*map(repr, rows.values())]  # unlike equality, `repr` tells 1 from 1.0 and from True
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
    if not kind.is_single:
        answers = _split_at_hashes(answers)
    by_key = dict(zip(first_rows, answers, strict=True))
    return [by_key[key] for key in keys]


def once_each(answers: Answers, change: Callable[[Answers], Answers]) -> Answers:
    """Apply `change` to the distinct answers only, and return the result for every row."""
    distinct = {id(answer): answer for answer in answers}
    changed = dict(zip(distinct, change([*distinct.values()]), strict=True))
    return [changed[id(answer)] for answer in answers]


def _split_at_hashes(answers: Sequence[Answer | None]) -> Answers:
    """Split labels that doccano has joined with `#`.

    A label such as C# stays whole: no part may be empty, and some part must also occur alone.
    """
    alone = {label for answer in answers for label in each_label(answer)}

    def split(label: Label) -> Sequence[Label]:
        parts = label.split("#") if isinstance(label, str) else [label]
        return parts if all(parts) and any(part in alone for part in parts) else [label]

    return [
        answer and Answer.of(part for label in answer.labels for part in split(label))
        for answer in answers
    ]


def label_keys(cell: Any) -> set[str]:
    """Return keys that are equal for cells with the same labels, however those are written."""
    parts = parse_labels([cell_value(cell)], AnswerKind.SEVERAL)
    parts = parts if isinstance(parts, list) else [parts]
    written = (without_mark(cell_text(part))[0] for part in parts)
    return {spelling_key(label).removesuffix(".0") for label in written} - {""}


def topic_keys(cell: Any) -> set[str]:
    """Return a cell's `label_keys` without their tones."""
    return {without_tone(key)[0] for key in label_keys(cell)}


def loose_keys(cell: Any) -> set[str]:
    """Return a cell's `label_keys` without leading zeros, which a spreadsheet drops from 007."""
    return {key.lstrip("0") for key in label_keys(cell)}


def _unpack_cell(cell: Any, kind: AnswerKind, whole: str) -> Any:
    """Return the label, or the list of labels, in one cell that is not empty."""
    if isinstance(cell, str) and cell[0] + cell[-1] in ("[]", "{}") and len(cell) < _LONGEST_LIST:
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            parsed = json.loads(cell) if '"' in cell[:3] else literal_eval(cell)
            cell = list(parsed) if isinstance(parsed, set) else parsed
    # As Label Studio writes them.
    if isinstance(cell, dict) and isinstance(cell.get("choices"), list):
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
