"""A table, read for its texts and labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from handful.data.columns import (
    descriptions_of,
    has_column,
    label_column,
    labels_of,
    text_columns,
    texts_of,
)
from handful.data.examples import TrainingData, gather
from handful.data.files import read_table
from handful.data.labels import Label
from handful.data.table import Table


@dataclass(frozen=True)
class Sheet:
    table: Table
    text_columns: tuple[str, ...]
    texts: list[str]
    labels: list[Label | None]


@dataclass(frozen=True)
class Reader:
    """What the user said of how to read their files."""

    text_columns: Sequence[str] = ()
    label_column: str | None = None

    def texts(self, path: Path, remembered: Sequence[str] = ()) -> Sheet:
        """Any labels in the file are not read. `remembered` are the examples' text columns."""
        table = read_table(path)
        columns = text_columns(table, self.text_columns, remembered)
        return Sheet(table, columns, texts_of(table, columns), [None] * len(table.rows))

    def labelled(self, path: Path, remembered: Sequence[str] = ()) -> Sheet:
        sheet = self.texts(path, remembered)
        labels = labels_of(sheet.table, label_column(sheet.table, self.label_column))
        return Sheet(sheet.table, sheet.text_columns, sheet.texts, labels)

    def training_data(
        self,
        examples: Sheet,
        texts: Sequence[str] = (),
        unlabelled: Path | None = None,
        descriptions: Path | None = None,
        background: Path | None = None,
    ) -> TrainingData:
        more = self.texts(unlabelled, examples.text_columns).texts if unlabelled else []
        described = descriptions and descriptions_of(read_table(descriptions), self.label_column)
        places = [row.number for row in examples.table.rows]
        known = self._background(background) if background else None
        pool = [*texts, *more]
        return gather(examples.texts, examples.labels, pool, described or {}, places, known)

    def _background(self, path: Path) -> tuple[list[str], list[Label | None]]:
        """It may be a sheet like the examples', or one with the usual names for its columns."""
        table = read_table(path)
        named = [name for name in self.text_columns if has_column(table, name)]
        label = self.label_column if has_column(table, self.label_column or "") else None
        texts = texts_of(table, text_columns(table, named))
        return texts, labels_of(table, label_column(table, label))
