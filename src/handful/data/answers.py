"""Adding our columns to a user's table, without touching any of theirs."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from handful.data.table import Row, Table, cell_text

_SOURCES = {"given", "model", "abstained", "blank"}
_PREFIX = "handful_"
_CORE = ("prediction", "confidence", "source")
_RUNNER_UP = re.compile(rf"(?:{_PREFIX})*((?:prediction|confidence)_\d+)")


def with_answers(table: Table, answers: Mapping[str, Sequence[Any]]) -> Table:
    """The table with a column for each answer. Ours from an earlier run are refreshed in place.

    Where the user has a column of the same name, ours is called `handful_prediction` and so on.
    """
    earlier = _earlier_columns(table)
    stale = {at for name, at in earlier.items() if name not in answers}
    names, places = list(table.columns), dict(earlier)
    for name in answers:
        if name not in places:
            places[name] = len(names)
            names.append(_free_name(name, names))
    kept = [at for at in range(len(names)) if at not in stale]
    rows = []
    for position, row in enumerate(table.rows):
        cells = [*row.cells, *[None] * (len(names) - len(row.cells))]
        for name, values in answers.items():
            cells[places[name]] = values[position]
        rows.append(Row(row.number, [cells[at] for at in kept]))
    return replace(table, columns=[names[at] for at in kept], rows=rows)


def _free_name(name: str, taken: Sequence[str]) -> str:
    while name in {column.strip().casefold() for column in taken}:
        name = _PREFIX + name
    return name


def _earlier_columns(table: Table) -> dict[str, int]:
    """Names alone prove nothing: all three must be there, with our words in `source`."""
    core = {name: _most_prefixed(name, table.columns) for name in _CORE}
    found = {name: at for name, at in core.items() if at is not None}
    if len(found) < len(_CORE):
        return {}
    sources = {cell_text(row.cells[found["source"]]) for row in table.rows} - {""}
    if not sources <= _SOURCES or (table.rows and not sources):
        return {}
    # Runners-up follow `source` directly. A column of that name elsewhere is the user's.
    for at in range(found["source"] + 1, len(table.columns)):
        if not (match := _RUNNER_UP.fullmatch(table.columns[at])):
            break
        found[match[1]] = at
    return found


def _most_prefixed(name: str, columns: Sequence[str]) -> int | None:
    matches = [at for at, c in enumerate(columns) if re.fullmatch(f"({_PREFIX})*{name}", c)]
    return max(matches, key=lambda at: len(columns[at]), default=None)
