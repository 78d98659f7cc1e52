"""Columns in which a cell holds several ticked values, as in "Pool, Sauna"."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise

from handful.core.spelling import spelling_key

_MOST_VALUES = 60
_LONGEST = 150  # characters in one value
_SEPARATORS = ("\n", "|", ";", ",")
# The answers typed beside "Other" are all different, so rare values may fill this share of cells.
_WRITTEN_IN = 0.2


def read_ticks(rows_by_cell: Mapping[str, int]) -> dict[str, list[str]]:
    """Map each distinct cell to its values, if the cells are lists drawn from a few values.

    Otherwise, the result is empty.
    """
    lists = {cell: values for cell in rows_by_cell if (values := _json_list(cell)) is not None}
    if len(lists) < len(rows_by_cell):
        separator = next(
            (each for each in _SEPARATORS if any(each in cell for cell in rows_by_cell)), None
        )
        if separator is None:
            return {}
        lists = _split(rows_by_cell, separator)
        is_comma = separator == "," and any(", " in cell for cell in rows_by_cell)
        if not _are_combined(lists.values(), is_comma):
            return {}
    rows_by_value = defaultdict[str, int](int)
    for cell, values in lists.items():
        for value in values:
            rows_by_value[spelling_key(value)] += rows_by_cell[cell]
    repeated = [
        rows for value, rows in rows_by_value.items() if rows > 1 and len(value) <= _LONGEST
    ]
    is_few = sum(sorted(repeated)[-_MOST_VALUES:]) >= (1 - _WRITTEN_IN) * sum(
        rows_by_value.values()
    )
    return lists if is_few else {}


def _json_list(cell: str) -> list[str] | None:
    """Return the items of a cell that is a list in square brackets, or None for any other cell."""
    if not re.fullmatch(r"\[.*\]", cell):
        return None
    with suppress(ValueError, RecursionError):
        return [str(value) for value in json.loads(cell)]
    return [value.strip(" '\"") for value in cell[1:-1].split(",")]


def _split(cells: Collection[str], separator: str) -> dict[str, list[str]]:
    """Map each cell to the values between its separators.

    Two parts that only ever occur together are one value, as in "Sauna, steam room and spa".
    """
    parts = {cell: [*filter(None, map(str.strip, cell.split(separator)))] for cell in cells}
    after, before = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
    for values in parts.values():
        for first, second in pairwise(["", *values, ""]):
            after[first].add(second)
            before[second].add(first)

    def rejoined(values: Sequence[str]) -> list[str]:
        joined = [*values[:1]]
        for first, second in pairwise(values):
            if len(after[first]) == len(before[second]) == 1 and not second[0].isupper():
                joined[-1] += f"{separator} {second}"
            else:
                joined.append(second)
        return joined

    return {cell: rejoined(values) for cell, values in parts.items()}


def _are_combined(lists: Collection[Sequence[str]], is_comma: bool) -> bool:
    """Return whether the same values are combined in different ways, as ticked values are.

    After a comma and a space, some value must come first in one cell and later in another, which is
    not so of "Paris, France" or "Yes, definitely". With any other separator, it is enough that some
    value occurs both alone and with others.
    """
    firsts = {values[0] for values in lists if values}
    openings = {values[0] for values in lists if len(values) > 1}
    later = {value for values in lists for value in values[1:] if value != values[0]}
    alone = {values[0] for values in lists if len(values) == 1}
    if not is_comma:
        return bool((openings | later) & alone or openings & later)
    return bool(firsts & later) and bool(openings & (later | alone))
