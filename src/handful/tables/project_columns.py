"""The columns that a project's own sheets have, by which their rows find their way back."""

import re
from typing import Literal, NamedTuple

from handful.tables.answers import answer_places
from handful.tables.audit_columns import audit_places
from handful.tables.names import BATCH, DISPUTED, EARLIER, ROW, TEACHER
from handful.tables.table import Table, cell_text

# What the label cells held: the project's labels, or nothing: for anyone to type in, for a second
# opinion, or beside a dispute.
Kind = Literal["l", "b", "c", "d"]
LABELLED: Kind = "l"
BLANK: Kind = "b"
FOR_COLLEAGUE: Kind = "c"
TO_SETTLE: Kind = "d"


class Stamp(NamedTuple):
    key: str
    token: str  # of the project's last step
    kind: str

    def __str__(self) -> str:
        return f"r{self.key}-{self.token}{self.kind}"  # no spreadsheet takes it for a number


def stamps_in(table: Table) -> list[Stamp | None]:
    if ROW not in table.columns:
        return [None] * table.size
    place = table.columns.index(ROW)
    cells = (cell_text(row.cells[place]).strip() for row in table.rows)
    found = (re.fullmatch(r"r(\w+)-(\w+)([lbcd])", cell) for cell in cells)
    return [Stamp(*match.groups()) if match else None for match in found]


def project_places(table: Table) -> set[int]:
    names = [re.sub("^(handful_)+(?!row)", "", column) for column in table.columns]
    places = {at for at, name in enumerate(names) if name in (ROW, EARLIER, DISPUTED)}
    places |= {at for at, column in enumerate(table.columns) if column.startswith(TEACHER)}
    batches = [at for at, name in enumerate(names) if name == BATCH and ROW in names]
    return places | {*sorted(batches, key=lambda at: len(table.columns[at]))[-1:]}


def our_places(table: Table) -> set[int]:
    """The places of all columns that Handful wrote."""
    return answer_places(table) | audit_places(table) | project_places(table)
