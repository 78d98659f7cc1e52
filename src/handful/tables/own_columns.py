"""Finding the columns of a sheet that Handful wrote."""

import re

from handful.tables.answers import answer_places
from handful.tables.audit_columns import audit_places
from handful.tables.names import BATCH, DISPUTED, EARLIER, REPLACED, ROW, TEACHER
from handful.tables.stamps import stamps_in
from handful.tables.table import Table


def project_places(table: Table) -> set[int]:
    """Return the positions of the stamps, and of the other columns that a project adds."""
    names = [re.sub("^(handful_)+(?!row)", "", column) for column in table.columns]
    places = {at for at, name in enumerate(names) if name in (ROW, EARLIER, DISPUTED, REPLACED)}
    places |= {at for at, column in enumerate(table.columns) if column.startswith(TEACHER)}
    batches = [at for at, name in enumerate(names) if name == BATCH]
    if (
        batches
        and ROW in names
        and any(stamp and stamp.has_batch for stamp in stamps_in(table, 50))
    ):
        places.add(max(batches, key=lambda at: len(table.columns[at])))
    return places


def our_places(table: Table) -> set[int]:
    """Return the positions of all the columns that Handful wrote."""
    return answer_places(table) | audit_places(table) | project_places(table)
