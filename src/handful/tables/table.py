"""A file's rows, whatever its format."""

import datetime
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any, NamedTuple

from handful.core.labels import is_missing


class Absent(Enum):
    """A key that one JSON row lacks and others have. It is not null, and is not written back."""

    ABSENT = "absent"


ABSENT = Absent.ABSENT


class Joined(list[Any]):
    """A list of ours: a list in JSON and Parquet, and "billing; refund" in a cell."""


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
    types: Sequence[Any] = ()  # each column's Arrow type, or None, if it was read from Parquet
    typed: bool = False  # whether the format tells 1 from "1" on purpose, as a spreadsheet does not

    @classmethod
    def of(cls, name: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> "Table":
        numbered = [Row(number, cells) for number, cells in enumerate(rows, start=1)]
        return cls(name, columns, numbered, len(numbered))


@dataclass(frozen=True)
class Hints:
    """What the user said of a file's layout."""

    sheet: str | None = None
    encoding: str | None = None
    header_row: int | None = None  # 0 where there is no header
    separator: str | None = None
    columns: Sequence[str] = ()  # names that the header is expected to hold


def cell_text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if cell is ABSENT or is_missing(cell):
        return ""
    if isinstance(cell, Joined):
        return "; ".join(map(cell_text, cell))
    if isinstance(cell, list | dict):
        return json.dumps(cell, ensure_ascii=False, default=cell_text)
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    return cell.isoformat(" ") if isinstance(cell, datetime.datetime) else str(cell)


def distinct_names(columns: Sequence[str]) -> list[str]:
    """For formats that cannot repeat a name: a second `note` column becomes `note.1`."""
    names: dict[str, None] = {}
    for column in columns:
        name, copies = column, 0
        while name in names or (copies and name in columns):
            copies += 1
            name = f"{column}.{copies}"
        names[name] = None
    return list(names)
