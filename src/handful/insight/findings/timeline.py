"""Preparing a column's periods for comparison, and naming spans of them."""

import numpy as np

from handful.core.arrays import Mask
from handful.heads.selection import quota_probability
from handful.insight.counting.scored import Scored
from handful.tables.comparisons import FEWEST_ROWS
from handful.tables.periods import BLANK, Column

_THINNEST = 0.02  # A period with a smaller share of the rows may be joined to another.
_SPAN = " to "


def without_examples(periods: Column, scored: Scored) -> Column:
    """Blank any period that is really a batch of examples, with a quota for each label."""
    evidence, codes, names = scored.evidence, periods.codes[scored.rows], [*periods.groups]
    fully_labelled = np.setdiff1d(codes, codes[evidence.unknown | evidence.sample]).tolist()
    for at in fully_labelled if evidence.unknown.any() else ():
        counts = evidence.truth[codes == at].sum(axis=0)
        if counts.all() and quota_probability(counts) > 0.5:
            names[at] = BLANK
    values = [names[code] for code in periods.codes.tolist()]
    return Column.of(periods.name, values, dict.fromkeys(names), in_time=True)


def join_thin_periods(column: Column, kept: Mask) -> Column:
    """Join each period to those before it, from the latest back, until it has enough rows."""
    sizes = np.bincount(column.codes[kept], minlength=len(column.groups))
    dated = [at for at, group in enumerate(column.groups) if group != BLANK and sizes[at]]
    usual = np.median(np.repeat(sizes[dated], sizes[dated])) if dated else 0
    least = max(FEWEST_ROWS, min(_THINNEST * sizes.sum(), usual / 4))
    runs: list[list[int]] = []
    for at in reversed(dated):
        if runs and sizes[runs[-1]].sum() < least:
            runs[-1].append(at)
        else:
            runs.append([at])
    if len(runs) > 1 and sizes[runs[-1]].sum() < least:
        runs[-2:] = [runs[-2] + runs[-1]]
    names = {at: span(column.groups[run[-1]], column.groups[run[0]]) for run in runs for at in run}
    values = [names.get(code, BLANK) for code in column.codes.tolist()]
    order = [*dict.fromkeys(names[at] for at in dated)]
    if BLANK in values:
        order.append(BLANK)
    return Column.of(column.name, values, order, in_time=True)


def span(first: str, last: str) -> str:
    """Name the span from the start of one period to the end of another."""
    return first if first == last else f"{start_of(first)}{_SPAN}{end_of(last)}"


def start_of(period: str) -> str:
    return period.partition(_SPAN)[0]


def end_of(period: str) -> str:
    return period.rpartition(_SPAN)[2]
