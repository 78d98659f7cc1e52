"""The table that every format is read into, and the conversion of its cells to text."""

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
    """The value of a key that one JSON row lacks. Unlike null, it is not written back."""

    ABSENT = "absent"


ABSENT = Absent.ABSENT
ERROR_VALUES = frozenset(
    ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"]
)


class Joined(list[Any]):
    """A list that is written as a list in JSON and Parquet, and as "billing; refund" elsewhere."""


class ByLabel(dict[str, str]):
    """A mapping that is written as an object in JSON, and as `staff: "Lovely staff"` elsewhere."""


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
    """The columns and rows of a file, with what is needed to write the same file back."""

    name: str  # what messages call the file
    columns: Sequence[str]  # the headings as written, so they may repeat
    rows: Iterable[Row]
    size: int
    separator: str | None = None  # the separator, if it was read from a CSV file
    title: Sequence[Sequence[Any]] = ()  # the rows above the header
    subheadings: Sequence[Sequence[Any]] = ()  # the further heading rows below it
    header_row: int = 0  # the header's row number, or 0 if the file has no header row
    origin: Any = None  # what a writer of the same format needs to edit the original file
    edited: Collection[int] = ()  # the positions of the columns that differ from the origin's
    # Maps a column's position to the labels of its drop-down.
    choices: Mapping[int, Sequence[str]] = field(default_factory=dict)
    is_selection: bool = False  # whether its rows are only some of the origin's, in any order
    typed: bool = False  # whether the format tells 1 from "1" on purpose, as a spreadsheet does not
    decimal_comma: bool = False  # whether its numbers are written as 0,5
    setup: str = ""  # the options that a workbook is to store in its hidden sheet
    footer: Sequence[Sequence[Any]] = ()  # the rows below the data, empty ones included
    # Maps the number of each row that lies among the data, but is not data, to its cells. Any other
    # gap in the rows' numbers is an empty row.
    skipped: Mapping[int, Sequence[Any]] | None = None
    wrapper: tuple[str, str] = ("", "")  # the JSON before and after the list of rows
    omits_values: bool = False  # whether its JSON file has values that are in no row or wrapper
    # Maps a column's position to the value labels that a statistics file declares to be "missing".
    missing_codes: Mapping[int, Collection[str]] = field(default_factory=dict)
    # Maps a column's position to the names that were read in place of the numbers 0, 1, 2 and so
    # on.
    class_names: Mapping[int, Sequence[str]] = field(default_factory=dict)

    @classmethod
    def of(cls, name: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> "Table":
        numbered = [Row(number, cells) for number, cells in enumerate(rows, start=1)]
        return cls(name, columns, numbered, len(numbered))

    def lines(self) -> Iterator[Sequence[Any]]:
        """Yield the cells of every line from the title to the footer, as a sheet shows them."""
        padded = ([*row, *[""] * (len(self.columns) - len(row))] for row in self.subheadings)
        return chain(self.title, [self.columns], padded, self._body(), self.footer)

    def _body(self) -> Iterator[Sequence[Any]]:
        """Yield the rows of data, with any skipped and empty rows back in their places."""
        if self.is_selection or self.skipped is None:
            yield from (row.cells for row in self.rows)
            return
        previous = 0
        for number, cells in self.rows:
            gap_start = previous + 1 if previous else min(self.skipped, default=number)
            yield from (self.skipped.get(at, ()) for at in range(gap_start, number))
            previous = number
            yield cells

    def data_only(self) -> "Table":
        """Leave out what surrounds the data, such as a title or an API's wrapper."""
        return replace(self, title=(), footer=(), skipped=None, wrapper=("", ""))

    def with_column(self, place: int, name: str, cell_of: Callable[[Row], Any]) -> "Table":
        """Return the table with a column that replaces the one at `place`, or follows the last."""

        def rows() -> Iterator[Row]:
            for row in self.rows:
                yield Row(row.number, [*row.cells[:place], cell_of(row), *row.cells[place + 1 :]])

        columns = [*self.columns[:place], name, *self.columns[place + 1 :]]
        return replace(self, columns=columns, rows=Rereadable(rows), edited={*self.edited, place})


@dataclass(frozen=True)
class Hints:
    """The user's options for how a file is laid out."""

    sheet: str | None = None
    encoding: str | None = None
    header_row: int | None = None  # 0 where there is no header
    separator: str | None = None
    columns: Sequence[str] = ()  # names that the header is expected to hold
    is_codebook: bool = False  # whether the file describes labels, and holds no texts


def cell_text(cell: Any) -> str:
    """Return a cell as text, which is empty for a missing value."""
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


def is_nested_object(cell: Any) -> bool:
    """Return whether a cell is a JSON object, which is neither a text nor a label.

    The exception is an object with "choices", in which Label Studio keeps a row's labels.
    """
    return isinstance(cell, dict) and "choices" not in cell


def json_text(cell: Any) -> str:
    """Return a cell as valid JSON, which has no infinity or NaN. A decimal keeps every digit."""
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
    """Make repeated names distinct, for formats that need it: a second `note` becomes `note.1`."""
    names: dict[str, None] = {}
    taken, copies = set(columns), Counter[str]()
    for column in columns:
        name = column
        while name in names or (name != column and name in taken):
            copies[column] += 1
            name = f"{column}.{copies[column]}"
        names[name] = None
    return list(names)
