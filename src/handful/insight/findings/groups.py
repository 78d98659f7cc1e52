"""Groups that are fit to compare: numbers in bands, and thin groups pooled."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from handful.core.arrays import Mask
from handful.insight.findings.score import HIGHEST_DETRACTOR, LOWEST_PROMOTER
from handful.insight.findings.timeline import span
from handful.tables.comparisons import FEWEST_ROWS
from handful.tables.names import SCORE_WORDS, match_id_name, name_key
from handful.tables.periods import BLANK, Column
from handful.tables.roles import FEW_VALUES
from handful.tables.scales import read_scale
from handful.tables.scores import Score, numbers_of

POOLED = "(smaller groups)"
_MOST_STEPS, _BANDS = 7, 4
# Bare numbers may name branches or floors. They are ordered only if the column's name says that
# they measure something.
_QUANTITY = re.compile(
    r"\b(age|alter|âge|edad|years?|months?|weeks?|days?|nights?|hours?|minutes?|tenure|price|amount"
    r"|spend|cost|income|count|size|number of|visits|orders|duration|length|wait\w*|delay)\b"
)


def in_bands(column: Column, kept: Mask, score: Score | None) -> Column:
    """Mark a scale or a quantity as ordered. If it has many steps, join them into a few bands."""
    is_score = score is not None and name_key(score.name) == name_key(column.name)
    numbers = {} if column.in_time else _numbers_of(column, is_score)
    if not numbers:
        return column
    if score and is_score:
        values = score.values
    else:
        values = np.array([numbers.get(group, np.nan) for group in column.groups])[column.codes]
    counted = values[kept & ~np.isnan(values)]
    steps = np.unique(counted)
    if len(steps) <= _MOST_STEPS:
        tops = steps[:-1]
    elif score and is_score and score.is_nps:
        tops = np.array([HIGHEST_DETRACTOR, LOWEST_PROMOTER - 1])
    else:
        tops = np.unique(np.quantile(counted, np.arange(1, _BANDS) / _BANDS, method="lower"))
    written = {number: text for text, number in numbers.items()}
    bands, names = np.searchsorted(tops, steps), {}
    for band in np.unique(bands).tolist():
        # A score may be written in a way that is no plain number, such as "100%".
        first, last = (written.get(end, f"{end:g}") for end in steps[bands == band][[0, -1]])
        names[band] = span(first, last)
    places = np.where(np.isnan(values), -1, np.searchsorted(tops, values)).tolist()
    cells = [names.get(place, BLANK) for place in places]
    order = [*names.values(), BLANK] if BLANK in cells else [*names.values()]
    return replace(Column.of(column.name, cells, order, in_time=False), is_ordered=True)


def pool_thin_groups(column: Column, kept: Mask) -> Column:
    """Join the groups that have too few rows into one, unless the groups have an order."""
    sizes = np.bincount(column.codes[kept], minlength=len(column.groups))
    thin = {g for g, n in zip(column.groups, sizes, strict=True) if 0 < n < FEWEST_ROWS} - {BLANK}
    if len(thin) < 2 or column.in_time or column.is_ordered:
        return column
    names = [POOLED if group in thin else group for group in column.groups]
    order = sorted(dict.fromkeys(names), key=lambda name: name == POOLED)
    cells = [names[code] for code in column.codes.tolist()]
    return Column.of(column.name, cells, order, in_time=False)


def _numbers_of(column: Column, is_score: bool) -> Mapping[str, float]:
    """Map each group to its number, if the column is a scale or a quantity. Else map none."""
    sizes = dict(zip(column.groups, np.bincount(column.codes).tolist(), strict=False))
    sizes.pop(BLANK, None)
    key, plain = name_key(column.name), numbers_of([*sizes])
    scale = read_scale(sizes) if len(sizes) <= FEW_VALUES else None
    if scale and (scale.is_explicit or is_score or SCORE_WORDS.search(key)):
        return scale.numbers
    is_quantity = is_score or _QUANTITY.search(key) or len(plain) > FEW_VALUES
    is_numeric = sum(sizes[group] for group in plain) >= 0.9 * sum(sizes.values())
    return plain if is_quantity and is_numeric and not match_id_name(column.name) else {}
