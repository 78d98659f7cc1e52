"""A file's rows, whatever its format."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any, NamedTuple

from handful.data.labels import is_missing


class Absent(Enum):
    """A key that one JSON row lacks and others have. It is not null, and is not written back."""

    ABSENT = "absent"


ABSENT = Absent.ABSENT


class Row(NamedTuple):
    number: int  # as the user's editor or spreadsheet counts it
    cells: Sequence[Any]  # one for each column


@dataclass(frozen=True)
class Table:
    name: str  # for messages
    columns: Sequence[str]  # as written, so they may repeat
    rows: Sequence[Row]
    separator: str | None = None  # that of the CSV file it was read from


def cell_text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if cell is ABSENT or is_missing(cell):
        return ""
    return json.dumps(cell, ensure_ascii=False) if isinstance(cell, list | dict) else str(cell)
