"""Groups that are fit to compare: numbers in bands, and thin groups pooled."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from handful.core.arrays import Mask
from handful.insight.findings.timeline import span
from handful.tables.comparisons import FEWEST_ROWS
from handful.tables.names import SCORE_WORDS, match_id_name, name_key
from handful.tables.periods import BLANK, Column
from handful.tables.roles import FEW_VALUES
from handful.tables.scales import read_scale
from handful.tables.scores import Score, numbers_of

POOLED = "(smaller groups)"
_MOST_STEPS, _BANDS = 7, 4
_NPS_BANDS = (6, 8)  # the highest score of a detractor, and of a passive
# Bare numbers may be those of branches or floors, unless their name says that they measure
# something.
_QUANTITY = re.compile(
    r"\b(age|alter|âge|edad|years?|months?|weeks?|days?|nights?|hours?|minutes?|tenure|price|amount"
    r"|spend|cost|income|count|size|number of|visits|orders|duration|length|wait\w*|delay)\b"
)


def in_bands(column: Column, kept: Mask, score: Score | None) -> Column:
    """Mark a scale or a quantity as ordered. If it has many steps, join them into a few bands."""
    is_score = score is not None and name_key(score.name) == name_key(column.name)
    if column.in_time or not (numbers := _numbers_of(column, is_score)):
        return column
    values = np.array([numbers.get(group, np.nan) for group in column.groups])[column.codes]
    values = score.values if score and is_score else values
    steps = np.unique(counted := values[kept & ~np.isnan(values)])
    tops = steps[:-1]
    if len(steps) > _MOST_STEPS:
        tops = np.unique(np.quantile(counted, np.arange(1, _BANDS) / _BANDS, method="lower"))
        tops = np.array(_NPS_BANDS) if score and is_score and score.is_nps else tops
    written = {number: text for text, number in numbers.items()}
    bands = np.searchsorted(tops, steps)
    names = {
        band: span(written[steps[bands == band][0]], written[steps[bands == band][-1]])
        for band in bands.tolist()
    }
    places = np.where(np.isnan(values), -1, np.searchsorted(tops, values)).tolist()
    cells = [names.get(place, BLANK) for place in places]
    order = [*names.values(), *{*cells} & {BLANK}]
    return replace(Column.of(column.name, cells, order, in_time=False), is_ordered=True)


def pool_thin_groups(column: Column, kept: Mask) -> Column:
    sizes = np.bincount(column.codes[kept], minlength=len(column.groups))
    thin = {g for g, n in zip(column.groups, sizes, strict=True) if 0 < n < FEWEST_ROWS} - {BLANK}
    if len(thin) < 2 or column.in_time or column.is_ordered:
        return column
    names = [POOLED if group in thin else group for group in column.groups]
    order = sorted(dict.fromkeys(names), key=POOLED.__eq__)
    return Column.of(column.name, [names[code] for code in column.codes.tolist()], order, False)


def _numbers_of(column: Column, is_score: bool) -> Mapping[str, float]:
    sizes = dict(zip(column.groups, np.bincount(column.codes).tolist(), strict=False))
    sizes.pop(BLANK, None)
    key, plain = name_key(column.name), numbers_of([*sizes])
    if (scale := read_scale(sizes) if len(sizes) <= FEW_VALUES else None) and (
        scale.is_explicit or is_score or SCORE_WORDS.search(key)
    ):
        return scale.numbers
    is_quantity = is_score or _QUANTITY.search(key) or len(plain) > FEW_VALUES
    is_numeric = sum(map(sizes.__getitem__, plain)) >= 0.9 * sum(sizes.values())
    return plain if is_quantity and is_numeric and not match_id_name(column.name) else {}
