"""Finding the texts and the labels in a table."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from handful.data.entities import marked
from handful.data.formats.delimited import unguarded
from handful.data.labels import Label, as_label
from handful.data.table import ABSENT, Row, Table, cell_text
from handful.errors import HandfulError, listed

_TEXT_NAMES = ("text", "message", "body", "content", "sentence", "utterance", "comment", "review")
_LABEL_NAMES = ("label", "category", "intent", "class")

_log = logging.getLogger(__name__)


def text_columns(
    table: Table, named: Sequence[str] = (), remembered: Sequence[str] = ()
) -> tuple[str, ...]:
    """The columns that make up a text: those named, else a model's own, else found by name."""
    if named:
        return tuple(_header(table, name, "--text-column") for name in named)
    if remembered and all(_matches(table, name) for name in remembered):
        return tuple(_header(table, name, "--text-column") for name in remembered)
    if len(remembered) > 1:
        raise HandfulError(
            f"The examples' texts were joined from the columns {listed(remembered)}, but "
            f"{table.name} has {_found(table)}. Name its text with --text-column."
        )
    return (_inferred(table, _TEXT_NAMES, "--text-column"),)


def label_column(table: Table, named: str | None = None) -> str:
    if named is not None:
        return _header(table, named, "--label-column")
    return _inferred(table, _LABEL_NAMES, "--label-column")


def has_column(table: Table, name: str) -> bool:
    return bool(_matches(table, name))


def texts_of(table: Table, columns: Sequence[str]) -> list[str]:
    """Where the table has the columns `head` and `tail`, the texts are marked with them."""
    positions = [table.columns.index(column) for column in columns]
    parts = [[unguarded(cell_text(row.cells[at])) for at in positions] for row in table.rows]
    ends = [
        name for end in ("head", "tail") for name in _matches(table, end) if name not in columns
    ]
    if len(ends) != 2:
        return ["\n".join(filter(None, map(str.strip, row))) for row in parts]
    head, tail = map(table.columns.index, ends)
    texts = []
    for row, own in zip(table.rows, parts, strict=True):
        with _located(table, row):
            texts.append(marked("\n".join(own), _value(row, head), _value(row, tail)).strip())
    return texts


def labels_of(table: Table, column: str) -> list[Label | None]:
    position = table.columns.index(column)
    return [_label(table, row, position) for row in table.rows]


def descriptions_of(table: Table, named: str | None = None) -> dict[Label, str]:
    """From the columns `label` (or the examples' own label column) and `description`."""
    options = [name for name in (named, *_LABEL_NAMES) if name and _matches(table, name)]
    wording = [name for name in ("description", "text") if _matches(table, name)]
    if not options or not wording:
        raise HandfulError(
            f'{table.name} needs the columns "label" and "description", but has {_found(table)}. '
            "Give one row for each label that you describe."
        )
    labels = labels_of(table, _header(table, options[0], "--label-column"))
    texts = texts_of(table, _matches(table, wording[0])[:1])
    described: dict[Label, str] = {}
    for label, text in zip(labels, texts, strict=True):
        if label is not None:
            described[label] = f"{described.get(label, '')} {text}".strip()
    return described


def _label(table: Table, row: Row, position: int) -> Label | None:
    with _located(table, row):
        return as_label(_value(row, position))


def _value(row: Row, position: int) -> Any:
    cell = row.cells[position]
    if isinstance(cell, str):
        return unguarded(cell).strip()
    return None if cell is ABSENT else cell


@contextmanager
def _located(table: Table, row: Row) -> Iterator[None]:
    try:
        yield
    except HandfulError as error:
        raise HandfulError(f"{table.name}, row {row.number}: {error}") from error


def _matches(table: Table, name: str) -> list[str]:
    exact = [column for column in table.columns if column == name]
    key = name.strip().casefold()
    return exact or [column for column in table.columns if column.strip().casefold() == key]


def _header(table: Table, name: str, option: str) -> str:
    matches = _matches(table, name)
    if not table.columns:
        raise HandfulError(f"{table.name} is empty. It needs a header and at least one row.")
    if not matches:
        raise HandfulError(
            f'{table.name} has no column "{name}" (found: {listed(table.columns, 20)}). '
            f"Name it with {option}."
        )
    if len(matches) > 1:
        raise HandfulError(
            f'{table.name} has {len(matches)} columns called "{name}". Rename all but one of them.'
        )
    return matches[0]


def _inferred(table: Table, names: Sequence[str], option: str) -> str:
    usual, *others = names
    present = [name for name in others if _matches(table, name)]
    if _matches(table, usual) or len(present) != 1:
        return _header(table, usual, option)
    column = _header(table, present[0], option)
    _log.info('Using the column "%s" of %s as the %s.', column, table.name, usual)
    return column


def _found(table: Table) -> str:
    return listed(table.columns, 20) or "no columns"
