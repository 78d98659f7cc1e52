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

TAILS = (2.5, 97.5)  # the percentiles that bound a 95% interval
NORMAL_QUANTILE = 1.96  # the half-width of that interval, in standard errors
# Rows whose log-odds lie between two of these edges share one binomial draw.
_EDGES = (-6.0, -4.5, -3.5, -2.5, -1.5, -0.5, 0.5, 1.5, 3.0)
_DRAWS, _FEWEST_DRAWS, _MOST_VARIATES = 2000, 200, 2_500_000
# A cell with fewer unlabelled rows would give away the prediction of one that the audit waits for.
_FEWEST_TO_HIDE_AMONG = 10
# These set the weight of the raw counts, and were chosen on the development sheets.
_RAW_POWER, _ENOUGH_MISTAKES, _FEW_WRONG = 8, 5, 0.04
_RAKINGS, _NEWTON_STEPS, _TINY = 60, 8, 1e-12


@dataclass(frozen=True)
class Figures:
    """The counts of C targets in G cells, in rows or in the sum of their weights."""

    bases: Floats  # [G, 1]
    unaudited: Floats  # [G, C]: rows with neither a label nor a sample that speaks for them
    predicted: Floats  # [G, C]
    known: Floats  # [G, C]: the part of each count that is taken as it is
    estimated: Floats  # [G, C]: the part that is estimated from the audit
    draws: Floats  # [D, G, C]: posterior draws of that part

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
        """The lower and the upper ends of the intervals [2, G, C]."""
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
        return Figures(
            bases=self.bases,
            unaudited=np.hstack([self.unaudited, pairs.unaudited]),
            predicted=np.hstack([self.predicted, pairs.predicted]),
            known=np.hstack([self.known, pairs.known]),
            estimated=np.hstack([self.estimated, pairs.estimated]),
            draws=np.dstack(draws),
        )

    def merge_cells(self, members: Mask) -> "Figures":
        """Add up the cells into n larger ones, whose parts `members` [n, G] marks."""
        arrays = self.bases, self.unaudited, self.predicted, self.known, self.estimated, self.draws
        return Figures(*(members.astype(float) @ each for each in arrays))


class Margin(NamedTuple):
    """Coarser cells, which finer ones must add up to."""

    codes: Indices  # [T]
    figures: Figures


class Tally:
    """Counts the labels in any division of one sheet's rows into cells.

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
        evidence, cells = self.evidence, Cells(codes, count, self.weights)
        hidden = evidence.waiting & (
            np.bincount(codes, evidence.unknown, count)[codes] < _FEWEST_TO_HIDE_AMONG
        )
        carried = _fill_hidden(evidence.carried, hidden, evidence.unknown)
        is_estimated = (evidence.unknown & evidence.frame)[:, None]
        column_count = evidence.truth.shape[1]
        figures = Figures(
            bases=cells.sizes,
            unaudited=cells.sums(1.0 * evidence.unaudited[:, None]).repeat(column_count, axis=1),
            predicted=cells.sums((evidence.carried & ~hidden[:, None]).astype(float)),
            known=cells.sums(carried * ~is_estimated),
            estimated=np.zeros((count, column_count)),
            draws=np.zeros((1, count, column_count)),
        )
        capacity = cells.sums(1.0 * is_estimated)
        if not capacity.any():
            return figures
        values = _fill_hidden(self.chances.values, hidden, evidence.unknown)
        expected, draws = self._simulate(cells, values)
        # The audit speaks for its whole frame. So rows that were labelled later are drawn with the
        # others, and what they turned out to be is taken away. How they were picked cannot matter.
        is_later = evidence.frame & evidence.labelled & ~evidence.audited
        labelled_later = cells.sums(1.0 * (evidence.truth & is_later[:, None]))
        expected = (expected - labelled_later).clip(
            cells.sums(values * is_estimated) / 10, capacity
        )
        expected += self._raw_weight * (cells.sums(carried * is_estimated) - expected)
        estimated = self._rake(expected, capacity, codes, margins)
        return replace(
            figures, estimated=estimated, draws=(draws - labelled_later).clip(0, capacity)
        )

    @cached_property
    def _raw_weight(self) -> float:
        """The weight that the raw counts get beside the corrected ones.

        An audit can hardly better the raw counts of a model that is nearly always right, until it
        has met enough of its mistakes.
        """
        evidence, chances = self.evidence, self.chances.values
        right = np.where(evidence.chosen, chances, 1 - chances).min(axis=1)[evidence.unknown].mean()
        mistakes = (evidence.chosen != evidence.truth).any(axis=1)[evidence.audited].sum()
        audited = evidence.audited.sum()
        is_nearly_right = mistakes < _ENOUGH_MISTAKES and mistakes <= _FEW_WRONG * audited
        if is_nearly_right and audited >= FEWEST_AUDITED:
            return 1.0
        return float(right**_RAW_POWER / (1 + (mistakes / _ENOUGH_MISTAKES) ** 2))

    def _simulate(self, cells: Cells, values: Floats) -> tuple[Floats, Floats]:
        """Return the expected counts [G, C] among the frame's undrawn rows, and draws of them.

        Each cell's rows are binned by their chance of each label, and each bin is a binomial whose
        log-odds vary with the error of the correction and with the cell's own error.
        """
        evidence, random = self.evidence, np.random.default_rng(0)
        rows = evidence.frame & ~evidence.audited
        shape = cells.count, values.shape[1], len(_EDGES) + 1
        bins = np.digitize(values[rows], sigmoid(np.array(_EDGES)))
        places = (cells.codes[rows, None] * shape[1] + np.arange(shape[1])) * shape[2] + bins
        weights = np.broadcast_to(self.weights[rows, None], places.shape)

        def totals(factors: Any) -> Floats:
            sums = np.bincount(places.ravel(), (weights * factors).ravel(), np.prod(shape))
            return sums.astype(float).reshape(shape)

        sizes = totals(1)
        rates = (totals(values[rows]) + _TINY) / (sizes + 2 * _TINY)
        leverage, widths = totals(self.chances.leverage[rows]) / sizes.clip(_TINY), np.zeros(1)
        if len(np.unique(cells.codes[evidence.frame])) > 1:
            errors, variances = group_errors(evidence, values, self.wording, cells)
            rates, slopes = _shift_rates(rates, sizes, errors)
            widths = np.sqrt(np.log1p(variances / slopes**2))  # as for a log-normal share

        # With survey weights, a bin's trials are its effective sample size.
        trials = np.round(sizes**2 / totals(weights).clip(_TINY)).astype(int)
        filled = np.nonzero(trials)
        cell, label, _ = filled
        count = int(np.clip(_MOST_VARIATES // max(len(cell), 1), _FEWEST_DRAWS, _DRAWS))
        label_errors = self.chances.draw(count, random)
        cell_errors = random.normal(size=(count, *shape[:2]))
        logits = logit(rates[filled]) + (cell_errors * widths)[:, cell, label]
        logits += label_errors[:, label, 0] + label_errors[:, label, 1] * leverage[filled]
        drawn = random.binomial(trials[filled], sigmoid(logits)) * (sizes[filled] / trials[filled])
        sums = Cells(cell * shape[1] + label, shape[0] * shape[1], np.ones(len(cell))).sums(drawn.T)
        return (sizes * rates).sum(axis=2), sums.T.reshape(count, *shape[:2])

    def _rake(
        self, estimated: Floats, capacity: Floats, codes: Indices, margins: Sequence[Margin]
    ) -> Floats:
        """Scale the estimates to the margins and to each cell's rows, by proportional fitting."""
        coarser = []
        for margin in margins:
            coarse_codes = np.zeros(len(capacity), int)
            coarse_codes[codes] = margin.codes
            coarser.append(
                Cells(coarse_codes, len(margin.figures.bases), np.ones(len(coarse_codes)))
            )
        for _ in range(_RAKINGS if margins else 0):
            estimated = self._within_bounds(estimated, capacity)
            for cells, margin in zip(coarser, margins, strict=True):
                factors = margin.figures.estimated / cells.sums(estimated).clip(_TINY)
                estimated = estimated * factors[cells.codes]
        return self._within_bounds(estimated, capacity)

    def _within_bounds(self, estimated: Floats, capacity: Floats) -> Floats:
        """Keep the estimates within each cell's rows, and parents in step with their children."""
        labels, parents = np.split(np.minimum(estimated, capacity), [len(self._under)], axis=1)
        if not self.evidence.kind.is_single:  # A row with two children counts once for the parent.
            largest = (labels[:, :, None] * self._under).max(axis=1)
            return np.hstack([labels, parents.clip(largest, labels @ self._under)])
        labels = labels * capacity / labels.sum(axis=1, keepdims=True).clip(_TINY)
        return np.hstack([labels, labels @ self._under])


def _fill_hidden(values: Any, hidden: Mask, among: Mask) -> Floats:
    """Replace the values of the `hidden` rows by the mean of the rows that they are `among`."""
    if not hidden.any():
        return np.asarray(values, float)
    return np.asarray(np.where(hidden[:, None], values[among].mean(axis=0), values))


def _shift_rates(rates: Floats, sizes: Floats, errors: Floats) -> tuple[Floats, Floats]:
    """Shift each cell's rates [G, C, B] by one log-odds, so that their mean moves by its error.

    Return the new rates, and the derivative of their mean by the log-odds.
    """
    parts = sizes / sizes.sum(axis=2, keepdims=True).clip(_TINY)
    mean = (parts * rates).sum(axis=2).clip(1e-7, 1 - 1e-7)
    # The mean may approach 0 or 1, but must not pass it.
    headroom = np.where(errors < 0, mean, 1 - mean)
    target = mean - np.sign(errors) * headroom * np.expm1(-np.abs(errors) / headroom)
    logits = logit(rates)
    for _ in range(_NEWTON_STEPS):
        slopes = (parts * rates * (1 - rates)).sum(axis=2) + 1e-9
        logits += ((target - (parts * rates).sum(axis=2)) / slopes).clip(-1, 1)[..., None]
        rates = sigmoid(logits)
    return rates, slopes
