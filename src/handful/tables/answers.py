"""Adding our columns to a user's table, without touching any of theirs."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from handful.core.errors import listed
from handful.core.notices import note
from handful.tables.columns import has_labels, label_column
from handful.tables.formats.delimited import unguarded
from handful.tables.names import EXPLANATION_NAMES, OWN_NAMES
from handful.tables.table import Row, Table, cell_text

_SOURCES = {"given", "model", "abstained", "blank"}
_PREFIX = "handful_"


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
        note(
            f"Refreshing the columns of an earlier run: {ours}. Corrections go in the label column."
        )
    # The apostrophes in our own CSV are not the user's. The CSV writer adds them again.
    guarded = bool(earlier and table.separator)
    # If the columns after the first three change, they are laid out afresh, to stay in order.
    places = earlier if [*earlier] == [*names] else {n: earlier[n] for n in OWN_NAMES if earlier}
    stale = {*earlier.values()} - {*places.values()}
    columns, places = list(table.columns), dict(places)
    for name in names:
        if name not in places:
            places[name] = len(columns)
            columns.append(free_name(name, [c for at, c in enumerate(columns) if at not in stale]))
    extra = [places[name] for name in names[len(OWN_NAMES) :]]
    kept = [at for at in range(len(columns)) if at not in stale and at not in extra]
    after = kept.index(places["source"]) + 1
    kept[after:after] = extra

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


def to_fill_in(table: Table, places: Sequence[int], named: str | None) -> Table:
    """These rows of the table, with an empty column for their labels."""
    wanted = set(places)
    found = {at: row for at, row in enumerate(table.rows) if at in wanted}
    columns = list(table.columns)
    if named is None and not has_labels(table):
        columns.append("label")
        label = len(columns) - 1
    else:
        label = columns.index(label_column(table, named))
    rows = [
        Row(found[at].number, [*found[at].cells[:label], None, *found[at].cells[label + 1 :]])
        for at in places
    ]
    types = [None if at == label else kind for at, kind in enumerate([*table.types, None])]
    types = types[: len(columns)] if table.types else []
    return replace(table, columns=columns, rows=rows, size=len(rows), types=types)


def free_name(name: str, taken: Sequence[str]) -> str:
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
    # The explanation follows them, whole.
    after = max(at for name, at in found.items() if name not in OWN_NAMES[:2]) + 1
    why = dict(zip(EXPLANATION_NAMES, range(after, len(table.columns)), strict=False))
    if len(why) == len(EXPLANATION_NAMES) and all(
        _most_prefixed(name, [table.columns[at]]) == 0 for name, at in why.items()
    ):
        found |= why
    return found


def _most_prefixed(name: str, columns: Sequence[str]) -> int | None:
    matches = [at for at, c in enumerate(columns) if re.fullmatch(f"({_PREFIX})*{name}", c)]
    return max(matches, key=lambda at: len(columns[at]), default=None)
