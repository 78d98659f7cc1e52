"""Label columns whose codes are named in the file itself: SPSS, Stata and Parquet."""

from collections.abc import Collection, Sequence
from functools import partial
from typing import Any

from handful.core.errors import listed
from handful.core.notices import note
from handful.core.spelling import spelling_key
from handful.tables.table import Row, Table


def with_label_codes(table: Table, label_places: Sequence[int], known: Collection[str]) -> Table:
    """Return the table with its label cells recoded as labels.

    A code that means "missing", such as "Not coded", becomes an empty cell. Class names go back to
    their numbers if the `known` labels and codes, from a codebook or a model, include some of the
    numbers and none of the names.
    """
    for at in label_places:
        if missing := table.missing_codes.get(at):
            note(f"In {table.name}, {listed(sorted(missing))} means missing, and so is no label.")
            table = _recoded(table, at, dict.fromkeys(missing))
        elif numbers := {name: number for number, name in enumerate(table.class_names.get(at, ()))}:
            keys = {*map(spelling_key, known)}
            has_numbers = not keys.isdisjoint(map(str, numbers.values()))
            if has_numbers and keys.isdisjoint(map(spelling_key, numbers)):
                table = _recoded(table, at, numbers)
    return table


def _recoded(table: Table, place: int, replacements: dict[str, Any]) -> Table:
    return table.with_column(
        place, table.columns[place], partial(_recoded_cell, place, replacements)
    )


def _recoded_cell(place: int, replacements: dict[str, Any], row: Row) -> Any:
    cell = row.cells[place]
    return (
        [replacements.get(item, item) for item in cell]
        if isinstance(cell, list)
        else replacements.get(cell, cell)
    )
