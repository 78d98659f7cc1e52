"""Adding our columns to a user's table, without touching any of theirs."""

import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from handful.data.formats.delimited import unguarded
from handful.data.names import OWN_NAMES
from handful.data.table import Row, Table, cell_text
from handful.errors import listed

_SOURCES = {"given", "model", "abstained", "blank"}
_PREFIX = "handful_"

_log = logging.getLogger(__name__)


def with_answers(
    table: Table, names: Sequence[str], answered: Iterable[tuple[Row, Sequence[Any]]]
) -> Table:
    """The table with our columns, whose cells come with each row. Its rows can be read once.

    Ours from an earlier run are refreshed in place. Where the user has a column of the same name,
    ours is called `handful_prediction` and so on.
    """
    earlier = _earlier_columns(table)
    if earlier:
        ours = listed(table.columns[at] for at in earlier.values())
        _log.info("Refreshing the columns of an earlier run: %s.", ours)
    # The apostrophes in our own CSV are not the user's. The CSV writer adds them again.
    guarded = bool(earlier and table.separator)
    stale = {at for name, at in earlier.items() if name not in names}
    columns, places = list(table.columns), dict(earlier)
    for name in names:
        if name not in places:
            places[name] = len(columns)
            columns.append(_free_name(name, columns))
    kept = [at for at in range(len(columns)) if at not in stale]

    def rows() -> Iterator[Row]:
        for row, answers in answered:
            cells = [*(map(unguarded, row.cells) if guarded else row.cells)]
            cells += [None] * (len(columns) - len(cells))
            for name, answer in zip(names, answers, strict=True):
                cells[places[name]] = answer
            yield Row(row.number, [cells[at] for at in kept])

    theirs = {at: kind for at, kind in enumerate(table.types) if at not in earlier.values()}
    types = [theirs.get(at) for at in kept]
    return replace(table, columns=[columns[at] for at in kept], rows=rows(), types=types)


def _free_name(name: str, taken: Sequence[str]) -> str:
    while name in {column.strip().casefold() for column in taken}:
        name = _PREFIX + name
    return name


def _earlier_columns(table: Table) -> dict[str, int]:
    """Names alone prove nothing: all three must be there, with our words in `source`."""
    core = {name: _most_prefixed(name, table.columns) for name in OWN_NAMES}
    found = {name: at for name, at in core.items() if at is not None}
    if len(found) < len(OWN_NAMES):
        return {}
    sources = set()
    for row in table.rows:
        sources.add(cell_text(row.cells[found["source"]]))
        if not sources <= {"", *_SOURCES}:
            return {}
    if sources == {""}:
        return {}
    # Runners-up follow `source` directly, in order. Any other column of such a name is the user's.
    for rank, at in enumerate(range(found["source"] + 1, len(table.columns) - 1, 2), start=2):
        pair = {f"prediction_{rank}": at, f"confidence_{rank}": at + 1}
        if not all(_most_prefixed(name, [table.columns[at]]) == 0 for name, at in pair.items()):
            break
        found |= pair
    return found


def _most_prefixed(name: str, columns: Sequence[str]) -> int | None:
    matches = [at for at, c in enumerate(columns) if re.fullmatch(f"({_PREFIX})*{name}", c)]
    return max(matches, key=lambda at: len(columns[at]), default=None)
