"""Counts of the rows that a split keeps, group by group.

Coarser groups are counted first, and finer ones are raked so that they add up to those.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from math import prod

import numpy as np

from handful.core.arrays import Indices
from handful.core.errors import HandfulError, listed, option, quoted
from handful.insight.counting.counts import Count, Counts
from handful.insight.counting.more_rows import rows_to_check
from handful.insight.counting.scored import Scored
from handful.insight.counting.tally import Figures, Margin, Tally
from handful.tables.periods import Column
from handful.tables.splits import Split

_MOST_GROUPS, _MOST_CELLS, _MOST_SET_ASIDE = 2000, 20_000, 50
_UNTICKED = "\0"  # names the group of rows that did not tick a value, which is never shown


def most_groups(label_count: int) -> int:
    return min(_MOST_GROUPS, _MOST_CELLS // max(label_count, 1))


def require_few_groups(split: Split, by: Sequence[Column], most: int) -> None:
    """Raise an error if splitting `by` these columns would make more than `most` groups."""
    single_valued = [column for column in by if not column.ticks]
    groups = len(np.unique(_joint_codes(single_valued)[split.kept])) if single_valued else 1
    groups *= prod(len(column.ticks) or 1 for column in by)
    if by and groups > most:
        fix = f"a longer {option('per')}" if by[0].in_time else "a column with fewer values"
        raise HandfulError(
            f"There are {groups:,} groups by {listed(quoted(column.name) for column in by)}, too "
            f"many: the limit here is {most:,}. Give {fix}, or keep fewer rows with "
            f"{option('where')}."
        )


class Breakdown:
    """Counts the scored rows that a split keeps, by any columns. The split covers the sheet."""

    def __init__(self, scored: Scored, split: Split) -> None:
        self.scored, self.split = scored, split.select(scored.rows)
        self._by_tone = scored.by_tone and Breakdown(scored.by_tone, split)
        self._blank = np.array([row for row in scored.blank if split.kept[row]], int)
        if not self.split.kept.any() and (split.filters or split.weight):
            raise HandfulError(
                f"The rows that are left are all empty or say nothing. Change {option('where')}."
            )
        self.tally = scored.tally
        if split.weight:
            self.tally = Tally(scored.evidence, self.split.weights, scored.under)
        self._margins: dict[bytes, Margin] = {}

    @property
    def tallies(self) -> list[Tally]:
        """The tally of the labels and their parents, and then that of any tones."""
        return [self.tally, self._by_tone.tally] if self._by_tone else [self.tally]

    def tally_of(self, target: int) -> tuple[Tally, int]:
        """Return the tally that has a target, and its column there."""
        count = len(self.scored.columns)
        return (self.tally, target) if target < count else (self.tallies[-1], target - count)

    def figures(self, columns: Sequence[Column]) -> Figures:
        """Count every target in each combination of the columns' groups."""
        _, margin = self._groups_and_cells(columns)
        figures = margin.figures
        return figures.with_tones(self._by_tone.figures(columns)) if self._by_tone else figures

    @cached_property
    def whole(self) -> Margin:
        """The figures of two cells: the rows that are kept, and the rest."""
        tally, filters, kept = self.tally, self.split.filters, self.split.kept
        codes = (~kept).astype(int)
        if not filters:
            return Margin(codes, tally.whole.figures.merge_cells(np.array([[True], [False]])))
        column, wanted, _ = filters[0]
        if len(filters) > 1 or len(wanted) > most_groups(len(self.scored.labels)):
            return Margin(codes, tally.figures(codes, 2, [tally.whole]))
        # A filter on one column must give the same figures as a breakdown by that column.
        present, places = np.unique(column.codes, return_inverse=True)
        figures = tally.figures(places, len(present), [tally.whole])
        return Margin(codes, figures.merge_cells(np.array([wanted[present], ~wanted[present]])))

    def _groups_and_cells(self, columns: Sequence[Column]) -> tuple[list[tuple[str, ...]], Margin]:
        """Return the groups that have rows, and a cell for each. Rows not kept get a last cell."""
        if not columns:
            return [()], self.whole
        kept = self.split.kept
        _, firsts, places = np.unique(
            _joint_codes(columns)[kept], return_index=True, return_inverse=True
        )
        codes = np.full(len(kept), len(firsts))
        codes[kept] = places
        if (key := codes.tobytes()) not in self._margins:
            margins = [self.whole]
            if len(columns) > 1:
                margins = [self._groups_and_cells([column])[1] for column in columns]
            figures = self.tally.figures(codes, int(codes.max(initial=0)) + 1, margins)
            self._margins[key] = Margin(codes, figures)
        return _values(columns, np.flatnonzero(kept)[firsts]), self._margins[key]

    def counts(self, by: Sequence[Column]) -> Counts:
        """Count by these columns, which cover the whole sheet, even the rows that say nothing."""
        if any(column.ticks for column in by):
            return self._counts_by_ticks(by)
        scored, split, evidence = self.scored, self.split, self.scored.evidence
        columns = [column.select(scored.rows) for column in by]
        groups, margin = self._groups_and_cells(columns)
        figures, label_count = self.figures(columns), len(scored.labels)
        sizes = np.bincount(margin.codes, minlength=1).tolist()
        lines = [
            self._cell_counts(figures, at, values) for at, values in enumerate(groups) if sizes[at]
        ]
        return Counts(
            rows=int(split.kept.sum()),
            audited=int(evidence.blind.sum()),
            accuracy=scored.accuracy,
            counts=tuple(each for line in lines for each in line[:label_count]),
            tones=tuple(each for line in lines for each in line if each.tone),
            rows_to_check=rows_to_check(scored) if (evidence.unaudited & split.kept).any() else 0,
            waiting=scored.waiting,
            groups={_name(values): n for values, n in zip(groups, sizes, strict=False) if values},
            blank=len(self._blank),
            parents=tuple(each for line in lines for each in line[label_count:] if not each.tone),
            unaudited=int((evidence.unaudited & split.kept).sum()),
            blanks=dict(Counter(map(_name, _values(by, self._blank)))) if columns else {},
            by=tuple(column.name for column in columns),
            where=tuple(map(str, split.filters)),
            weight=split.weight,
            teacher=scored.teacher,
            set_aside=dict(scored.set_aside.most_common(_MOST_SET_ASIDE)),
        )

    def _counts_by_ticks(self, by: Sequence[Column]) -> Counts:
        """Count each ticked value by itself, since a row counts under every one that it ticked."""
        at, column = next(pair for pair in enumerate(by) if pair[1].ticks)
        lines, parents, tones = list[Count](), list[Count](), list[Count]()
        groups, blanks = dict[str, int](), dict[str, int]()
        for value in column.ticks:
            ticked = column.with_value(value, column.name, (value, _UNTICKED))
            counts = self.counts([*by[:at], ticked, *by[at + 1 :]])
            lines += [each for each in counts.counts if each.values[at] == value]
            parents += [each for each in counts.parents if each.values[at] == value]
            tones += [each for each in counts.tones if each.values[at] == value]
            groups |= {name: n for name, n in counts.groups.items() if _UNTICKED not in name}
            blanks |= {name: n for name, n in counts.blanks.items() if _UNTICKED not in name}
        counts = replace(counts, counts=(*lines,), parents=(*parents,), tones=(*tones,))
        return replace(counts, groups=groups, blanks=blanks)

    def _cell_counts(self, figures: Figures, cell: int, values: tuple[str, ...]) -> list[Count]:
        """Return a cell's count of each target. `values` are the cell's groups."""
        base = float(figures.bases[cell, 0])
        sizes = np.array([figures.estimates[cell], *figures.ends[:, cell]]).T
        # Small survey weights need more decimals.
        digits = 2 + max(0, int(np.ceil(-np.log10(self.split.weights[self.split.kept].mean()))))
        is_audited, counts = self.scored.evidence.audited.any(), []

        def rounded(rows: float) -> float:
            return round(rows, digits) if self.split.weight else round(rows)

        for (label, tone), predicted, rows, shares, unaudited in zip(
            self.scored.targets,
            figures.predicted[cell].tolist(),
            sizes.round(digits).tolist(),
            (sizes / base).round(5).tolist(),
            figures.unaudited[cell].tolist(),
            strict=True,
        ):
            (estimate, low, high), (share, share_low, share_high) = rows, shares
            if unaudited or not is_audited:
                low = high = share_low = share_high = None
            counts.append(
                Count(
                    label=label,
                    predicted=rounded(predicted),
                    estimate=estimate,
                    low=low,
                    high=high,
                    group=_name(values) if values else None,
                    share=share,
                    share_low=share_low,
                    share_high=share_high,
                    base=rounded(base),
                    values=values,
                    tone=tone,
                )
            )
        return counts


def _joint_codes(columns: Sequence[Column]) -> Indices:
    sizes = [len(column.groups) for column in columns]
    return np.asarray(np.ravel_multi_index([column.codes for column in columns], sizes))


def _values(columns: Sequence[Column], rows: Indices) -> list[tuple[str, ...]]:
    return [tuple(column.groups[column.codes[row]] for column in columns) for row in rows]


def _name(values: Sequence[str]) -> str:
    return " / ".join(values)
