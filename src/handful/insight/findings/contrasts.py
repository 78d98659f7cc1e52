"""Which differences between groups are more than chance and the model's mistakes could make.

A contrast sets some of a column's groups against the others. Its statistic is the difference in a
label's mean chance, with a person's label in the place of a chance where there is one. The model
never sees the groups, so if they were dealt at random that has a known variance and skew, however
wrong the model is. Where the groups are worded differently the variance grows, until audited rows
show whether the model is misled. Rows that belong together add less than
independent ones do. A report's risk of any false finding is shared among its contrasts.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from handful.core.arrays import Floats, Indices, Mask
from handful.insight.counting.breakdown import Breakdown
from handful.insight.counting.cells import Cells
from handful.insight.counting.tally import Tally
from handful.insight.findings.groups import POOLED
from handful.tables.comparisons import FEWEST_ROWS
from handful.tables.periods import BLANK, Column

# In log-odds: for each unit of distance in wording, and at most, since a name that every text of
# one group holds makes a great distance and misleads little. Chosen on the development sheets, with
# groups that differ in wording and not in their labels, and on tweets that name their airline.
_MISLEADING, _MOST_MISLED = 2.5, 0.6
# A gap must pass this many deviations of that, however many contrasts there are.
_MISLED_DEVIATIONS = 3.0
_SPIKE_WORTH = 0.5  # of a trend's share of the risk


@dataclass(frozen=True)
class Contrast:
    """Two sets of a column's groups. In a trend, the `others` are the earlier ones."""

    kind: Literal["difference", "trend"]
    own: Mask  # [G]
    others: Mask  # [G]
    is_step: bool = False  # whether it cuts ordered groups in two


@dataclass(frozen=True)
class Scores:
    """Of n contrasts and C labels. The gaps' moments are those where nothing differs."""

    contrasts: list[Contrast]
    gaps: Floats  # [n, C]
    by_chance: Floats  # [n, C]: their variances
    by_wording: Floats  # [n, C]
    thirds: Floats  # [n, C]: their third moments
    worths: Floats  # [n, C]: each test's claim on the risk
    balances: Floats  # [n]: the smaller side's share of the rows

    def strengths(self, risk: float, claims: Floats) -> Floats:
        """[n, C]: each gap as a multiple of the least that counts, by Bonferroni's rule with
        weights. `claims` [C] say what each target's tests are worth."""
        from scipy.special import ndtri

        worths = self.worths * claims
        least = -ndtri(risk * worths / max(worths.sum(), 1e-300) / 2)
        misled = np.minimum(1, _MISLED_DEVIATIONS / least) ** 2 * self.by_wording
        deviations = np.sqrt(self.by_chance + misled).clip(1e-9)
        scores = _without_skew(self.gaps / deviations, self.thirds / deviations**3)
        return np.asarray(scores / least)


def score_contrasts(breakdown: Breakdown, column: Column) -> Scores | None:
    """Score a column's contrasts for every target. None, if no two sides are large enough."""
    split = breakdown.split
    sizes = np.bincount(column.codes[split.kept], minlength=len(column.groups))
    if not (contrasts := [*_contrasts(column, sizes)]):
        return None
    units = split.units if split.cluster not in (None, column.name) else None
    parts = [_score(tally, column, contrasts, split.kept, units) for tally in breakdown.tallies]
    names = "gaps", "by_chance", "by_wording", "thirds", "worths"
    joined: Any = {name: np.hstack([getattr(part, name) for part in parts]) for name in names}
    return replace(parts[0], **joined)


def _score(
    tally: Tally, column: Column, contrasts: list[Contrast], kept: Mask, units: Indices | None
) -> Scores:
    e, count = tally.evidence, len(column.groups)
    own, others = (np.array([vars(c)[side] for c in contrasts]) for side in ("own", "others"))
    compared = kept & (own | others).any(axis=0)[column.codes]
    cells, chances = Cells(column.codes, count, tally.weights * compared), tally.chances.values
    # Rows that were labelled after the audit were often picked for being wrong.
    is_known = e.labelled & (e.audited | ~e.frame)
    values = np.where(is_known[:, None], e.truth, chances)
    factors = _factors(own, others, cells)
    share = np.average(values, axis=0, weights=cells.weights)
    variance, third = (np.average((values - share) ** n, 0, cells.weights**n) for n in (2, 3))
    variance = np.maximum(variance, values[compared].var(axis=0))  # a heavy row can hide it
    noise = factors**2 @ cells.moment(2)

    doubts = chances * (1 - chances)
    doubt = np.average(doubts, axis=0, weights=cells.weights)
    reach = np.average(doubts * ~is_known[:, None], axis=0, weights=cells.weights)
    distances = tally.wording.distances(
        factors @ cells.sums(e.vectors), factors @ cells.sums(chances), noise
    )
    misled = np.minimum(distances * _MISLEADING**2, _MOST_MISLED**2)
    answers = cells.with_weights(e.answer_weights(tally.weights) * compared)
    has_answers = (own @ answers.sizes > 0) & (others @ answers.sizes > 0)
    by_answers = _factors(own, others, answers)
    gains = has_answers * misled / (misled + (by_answers**2 @ answers.moment(2)) / doubt + 1e-12)
    residuals = by_answers @ answers.sums(e.truth - chances)

    gaps = factors @ cells.sums(values) + gains * residuals * reach / doubt
    by_chance, by_wording = noise * variance, (1 - gains) * misled * reach**2
    thirds = factors**3 @ cells.moment(3) * third
    if units is not None:
        inflation = _design_effects(factors, cells, units, (values - share) * compared[:, None])
        by_chance, thirds = by_chance * inflation, thirds * inflation**2
    balances = np.minimum(own @ cells.sizes, others @ cells.sizes) / cells.sizes.sum()
    worths = np.sqrt(balances * share * (1 - share))
    if column.is_sequence:
        worths *= np.where([[contrast.is_step] for contrast in contrasts], 1, _SPIKE_WORTH)
    return Scores(contrasts, gaps, by_chance, by_wording, thirds, worths, balances.ravel())


def _contrasts(column: Column, sizes: Indices) -> Iterator[Contrast]:
    """Each named group against the rest. In a sequence, also before against after."""
    places = np.arange(len(sizes))
    every = (sizes > 0) & np.array([group != BLANK for group in column.groups])
    order, contrasts = places[every], list[Contrast]()
    for first in order[1:] if column.is_sequence else ():
        sides = every & (places >= first), every & (places < first)
        contrasts.append(Contrast("trend" if column.in_time else "difference", *sides, True))
    singles = order[1:-1] if column.is_sequence else order[: 1 if len(order) == 2 else None]
    for at in (at for at in singles if column.groups[at] != POOLED):
        contrasts.append(Contrast("difference", places == at, every & (places != at)))
    return (c for c in contrasts if min(sizes[c.own].sum(), sizes[c.others].sum()) >= FEWEST_ROWS)


def _design_effects(factors: Floats, cells: Cells, units: Indices, residuals: Floats) -> Floats:
    """[n, C]: how many times larger each gap's variance is, since a unit's rows are alike."""
    from scipy.sparse import csr_array

    is_counted = cells.weights > 0
    by_unit = Cells(units, int(units.max()) + 1, 1.0 * is_counted)
    squares, pairs = np.square(residuals).sum(axis=0), (by_unit.sizes * (by_unit.sizes - 1)).sum()
    products = np.square(by_unit.sums(residuals)).sum(axis=0) - squares
    correlations = (products / max(pairs, 1) / (squares / is_counted.sum()).clip(1e-12)).clip(0, 1)
    members = csr_array((cells.weights, (cells.codes, units)), (cells.count, by_unit.count))
    together = (factors @ (members @ members.T).toarray() * factors).sum(axis=1, keepdims=True)
    return np.asarray(1 + correlations * (together / (factors**2 @ cells.moment(2)) - 1).clip(0))


def _factors(own: Mask, others: Mask, cells: Cells) -> Floats:
    """[n, G], which turn the cells' sums into differences of two means."""
    first, second = (side / (side @ cells.sizes).clip(1e-60) for side in (own, others))
    return np.asarray(first - second)


def _without_skew(scores: Floats, skews: Floats) -> Floats:
    """Wilson and Hilferty's cube root, on the side where the tail is longer than a normal one."""
    skews = (skews * np.sign(scores)).clip(1e-6)
    sizes = 6 / skews * (np.cbrt(1 + skews * np.abs(scores) / 2) - 1)
    return np.asarray(np.sign(scores) * sizes)
