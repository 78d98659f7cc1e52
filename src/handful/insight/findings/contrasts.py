"""Which differences between groups are more than chance and the model's mistakes could make.

A contrast sets some of a column's groups against the others. Its statistic is the difference in a
label's mean chance, with a person's label in the place of a chance where there is one. The model
never sees the groups, so if they were dealt at random that has a known variance and skew, however
wrong the model is. Where the groups are worded differently the variance grows, until audited rows
show whether the model is misled. Rows of one cluster add less evidence than independent ones do.
A report's risk of any false finding is shared among its contrasts.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from handful.core.arrays import Floats, Indices, Mask
from handful.insight.counting.breakdown import Breakdown
from handful.insight.counting.cells import Cells
from handful.insight.counting.tally import Tally
from handful.insight.findings.groups import POOLED
from handful.tables.comparisons import FEWEST_ROWS
from handful.tables.periods import BLANK, Column

# How far wording may mislead the model, in log-odds: for each unit of distance in wording, and at
# most. There is a cap since a name in every text of one group makes a great distance and misleads
# little. Both were chosen on the development sheets, with groups that differ in wording and not in
# their labels, and on tweets that name their airline.
_MISLED_PER_DISTANCE, _MOST_MISLED = 2.5, 0.6
# A gap must exceed this many standard deviations of that error, however many contrasts there are.
_MISLED_DEVIATIONS = 3.0
_SPIKE_WEIGHT = 0.5  # the test of one period gets this part of the risk that a step's test gets

ContrastKind = Literal["difference", "trend"]


@dataclass(frozen=True)
class Contrast:
    """Two sets of a column's groups. In a trend, the groups `outside` are the earlier ones."""

    kind: ContrastKind
    inside: Mask  # [G]
    outside: Mask  # [G]
    is_step: bool = False  # whether it cuts ordered groups in two


@dataclass(frozen=True)
class ContrastTests:
    """The statistics of n contrasts for C targets, with their moments under the null hypothesis."""

    contrasts: list[Contrast]
    gaps: Floats  # [n, C]: the share inside less the share outside
    sampling_variances: Floats  # [n, C]
    wording_variances: Floats  # [n, C]: what is added by the model's being misled
    third_moments: Floats  # [n, C]
    risk_weights: Floats  # [n, C]: each test's weight when the risk is shared out
    balances: Floats  # [n]: the smaller side's share of the rows

    def strengths(self, risk: float, target_weights: Floats) -> Floats:
        """Return each z-score [n, C] as a multiple of its critical value, so beyond 1 is clear.

        The `risk` is shared by Bonferroni's rule, with `target_weights` [C] for the targets.
        """
        from scipy.special import ndtri

        risk_weights = self.risk_weights * target_weights
        critical = -ndtri(risk * risk_weights / max(risk_weights.sum(), 1e-300) / 2)
        misled = np.minimum(1, _MISLED_DEVIATIONS / critical) ** 2 * self.wording_variances
        deviations = np.sqrt(self.sampling_variances + misled).clip(1e-9)
        z_scores = _without_skew(self.gaps / deviations, self.third_moments / deviations**3)
        return np.asarray(z_scores / critical)


def score_contrasts(breakdown: Breakdown, column: Column) -> ContrastTests | None:
    """Test a column's contrasts for every target. Return None if no two sides are large enough."""
    split = breakdown.split
    sizes = np.bincount(column.codes[split.kept], minlength=len(column.groups))
    if not (contrasts := [*_contrasts(column, sizes)]):
        return None
    units = split.units if split.cluster not in (None, column.name) else None
    labels = _score(breakdown.tally, column, contrasts, split.kept, units)
    if not breakdown.scored.by_tone:
        return labels
    tones = _score(breakdown.tallies[-1], column, contrasts, split.kept, units)
    return replace(
        labels,
        gaps=np.hstack([labels.gaps, tones.gaps]),
        sampling_variances=np.hstack([labels.sampling_variances, tones.sampling_variances]),
        wording_variances=np.hstack([labels.wording_variances, tones.wording_variances]),
        third_moments=np.hstack([labels.third_moments, tones.third_moments]),
        risk_weights=np.hstack([labels.risk_weights, tones.risk_weights]),
    )


def _score(
    tally: Tally, column: Column, contrasts: list[Contrast], kept: Mask, units: Indices | None
) -> ContrastTests:
    evidence, count = tally.evidence, len(column.groups)
    inside = np.array([contrast.inside for contrast in contrasts])
    outside = np.array([contrast.outside for contrast in contrasts])
    compared = kept & np.isin(column.codes, np.flatnonzero((inside | outside).any(axis=0)))
    cells, chances = Cells(column.codes, count, tally.weights * compared), tally.chances.values
    # Rows that were labelled after the audit were often picked for being wrong.
    is_known = evidence.labelled & (evidence.audited | ~evidence.frame)
    values = np.where(is_known[:, None], evidence.truth, chances)
    factors = _factors(inside, outside, cells)
    share = np.average(values, axis=0, weights=cells.weights)
    variance, third = (np.average((values - share) ** n, 0, cells.weights**n) for n in (2, 3))
    # One heavily weighted row can hide the variance of the others.
    variance = np.maximum(variance, values[compared].var(axis=0))
    noise = factors**2 @ cells.moment(2)

    # Wording may mislead the model. The audited rows' residuals correct a part of that.
    doubts = chances * (1 - chances)
    doubt = np.average(doubts, axis=0, weights=cells.weights)
    estimated_doubt = np.average(doubts * ~is_known[:, None], axis=0, weights=cells.weights)
    distances = tally.wording.distances(
        factors @ cells.sums(evidence.vectors), factors @ cells.sums(chances), noise
    )
    misled = np.minimum(distances * _MISLED_PER_DISTANCE**2, _MOST_MISLED**2)
    answers = cells.with_weights(evidence.answer_weights(tally.weights) * compared)
    has_answers = (inside @ answers.sizes > 0) & (outside @ answers.sizes > 0)
    answer_factors = _factors(inside, outside, answers)
    answer_noise = answer_factors**2 @ answers.moment(2) / doubt
    gains = has_answers * misled / (misled + answer_noise + 1e-12)
    residuals = answer_factors @ answers.sums(evidence.truth - chances)

    gaps = factors @ cells.sums(values) + gains * residuals * estimated_doubt / doubt
    sampling_variances = noise * variance
    wording_variances = (1 - gains) * misled * estimated_doubt**2
    third_moments = factors**3 @ cells.moment(3) * third
    if units is not None:
        inflation = _design_effects(factors, cells, units, (values - share) * compared[:, None])
        sampling_variances = sampling_variances * inflation
        third_moments = third_moments * inflation**2
    balances = np.minimum(inside @ cells.sizes, outside @ cells.sizes) / cells.sizes.sum()
    risk_weights = np.sqrt(balances * share * (1 - share))
    if column.is_sequence:
        risk_weights *= np.where([[contrast.is_step] for contrast in contrasts], 1, _SPIKE_WEIGHT)
    return ContrastTests(
        contrasts,
        gaps,
        sampling_variances,
        wording_variances,
        third_moments,
        risk_weights,
        balances.ravel(),
    )


def _contrasts(column: Column, sizes: Indices) -> Iterator[Contrast]:
    """Set each named group against the rest and, in a sequence, later groups against earlier."""
    places = np.arange(len(sizes))
    is_compared = (sizes > 0) & np.array([group != BLANK for group in column.groups])
    singles, contrasts = places[is_compared], list[Contrast]()
    if column.is_sequence:
        for first in singles[1:]:
            later, earlier = is_compared & (places >= first), is_compared & (places < first)
            kind: ContrastKind = "trend" if column.in_time else "difference"
            contrasts.append(Contrast(kind, later, earlier, is_step=True))
        singles = singles[1:-1]  # The first and the last group are each one side of a step already.
    elif len(singles) == 2:
        singles = singles[:1]  # The second contrast would only mirror the first.
    for at in singles:
        if column.groups[at] != POOLED:
            contrasts.append(Contrast("difference", places == at, is_compared & (places != at)))
    for contrast in contrasts:
        if min(sizes[contrast.inside].sum(), sizes[contrast.outside].sum()) >= FEWEST_ROWS:
            yield contrast


def _design_effects(factors: Floats, cells: Cells, units: Indices, residuals: Floats) -> Floats:
    """Return how many times larger each gap's variance is [n, C], as a unit's rows are alike."""
    from scipy.sparse import csr_array

    is_counted = cells.weights > 0
    by_unit = Cells(units, int(units.max()) + 1, 1.0 * is_counted)
    squares, pairs = np.square(residuals).sum(axis=0), (by_unit.sizes * (by_unit.sizes - 1)).sum()
    products = np.square(by_unit.sums(residuals)).sum(axis=0) - squares
    correlations = (products / max(pairs, 1) / (squares / is_counted.sum()).clip(1e-12)).clip(0, 1)
    members = csr_array((cells.weights, (cells.codes, units)), (cells.count, by_unit.count))
    together = (factors @ (members @ members.T).toarray() * factors).sum(axis=1, keepdims=True)
    return np.asarray(1 + correlations * (together / (factors**2 @ cells.moment(2)) - 1).clip(0))


def _factors(inside: Mask, outside: Mask, cells: Cells) -> Floats:
    """Return the factors [n, G] that turn the cells' sums into differences of two means."""
    first, second = (side / (side @ cells.sizes).clip(1e-60) for side in (inside, outside))
    return np.asarray(first - second)


def _without_skew(scores: Floats, skews: Floats) -> Floats:
    """Apply Wilson and Hilferty's cube root, on the side whose tail is longer than a normal one."""
    skews = (skews * np.sign(scores)).clip(1e-6)
    sizes = 6 / skews * (np.cbrt(1 + skews * np.abs(scores) / 2) - 1)
    return np.asarray(np.sign(scores) * sizes)
