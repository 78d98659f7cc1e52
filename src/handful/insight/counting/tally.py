"""Estimates and posterior draws of how many rows of each cell have each label.

A person's labels count as they are. The other rows count by their chances, which each cell's own
error then moves. Cells are raked to coarser ones that were counted before, so that all add up.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from handful.core.answers import TONES
from handful.core.arrays import Floats, Indices, Mask, logit, sigmoid
from handful.core.audit import FEWEST_AUDITED
from handful.insight.counting.cells import Cells
from handful.insight.counting.chances import Chances, fit_chances
from handful.insight.counting.evidence import Evidence
from handful.insight.counting.group_errors import group_errors
from handful.insight.counting.wording import Wording

TAILS = (2.5, 97.5)
# Rows whose log-odds lie between two of these are drawn together.
_EDGES = (-6.0, -4.5, -3.5, -2.5, -1.5, -0.5, 0.5, 1.5, 3.0)
_DRAWS, _FEWEST_DRAWS, _MOST_VARIATES = 2000, 200, 2_500_000
# A cell with fewer unlabelled rows would give away the prediction of one that the audit waits for.
_CROWD = 10
_RAW_POWER, _ENOUGH_MISTAKES, _FEW_WRONG = 8, 5, 0.04  # chosen on the development sheets
_RAKINGS, _NEWTON_STEPS, _TINY = 60, 8, 1e-12


@dataclass(frozen=True)
class Figures:
    """Of G cells and C labels, in rows or in the sum of their weights."""

    bases: Floats  # [G, 1]
    unaudited: Floats  # [G, C]: rows with neither a label nor a sample that speaks for them
    predicted: Floats  # [G, C]
    known: Floats  # [G, C]: what is not estimated
    estimated: Floats  # [G, C]
    draws: Floats  # [D, G, C], of `estimated`

    @property
    def estimates(self) -> Floats:
        return self.known + self.estimated

    @property
    def shares(self) -> Floats:
        return np.asarray(self.estimates / self.bases.clip(_TINY))

    @property
    def share_draws(self) -> Floats:
        return np.asarray((self.known + self.draws) / self.bases.clip(_TINY))

    @cached_property
    def ends(self) -> Floats:
        """[2, G, C]: the intervals."""
        lows, highs = np.percentile(self.draws, TAILS, axis=0, method="nearest")
        ends = [np.minimum(lows, self.estimated), np.maximum(highs, self.estimated)]
        return np.array([self.known + end for end in ends])

    def with_tones(self, pairs: "Figures") -> "Figures":
        """Add the columns of each label's tones, scaled so that they add up to the label's."""
        by_label = pairs.estimates.reshape(len(self.bases), -1, len(TONES))
        sums, totals = by_label.sum(axis=2), self.estimates[:, : by_label.shape[1]]
        factors = np.where(sums > 0, totals / sums.clip(_TINY), 1).repeat(len(TONES), axis=1)
        pairs = replace(pairs, estimated=pairs.estimates * factors - pairs.known)
        count = max(len(self.draws), len(pairs.draws))
        draws = [np.resize(each.draws, (count, *each.known.shape)) for each in (self, pairs)]
        names = "unaudited", "predicted", "known", "estimated"
        joined = (np.hstack([getattr(self, name), getattr(pairs, name)]) for name in names)
        unaudited, predicted, known, estimated = joined
        return Figures(self.bases, unaudited, predicted, known, estimated, np.dstack(draws))

    def merge_cells(self, members: Mask) -> "Figures":
        """Add them up into the cells that `members` [n, G] marks."""
        arrays = self.bases, self.unaudited, self.predicted, self.known, self.estimated, self.draws
        return Figures(*(members.astype(float) @ each for each in arrays))


class Margin(NamedTuple):
    """Coarser cells, which finer ones must add up to."""

    codes: Indices  # [T]
    figures: Figures


class Tally:
    """Counts any cells of one sheet's rows.

    `under` [N, P] marks the children of each parent. Parents are the last of the C columns.
    """

    def __init__(self, evidence: Evidence, weights: Floats, under: Mask) -> None:
        self.evidence, self.weights = evidence.with_parents(under), weights
        self._under = under.astype(float)

    @cached_property
    def chances(self) -> Chances:
        return fit_chances(self.evidence, self.weights, self._under)

    @cached_property
    def wording(self) -> Wording:
        return Wording.of(self.evidence.vectors, self.chances.values)

    @cached_property
    def whole(self) -> Margin:
        codes = np.zeros(len(self.weights), int)
        return Margin(codes, self.figures(codes, 1, ()))

    def figures(self, codes: Indices, count: int, margins: Sequence[Margin]) -> Figures:
        """Count `count` cells, raked to the `margins`. `codes` gives each row's cell."""
        e, cells = self.evidence, Cells(codes, count, self.weights)
        hidden = e.waiting & (np.bincount(codes, e.unknown, count)[codes] < _CROWD)
        carried = _fill_hidden(e.carried, hidden, e.unknown)
        is_open = (e.unknown & e.frame)[:, None]
        figures = Figures(
            cells.sizes,
            cells.sums(1.0 * e.unaudited[:, None]).repeat(e.truth.shape[1], axis=1),
            cells.sums((e.carried & ~hidden[:, None]).astype(float)),
            cells.sums(carried * ~is_open),
            np.zeros((count, e.truth.shape[1])),
            np.zeros((1, count, e.truth.shape[1])),
        )
        if not (room := cells.sums(1.0 * is_open)).any():
            return figures
        values = _fill_hidden(self.chances.values, hidden, e.unknown)
        expected, draws = self._simulate(cells, values)
        # The audit speaks for its whole frame. So rows that were labelled later are drawn with the
        # others, and what they turned out to be is taken away. How they were picked cannot matter.
        later = cells.sums(1.0 * (e.truth & (e.frame & e.labelled & ~e.audited)[:, None]))
        expected = (expected - later).clip(cells.sums(values * is_open) / 10, room)
        expected += self._raw_weight * (cells.sums(carried * is_open) - expected)
        estimated = self._rake(expected, room, codes, margins)
        return replace(figures, estimated=estimated, draws=(draws - later).clip(0, room))

    @cached_property
    def _raw_weight(self) -> float:
        """An audit can hardly better the raw counts of a model that is nearly always right, until
        it has met enough of its mistakes."""
        e, chances = self.evidence, self.chances.values
        right = np.where(e.chosen, chances, 1 - chances).min(axis=1)[e.unknown].mean()
        mistakes = (e.chosen != e.truth).any(axis=1)[e.audited].sum()
        weight = float(right**_RAW_POWER / (1 + (mistakes / _ENOUGH_MISTAKES) ** 2))
        is_nearly_right = mistakes < _ENOUGH_MISTAKES and mistakes <= _FEW_WRONG * e.audited.sum()
        return 1.0 if is_nearly_right and e.audited.sum() >= FEWEST_AUDITED else weight

    def _simulate(self, cells: Cells, values: Floats) -> tuple[Floats, Floats]:
        """The rows of the frame that the audit did not draw: expected [G, C], and drawn."""
        e, random = self.evidence, np.random.default_rng(0)
        rows, shape = e.frame & ~e.audited, (cells.count, values.shape[1], len(_EDGES) + 1)
        strata = np.digitize(values[rows], sigmoid(np.array(_EDGES)))
        places = (cells.codes[rows, None] * shape[1] + np.arange(shape[1])) * shape[2] + strata
        weights = np.broadcast_to(self.weights[rows, None], places.shape)

        def totals(factors: Any) -> Floats:
            sums = np.bincount(places.ravel(), (weights * factors).ravel(), np.prod(shape))
            return sums.astype(float).reshape(shape)

        sizes = totals(1)
        rates = (totals(values[rows]) + _TINY) / (sizes + 2 * _TINY)
        leverage, widths = totals(self.chances.leverage[rows]) / sizes.clip(_TINY), np.zeros(1)
        if len(np.unique(cells.codes[e.frame])) > 1:
            errors, variances = group_errors(e, values, self.wording, cells)
            rates, slopes = _shift_rates(rates, sizes, errors)
            widths = np.sqrt(np.log1p(variances / slopes**2))  # as for a log-normal share

        trials = np.round(sizes**2 / totals(weights).clip(_TINY)).astype(int)
        filled = cell, label, _ = np.nonzero(trials)
        count = int(np.clip(_MOST_VARIATES // max(len(cell), 1), _FEWEST_DRAWS, _DRAWS))
        shared, own = self.chances.draw(count, random), random.normal(size=(count, *shape[:2]))
        odds = logit(rates[filled]) + (own * widths)[:, cell, label]
        odds += shared[:, label, 0] + shared[:, label, 1] * leverage[filled]
        drawn = random.binomial(trials[filled], sigmoid(odds)) * (sizes[filled] / trials[filled])
        sums = Cells(cell * shape[1] + label, shape[0] * shape[1], np.ones(len(cell))).sums(drawn.T)
        return (sizes * rates).sum(axis=2), sums.T.reshape(count, *shape[:2])

    def _rake(
        self, estimated: Floats, room: Floats, codes: Indices, margins: Sequence[Margin]
    ) -> Floats:
        """Iterative proportional fitting, to the margins and to each cell's own rows."""
        coarser = []
        for margin in margins:
            own = np.zeros(len(room), int)
            own[codes] = margin.codes
            coarser.append(Cells(own, len(margin.figures.bases), np.ones(len(own))))
        for _ in range(_RAKINGS if margins else 0):
            estimated = self._within_bounds(estimated, room)
            for cells, margin in zip(coarser, margins, strict=True):
                factors = margin.figures.estimated / cells.sums(estimated).clip(_TINY)
                estimated = estimated * factors[cells.codes]
        return self._within_bounds(estimated, room)

    def _within_bounds(self, estimated: Floats, room: Floats) -> Floats:
        labels, parents = np.split(np.minimum(estimated, room), [len(self._under)], axis=1)
        if not self.evidence.kind.is_single:  # a row counts once for a parent
            largest = (labels[:, :, None] * self._under).max(axis=1)
            return np.hstack([labels, parents.clip(largest, labels @ self._under)])
        labels = labels * room / labels.sum(axis=1, keepdims=True).clip(_TINY)
        return np.hstack([labels, labels @ self._under])


def _fill_hidden(values: Any, hidden: Mask, among: Mask) -> Floats:
    """Set the `hidden` rows to the mean of those that they are `among`."""
    if not hidden.any():
        return np.asarray(values, float)
    return np.asarray(np.where(hidden[:, None], values[among].mean(axis=0), values))


def _shift_rates(rates: Floats, sizes: Floats, errors: Floats) -> tuple[Floats, Floats]:
    """Move each cell's rates [G, C, B] by the same log-odds, until their mean has moved by its
    error. With how fast that mean then changes with the log-odds."""
    parts = sizes / sizes.sum(axis=2, keepdims=True).clip(_TINY)
    mean = (parts * rates).sum(axis=2).clip(1e-7, 1 - 1e-7)
    left = np.where(errors < 0, mean, 1 - mean)  # which a move approaches, and never passes
    target = mean - np.sign(errors) * left * np.expm1(-np.abs(errors) / left)
    odds = logit(rates)
    for _ in range(_NEWTON_STEPS):
        slopes = (parts * rates * (1 - rates)).sum(axis=2) + 1e-9
        odds += ((target - (parts * rates).sum(axis=2)) / slopes).clip(-1, 1)[..., None]
        rates = sigmoid(odds)
    return rates, slopes
