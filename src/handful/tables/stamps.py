"""The stamp that Handful writes in each row.

It names the row and the export, and holds checksums of Handful's own cells, so that the file alone
shows what a person has typed in it. docs/model-format.md describes the parts.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import Any, Literal, NamedTuple
from zlib import crc32

from handful.core.answers import Answer
from handful.core.examples import Selection
from handful.core.limits import LABELS
from handful.tables.label_cells import loose_keys
from handful.tables.names import ROW
from handful.tables.table import Joined, Row, Table, cell_text

# An export's purpose says what its label cells held. They have the labels so far, or they are
# empty: for anyone to fill in, for a colleague's second opinion, or for settling disputes.
# opinion, or beside a dispute.
Purpose = Literal["l", "b", "c", "d"]
LABELLED: Purpose = "l"
BLANK: Purpose = "b"
FOR_COLLEAGUE: Purpose = "c"
TO_SETTLE: Purpose = "d"
NO_STEP = "0"  # the token of an export that no project file knows
# The letters that begin a stamp's parts.
SETUP, NEEDS, TEXT_COLUMN, TEXT, PREDICTION = "S", "N", "X", "T", "P"
SUGGESTED, OWN_SHEET, EXAMPLES, OPTION_VALUES = "W", "O", "E", "V"
_SELECTIONS: dict[Selection, str] = {
    "random": "R",
    "doubt": "D",
    "search": "F",
    "correction": "C",
    "checked": "K",
    "bulk": "B",
    "quota": "Q",
    "unknown": "U",
}
_STAMP = re.compile(r"r(\w+)-(\w+)([lbcd])((?:\.\w+)*)")


class Stamp(NamedTuple):
    """The parsed contents of one cell in the column `handful_row`."""

    key: str
    token: str  # identifies the project's last step at the time of the export
    purpose: str
    parts: str = ""  # each is a full stop, a letter and a value. Release 0.2.0 wrote none.

    def __str__(self) -> str:
        # The "r" stops a spreadsheet from ever reading a stamp as a number.
        return f"r{self.key}-{self.token}{self.purpose}{self.parts}"

    def values(self, letter: str) -> list[str]:
        return part_values(self.parts, letter)

    def has(self, letter: str, value: str = "") -> bool:
        return f".{letter}{value}" in self.parts

    @property
    def has_batch(self) -> bool:
        """Return whether a column `batch` in the same file is Handful's, and not the user's."""
        return not self.has(OWN_SHEET)

    def selection_of(self, answer: Answer) -> Selection | None:
        """Return how the row was chosen for labelling, or None if it had no such answer then."""
        check = _answer_check(answer)
        return next((how for how, letter in _SELECTIONS.items() if self.has(letter, check)), None)


def part_values(parts: str, letter: str) -> list[str]:
    """Return the value of each part that begins with this letter."""
    return re.findall(rf"\.{letter}(\w*)", parts)


def checksum(text: str) -> str:
    """Return five characters that change with the words, and not with the space between them."""
    return f"{crc32(' '.join(text.split()).encode(errors='replace')) & 0xFFFFF:05x}"


def answer_part(answer: Answer, selection: Selection) -> str:
    """Return the part of a stamp that records a row's answer, and how the row was chosen."""
    return f".{_SELECTIONS[selection]}{_answer_check(answer)}"


def prediction_check(cell: Any) -> str:
    return _labels_check(cell_text(Joined(cell) if isinstance(cell, list) else cell))


def stamps_in(table: Table, most: int | None = None) -> list[Stamp | None]:
    """Return each row's stamp, or None where it has none. Only the first `most` are read."""
    if ROW not in table.columns:
        return [None] * table.size
    place = table.columns.index(ROW)
    return [stamp_in(row.cells[place]) for row in islice(table.rows, most)]


def stamp_in(cell: Any) -> Stamp | None:
    match = _STAMP.fullmatch(cell_text(cell).strip())
    return Stamp(*match.groups()) if match else None


def with_stamps(table: Table, stamps: Iterable[Stamp], unchecked: Collection[int] = ()) -> Table:
    """Stamp each row, adding a checksum for each prediction. The rows can be read only once.

    The rows at the positions in `unchecked` get no such checksums.
    """
    place = table.columns.index(ROW) if ROW in table.columns else len(table.columns)
    predictions = [at for at, name in enumerate(table.columns) if name.endswith("prediction")]

    def rows() -> Iterator[Row]:
        for row, ((number, cells), stamp) in enumerate(zip(table.rows, stamps, strict=True)):
            written = str(stamp)
            if row not in unchecked:
                for at in predictions:
                    if cells[at] is not None:
                        written += f".{PREDICTION}{prediction_check(cells[at])}"
            yield Row(number, [*cells[:place], written, *cells[place + 1 :]])

    columns = [*table.columns[:place], ROW, *table.columns[place + 1 :]]
    return replace(table, columns=columns, rows=rows(), edited={*table.edited, place})


def _answer_check(answer: Answer) -> str:
    return _labels_check(";".join(map(str, answer.labels)))


@lru_cache(LABELS)
def _labels_check(cell: str) -> str:
    return checksum(";".join(sorted(loose_keys(cell))))
