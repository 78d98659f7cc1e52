"""Choosing the columns that a report compares, where the user names none."""

import re
from collections.abc import Collection, Iterator
from typing import Any

import numpy as np

from handful.core.arrays import Mask
from handful.core.errors import HandfulError, listed, option, quoted
from handful.core.notices import suppress_notices, warn
from handful.core.personal import holds_personal
from handful.core.spelling import spelling_key
from handful.tables.columns import matches
from handful.tables.names import BATCH, ROW, name_key
from handful.tables.own_columns import our_places
from handful.tables.periods import BLANK, FOR_FINDINGS, Column, cell_texts
from handful.tables.roles import FEW_VALUES
from handful.tables.splits import Columns

_WEIGHT = re.compile(r"(?:(?:survey|case|sample|sampling|final) )?(?:weight|wgt|wt)s?")
FEWEST_ROWS = 20  # a column is worth comparing only if two of its groups have this many rows
_LONGEST_VALUE = 80  # in characters
_MOST_COMPARED = 5
_ALIKE = 0.95  # two columns are redundant if each predicts the other in this share of the rows


def worth_comparing(
    columns: Columns,
    labels: Collection[Any],
    without: Collection[str],
    day_first: bool | None,
    counted: Mask,
    by_dates: bool = False,
) -> list[str]:
    """Return the names of the columns to compare, judged by the rows that are `counted`.

    Dates and batches come first, and then the columns with the fewest groups. For a trend
    `by_dates`, the batches are left out.
    """
    day_first = columns.day_first if day_first is None else day_first
    unused = (name for name, role in columns.chosen_roles.items() if role in ("id", "ignored"))
    without = [*without, *unused]
    candidates = sorted(
        _candidates(columns, {*map(spelling_key, labels)}, without, day_first, counted),
        key=lambda column: (
            not column.in_time,
            len(column.groups),
            columns.is_batch(column.name),
        ),
    )
    kept: list[Column] = []
    for column in candidates:
        if by_dates and columns.is_batch(column.name):
            continue
        if not any(_are_alike(column, other) for other in kept):
            kept.append(column)
    if left_out := [column.name for column in kept[_MOST_COMPARED:]]:
        warn(f"Not compared: {listed(left_out)}. To compare one, name it with {option('by')}.")
    return [column.name for column in kept[:_MOST_COMPARED]]


def _candidates(
    columns: Columns,
    labels: set[str],
    without: Collection[str],
    day_first: bool | None,
    counted: Mask,
) -> Iterator[Column]:
    """Yield each of the user's columns that is worth comparing, with its rows in groups."""
    table, skipped = columns.table, {*map(name_key, [*columns.taken, *without])}
    ours = our_places(table)
    names = [name for at, name in enumerate(table.columns) if at not in ours and name.strip()]
    if columns.batches or ROW in table.columns:
        has_users_batch = matches(table, BATCH) and ROW not in table.columns
        names.insert(0, f"handful_{BATCH}" if has_users_batch else BATCH)
    for name in dict.fromkeys(names):
        if name_key(name) in skipped or _WEIGHT.fullmatch(name_key(name)):
            continue
        texts = {*cell_texts(columns.cells(name, "by"))} - {""}
        if not texts or max(map(len, texts)) > _LONGEST_VALUE:
            continue
        try:
            with suppress_notices():
                (column,) = columns.group_columns([name], None, day_first, FOR_FINDINGS)
        except HandfulError as error:
            warn(f"{quoted(name)} is not compared. {error.message}")
            continue
        if _is_comparable(column, texts, labels, counted):
            yield column


def _is_comparable(column: Column, texts: Collection[str], labels: set[str], counted: Mask) -> bool:
    """Return whether a column, whose distinct values are `texts`, has groups worth comparing."""
    sizes = np.bincount(column.codes[counted], minlength=len(column.groups))
    sizes = sizes[(sizes > 0) & [group != BLANK for group in column.groups]]
    if column.in_time:
        return bool(len(sizes) > 1 and sizes.sum() >= 2 * FEWEST_ROWS)
    if column.ticks or len(sizes) > FEW_VALUES or (sizes >= FEWEST_ROWS).sum() < 2:
        return False
    # A copy of the labels would show nothing new, and personal details must stay out of a report.
    unsuitable = sum(spelling_key(text) in labels or holds_personal(text) for text in texts)
    return 2 * unsuitable <= len(texts)


def _are_alike(one: Column, other: Column) -> bool:
    """Return whether two columns group nearly all rows in the same way."""
    pairs = np.zeros((len(one.groups), len(other.groups)))
    np.add.at(pairs, (one.codes, other.codes), 1)
    return bool(min(pairs.max(axis=0).sum(), pairs.max(axis=1).sum()) >= _ALIKE * pairs.sum())
