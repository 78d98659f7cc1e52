"""A file's rows, whatever its format."""

import datetime
import json
import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from enum import Enum
from itertools import chain
from typing import Any, NamedTuple

from handful.core.labels import is_missing


class Absent(Enum):
    """A key that one JSON row lacks and others have. It is not null, and is not written back."""

    ABSENT = "absent"


ABSENT = Absent.ABSENT
ERROR_VALUES = frozenset(
    ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"]
)


class Joined(list[Any]):
    """A list of ours: a list in JSON and Parquet, and "billing; refund" in a cell."""


class ByLabel(dict[str, str]):
    """A mapping of ours: an object in JSON, and `staff: "Lovely staff"` in a cell."""


class Row(NamedTuple):
    number: int  # as the user's editor or spreadsheet counts it
    cells: Sequence[Any]  # one for each column


@dataclass(frozen=True)
class Rereadable:
    """Rows that are read from their file on each pass, and so are never all in memory."""

    read: Callable[[], Iterator[Row]]

    def __iter__(self) -> Iterator[Row]:
        return self.read()


@dataclass(frozen=True)
class Table:
    name: str  # for messages
    columns: Sequence[str]  # as written, so they may repeat
    rows: Iterable[Row]
    size: int
    separator: str | None = None  # that of the CSV file it was read from
    title: Sequence[Sequence[Any]] = ()  # the rows above the header
    subheadings: Sequence[Sequence[Any]] = ()  # the further heading rows below it
    header_row: int = 0  # where a sheet or a CSV file has one
    origin: Any = None  # what the writer of its own format needs to give the same file back
    edited: Collection[int] = ()  # the places of columns that are not as the origin has them
    choices: Mapping[int, Sequence[str]] = field(default_factory=dict)  # for a column's drop-down
    is_selection: bool = False  # whether its rows are only some of the origin's, in any order
    typed: bool = False  # whether the format tells 1 from "1" on purpose, as a spreadsheet does not
    decimal_comma: bool = False  # whether its numbers are written as 0,5
    setup: str = ""  # what a workbook is to remember of the options that it was made with
    footer: Sequence[Sequence[Any]] = ()  # the rows below the data, empty ones included
    # The rows among the data that are not data, by number. Any other gap is an empty row.
    skipped: Mapping[int, Sequence[Any]] | None = None
    wrapper: tuple[str, str] = ("", "")  # the JSON before and after the list of rows
    # By a column's place, the value labels that a statistics file declares to mean "missing".
    missing_codes: Mapping[int, Collection[str]] = field(default_factory=dict)
    # By a column's place, the names that were read in place of the numbers 0, 1, 2 and so on.
    class_names: Mapping[int, Sequence[str]] = field(default_factory=dict)

    @classmethod
    def of(cls, name: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> "Table":
        numbered = [Row(number, cells) for number, cells in enumerate(rows, start=1)]
        return cls(name, columns, numbered, len(numbered))

    def lines(self) -> Iterator[Sequence[Any]]:
        """Every row of cells, as a spreadsheet shows them."""
        padded = ([*row, *[""] * (len(self.columns) - len(row))] for row in self.subheadings)
        return chain(self.title, [self.columns], padded, self._body(), self.footer)

    def _body(self) -> Iterator[Sequence[Any]]:
        skipped, previous = None if self.is_selection else self.skipped, 0
        for number, cells in self.rows:
            if skipped is not None:
                gap = range(previous + 1 if previous else min(skipped, default=number), number)
                yield from (skipped.get(at, ()) for at in gap)
            previous = number
            yield cells

    def data_only(self) -> "Table":
        """Leave out what surrounds the data, such as a title or an API's wrapper."""
        return replace(self, title=(), footer=(), skipped=None, wrapper=("", ""))

    def with_column(self, place: int, name: str, cell_of: Callable[[Row], Any]) -> "Table":
        """In the place of an old column, or after the last."""

        def rows() -> Iterator[Row]:
            for row in self.rows:
                yield Row(row.number, [*row.cells[:place], cell_of(row), *row.cells[place + 1 :]])

        columns = [*self.columns[:place], name, *self.columns[place + 1 :]]
        return replace(self, columns=columns, rows=Rereadable(rows), edited={*self.edited, place})


@dataclass(frozen=True)
class Hints:
    """What the user said of a file's layout."""

    sheet: str | None = None
    encoding: str | None = None
    header_row: int | None = None  # 0 where there is no header
    separator: str | None = None
    columns: Sequence[str] = ()  # names that the header is expected to hold
    is_codebook: bool = False  # whether the file describes labels, and holds no texts


def cell_text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if cell is ABSENT or is_missing(cell):
        return ""
    if isinstance(cell, Joined):
        return "; ".join(map(cell_text, cell))
    if isinstance(cell, ByLabel):
        return "; ".join(f'{label}: "{text}"' for label, text in cell.items())
    if isinstance(cell, list | dict):
        return json_text(cell)
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    return cell.isoformat(" ") if isinstance(cell, datetime.datetime) else str(cell)


def json_text(cell: Any) -> str:
    """Valid JSON, which has no infinity and no NaN. A decimal keeps every digit."""
    if isinstance(cell, dict):
        pairs = (f"{_JSON.encode(str(key))}: {json_text(value)}" for key, value in cell.items())
        return "{" + ", ".join(pairs) + "}"
    if isinstance(cell, list | tuple):
        return "[" + ", ".join(map(json_text, cell)) + "]"
    if isinstance(cell, float) and not math.isfinite(cell):
        return "null" if math.isnan(cell) else f'"{cell}"'
    return str(cell) if isinstance(cell, Decimal) else _JSON.encode(cell)


_JSON = json.JSONEncoder(ensure_ascii=False, default=cell_text)


def distinct_names(columns: Sequence[str]) -> list[str]:
    """For formats that cannot repeat a name: a second `note` column becomes `note.1`."""
    names: dict[str, None] = {}
    taken, copies = set(columns), Counter[str]()
    for column in columns:
        name = column
        while name in names or (name != column and name in taken):
            copies[column] += 1
            name = f"{column}.{copies[column]}"
        names[name] = None
    return list(names)
