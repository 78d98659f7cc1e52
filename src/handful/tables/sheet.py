"""A table, read for its texts and labels."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

from handful.core.entities import marked
from handful.core.errors import HandfulError, listed, option
from handful.core.examples import TrainingData, gather
from handful.core.labels import Answer, Label, as_answer, each_label, is_missing
from handful.core.limits import CELL_CHARACTERS
from handful.core.model import Model
from handful.core.notices import warn
from handful.core.spelling import spelling_key, tidied, trimmed, warn_of_slips
from handful.tables.columns import has_labels, label_column, matches, text_columns
from handful.tables.files import read_table
from handful.tables.formats.delimited import unguarded
from handful.tables.table import ABSENT, Hints, Row, Table, cell_text

_BETWEEN_LABELS = re.compile(r"[;|,\n]")


@dataclass(frozen=True)
class Sheet:
    table: Table
    text_columns: tuple[str, ...]
    labels: Sequence[Answer] = ()  # for each row, if they were read

    @cached_property
    def texts(self) -> list[str]:
        return [self.text_of(row) for row in self.table.rows]

    @property
    def labelled_texts(self) -> set[str]:
        return {text for text, y in zip(self.texts, self.labels, strict=True) if y is not None}

    @cached_property
    def _places(self) -> tuple[list[int], list[int]]:
        """Where the parts of the text are, and the head and the tail if the table has both."""
        found = (name for end in ("head", "tail") for name in matches(self.table, end)[:1])
        ends = [name for name in found if name not in self.text_columns]
        index = self.table.columns.index
        return [*map(index, self.text_columns)], [*map(index, ends)] if len(ends) == 2 else []

    def text_of(self, row: Row) -> str:
        places, ends = self._places
        parts = [unguarded(cell_text(row.cells[at])) for at in places]
        with _located(self.table, row):
            if any(len(part) > CELL_CHARACTERS for part in parts):
                raise HandfulError(f"the text has over {CELL_CHARACTERS:,} characters. Shorten it.")
            if ends:
                return marked("\n".join(parts), *(_value(row.cells[at]) for at in ends)).strip()
        return joined(parts)


def joined(parts: Iterable[str]) -> str:
    """One text from the cells of several columns."""
    return "\n".join(filter(None, map(str.strip, parts)))


class ExtraFiles(NamedTuple):
    """What a fit may be given beside its examples."""

    unlabelled: Path | None = None
    descriptions: Path | None = None
    background: Path | None = None


@dataclass(frozen=True)
class Reader:
    """What the user said of how to read their files."""

    text_columns: Sequence[str] = ()
    label_column: str | None = None
    hints: Hints = field(default_factory=Hints)
    ignored: Sequence[str] = ()  # values that mean "no label"
    multi_label: bool = False
    remembered: Sequence[str] = ()  # the columns that the examples' texts came from

    def for_model(self, model: Model) -> Self:
        columns, several = model.preparation.text_columns, model.examples.multi_label
        return replace(self, remembered=columns, multi_label=several)

    def texts(self, path: Path, remembered: Sequence[str] = ()) -> Sheet:
        """Any labels in the file are not read."""
        remembered = remembered or self.remembered
        table = self._table(path, remembered)
        return Sheet(table, text_columns(table, self.text_columns, remembered))

    def labelled(self, path: Path, remembered: Sequence[str] = (), optional: bool = False) -> Sheet:
        """With `optional`, a file that has no column of labels is read as all unlabelled."""
        sheet = self.texts(path, remembered)
        if optional and self.label_column is None and not has_labels(sheet.table):
            return replace(sheet, labels=[None] * sheet.table.size)
        column = label_column(sheet.table, self.label_column)
        if column in sheet.text_columns:
            raise HandfulError(f'"{column}" cannot be both the text and the label. Name another.')
        return replace(sheet, labels=self._labels(sheet.table, column))

    def training_data(
        self,
        examples: Sheet,
        extras: ExtraFiles,
        texts: Sequence[str] = (),
    ) -> TrainingData:
        unlabelled, descriptions, background = extras
        warn_of_slips(label for answer in examples.labels for label in each_label(answer))
        more = self.texts(unlabelled, examples.text_columns).texts if unlabelled else []
        return gather(
            examples.texts,
            examples.labels,
            [*texts, *more],
            self.descriptions(descriptions) if descriptions else None,
            [row.number for row in examples.table.rows],
            self.background(background) if background else None,
            self.multi_label,
        )

    def _table(self, path: Path, expected: Sequence[str] = ()) -> Table:
        names = [*self.text_columns, *expected, *filter(None, [self.label_column])]
        return read_table(path, replace(self.hints, columns=names))

    def _aside(self, path: Path) -> tuple[Table, list[Answer]]:
        """A file beside the user's sheet, which may be like it or have the usual names."""
        hints = Hints(encoding=self.hints.encoding)
        plain = replace(self, hints=hints, ignored=(), multi_label=False)
        table = plain._table(path)
        named = self.label_column if matches(table, self.label_column or "\0") else None
        return table, plain._labels(table, label_column(table, named))

    def background(self, path: Path) -> tuple[list[str], list[Answer]]:
        table, labels = self._aside(path)
        named = [name for name in self.text_columns if matches(table, name)]
        return Sheet(table, text_columns(table, named)).texts, labels

    def descriptions(self, path: Path) -> dict[Label, str]:
        table, labels = self._aside(path)
        wording = [column for name in ("description", "text") for column in matches(table, name)]
        if not wording:
            raise HandfulError(
                f'{table.name} needs the columns "label" and "description", but has '
                f"{listed(table.columns, 20)}. Give one row for each label that you describe."
            )
        described: dict[Label, str] = {}
        for answer, text in zip(labels, Sheet(table, (wording[0],)).texts, strict=True):
            for label in each_label(answer):
                described[label] = f"{described.get(label, '')} {text}".strip()
        return described

    def _labels(self, table: Table, column: str) -> list[Answer]:
        place, ignored = table.columns.index(column), set(map(spelling_key, self.ignored))
        answers: list[Answer] = []
        met: set[str] = set()
        for row in table.rows:
            if list(row.cells) == list(table.columns):
                warn(f"{table.name}, row {row.number} repeats the header, so it is not an example.")
                answers.append(None)
                continue
            with _located(table, row):
                answer = as_answer(self._parsed(_value(row.cells[place])), self.multi_label)
            kept = tuple(
                label for label in each_label(answer) if spelling_key(label) not in ignored
            )
            met.update(map(spelling_key, each_label(answer)))
            if answer == ():
                answers.append(answer)
            else:
                answers.append((kept if self.multi_label else kept[0]) if kept else None)
        if unmet := [value for value in self.ignored if spelling_key(value) not in met]:
            warn(
                f"No row of {table.name} has the label {listed(unmet)}. "
                f"Check {option('ignore_label')}."
            )
        return tidied(answers, table.typed)

    def _parsed(self, cell: Any) -> Any:
        """A cell's labels, which may be written as a list or with separators."""
        if self.multi_label and isinstance(cell, str) and cell:
            with suppress(ValueError, RecursionError):
                if cell.startswith("[") and isinstance(parsed := json.loads(cell), list):
                    return self._parsed(parsed)
            inner = cell[1:-1] if cell[0] + cell[-1] == "[]" else cell
            return self._parsed([part.strip().strip("'") for part in _BETWEEN_LABELS.split(inner)])
        return [*map(_value, cell)] if isinstance(cell, list) else cell


def _value(cell: Any) -> Any:
    if isinstance(cell, str):
        return trimmed(unguarded(cell))
    if cell is ABSENT or is_missing(cell):
        return None
    return cell if isinstance(cell, Label | list | dict) else cell_text(cell)


@contextmanager
def _located(table: Table, row: Row) -> Iterator[None]:
    try:
        yield
    except HandfulError as error:
        raise HandfulError(f"{table.name}, row {row.number}: {error.message}") from error
