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
from handful.tables.periods import (
    BLANK,
    FOR_FINDINGS,
    Column,
    cell_texts,
)
from handful.tables.roles import FEW_VALUES
from handful.tables.splits import Columns

_WEIGHT = re.compile(r"(?:(?:survey|case|sample|sampling|final) )?(?:weight|wgt|wt)s?")
# A column is worth comparing if it has so few values, so short, and two with so many rows.
_SHORT, FEWEST_ROWS, _MOST_COMPARED = 80, 20, 5
_ALIKE = 0.95


def worth_comparing(
    columns: Columns,
    labels: Collection[Any],
    without: Collection[str],
    day_first: bool | None,
    counted: Mask,
    by_dates: bool = False,
) -> list[str]:
    """Choose by the rows that are `counted`. Dates and batches come first, and then the columns
    with the fewest values. For a trend `by_dates`, the batches are left out."""
    day_first = columns.day_first if day_first is None else day_first
    unused = (name for name, role in columns.chosen_roles.items() if role in ("id", "ignored"))
    without = [*without, *unused]
    found = sorted(
        _candidates(columns, {*map(spelling_key, labels)}, without, day_first, counted),
        key=lambda column: (
            not column.in_time,
            len(column.groups),
            columns.is_batch(column.name),
        ),
    )
    kept: list[Column] = []
    for column in (each for each in found if not (by_dates and columns.is_batch(each.name))):
        if not any(_are_alike(column, other) for other in kept):
            kept.append(column)
    if more := [column.name for column in kept[_MOST_COMPARED:]]:
        warn(f"Not compared: {listed(more)}. To compare one, name it with {option('by')}.")
    return [column.name for column in kept[:_MOST_COMPARED]]


def _candidates(
    columns: Columns,
    labels: set[str],
    without: Collection[str],
    day_first: bool | None,
    counted: Mask,
) -> Iterator[Column]:
    table, skipped = columns.table, {*map(name_key, [*columns.taken, *without])}
    ours = our_places(table)
    names = [name for at, name in enumerate(table.columns) if at not in ours and name.strip()]
    batch = f"handful_{BATCH}" if matches(table, BATCH) and ROW not in table.columns else BATCH
    for name in dict.fromkeys([batch] * bool(columns.batches or ROW in table.columns) + names):
        if name_key(name) in skipped or _WEIGHT.fullmatch(name_key(name)):
            continue
        texts = {*cell_texts(columns.cells(name, "by"))} - {""}
        if not texts or max(map(len, texts)) > _SHORT:
            continue
        try:
            with suppress_notices():
                (column,) = columns.group_columns([name], None, day_first, FOR_FINDINGS)
        except HandfulError as error:
            warn(f"{quoted(name)} is not compared. {error.message}")
            continue
        sizes = np.bincount(column.codes[counted], minlength=len(column.groups))
        sizes = sizes[(sizes > 0) & [group != BLANK for group in column.groups]]
        if column.in_time:
            is_worth = len(sizes) > 1 and sizes.sum() >= 2 * FEWEST_ROWS
        else:
            is_worth = len(sizes) <= FEW_VALUES and (sizes >= FEWEST_ROWS).sum() > 1
            # Neither another copy of the labels, nor people's names or addresses.
            odd = (spelling_key(t) in labels or holds_personal(t) for t in texts)
            is_worth = is_worth and not column.ticks and 2 * sum(odd) <= len(texts)
        if is_worth:
            yield column


def _are_alike(one: Column, other: Column) -> bool:
    """Whether they group nearly all rows in the same way."""
    pairs = np.zeros((len(one.groups), len(other.groups)))
    np.add.at(pairs, (one.codes, other.codes), 1)
    return bool(min(pairs.max(axis=0).sum(), pairs.max(axis=1).sum()) >= _ALIKE * pairs.sum())
