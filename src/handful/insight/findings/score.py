"""A sheet's score: which way its scale runs, its mean, and its Net Promoter Score."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from handful.core.arrays import Floats, Indices, Mask
from handful.core.errors import option
from handful.core.notices import warn
from handful.insight.counting.scored import Scored
from handful.insight.units import praise_direction
from handful.tables.scores import FEWEST_SCORES, Score

HIGHEST_DETRACTOR, LOWEST_PROMOTER = 6, 9
# Scores and praise are clearly linked if their correlation exceeds this, and so many of its
# standard errors.
_LEAST_CORRELATION, _DEVIATIONS = 0.1, 3.0
_USUAL_LOW, _USUAL_HIGH, _HIGHEST_CODE, _MOST_CODES = 1, 5, 7, 10


@dataclass(frozen=True)
class ScoreSummary:
    """The scale and the mean of a column of scores.

    `rows` have a score on the scale from `worst` to `best`, including any that say nothing.
    `set_aside` gives the rows of each other value. On a scale of 0 to 10, `nps` is the share of
    `promoters` less that of `detractors`, from -100 to 100.
    """

    column: str
    worst: float
    best: float
    rows: int
    mean: float
    set_aside: Mapping[str, int]
    nps: float | None = None
    promoters: float | None = None
    detractors: float | None = None

    @property
    def direction(self) -> int:
        """1 if a higher score is better, and else -1."""
        return 1 if self.best > self.worst else -1


def as_the_texts_show(score: Score, scored: Scored) -> Score:
    """Infer a scale's direction and its codes for no answer, from how far the texts are praise.

    If the user stated the scale's ends, only warn where the texts contradict them.
    """
    if scored.model is None:
        return score
    praise = scored.evidence.vectors @ praise_direction(scored.model.vectors)
    if score.has_stated_ends:
        _warn_of_unlikely_ends(score, score.values[scored.rows], praise)
        return score
    score = _without_codes(score, score.values[scored.rows], praise)
    values = score.values[scored.rows]
    return replace(score, lower_is_better=_slope(values, praise, ~np.isnan(values)) < 0)


def summarise_score(score: Score, weights: Floats, clusters: Indices) -> ScoreSummary:
    """Summarise the scores whose weight is not 0. One that a cluster's rows repeat counts once."""
    rows = (weights > 0) & ~np.isnan(score.values)
    values, row_weights, units = score.values[rows], weights[rows], clusters[rows]
    if len(np.unique(np.c_[units, values], axis=0)) == len(np.unique(units)):
        _, firsts = np.unique(units, return_index=True)
        values, row_weights = values[firsts], row_weights[firsts]

    def mean(of: Floats | Mask) -> float:
        return round(float(np.average(of, weights=row_weights)), 4)

    worst, best = (score.high, score.low) if score.lower_is_better else (score.low, score.high)
    codes = dict(score.codes(weights > 0).most_common(_MOST_CODES))
    summary = ScoreSummary(score.name, worst, best, len(values), mean(values), codes)
    if not score.is_nps:
        return summary
    promoters, detractors = mean(values >= LOWEST_PROMOTER), mean(values <= HIGHEST_DETRACTOR)
    nps = round(100 * (promoters - detractors), 1)
    return replace(summary, nps=nps, promoters=promoters, detractors=detractors)


def _warn_of_unlikely_ends(score: Score, values: Floats, praise: Floats) -> None:
    has_score, check = ~np.isnan(values), f"Check {option('scale')}."
    if _slope(values, praise, has_score) * (-1 if score.lower_is_better else 1) < 0:
        end = score.low if score.lower_is_better else score.high
        warn(f"The scale says that {end:g} is best, but the texts near it complain most. {check}")
    elif has_score.any() and 2 * np.ptp(values[has_score]) < score.high - score.low:
        warn(
            f"The scale runs from {score.low:g} to {score.high:g}, but the scores only from "
            f"{np.nanmin(values):g} to {np.nanmax(values):g}. {check}"
        )


def _without_codes(score: Score, values: Floats, praise: Floats) -> Score:
    """Narrow the scale to 1 to 5, if a 0, 6 or 7 beside it seems to stand for "don't know".

    It does if its texts are less extreme than those at the end of the scale.
    """
    inside = (values >= _USUAL_LOW) & (values <= _USUAL_HIGH)
    slope = _slope(values, praise, inside)
    if score.low < 0 or score.high > _HIGHEST_CODE or not slope:
        return score
    # This is the score that each text suggests by its praise.
    suggested = values[inside].mean() + (praise - praise[inside].mean()) / slope

    def falls_short(rows: Mask, end: float, outwards: int) -> bool:
        error = suggested[inside].std() / np.sqrt(max(rows.sum(), 1))
        return bool(rows.any() and outwards * (end - suggested[rows].mean()) > 0.5 + 2 * error)

    high = _USUAL_HIGH if falls_short(values > _USUAL_HIGH, _USUAL_HIGH, 1) else score.high
    low = _USUAL_LOW if falls_short(values < _USUAL_LOW, _USUAL_LOW, -1) else score.low
    return replace(score, low=low, high=high)


def _slope(values: Floats, praise: Floats, rows: Mask) -> float:
    """Return the praise that goes with each point, or 0 unless the two are clearly linked."""
    if rows.sum() < FEWEST_SCORES or not (np.ptp(values[rows]) and np.ptp(praise[rows])):
        return 0.0
    correlation = float(np.corrcoef(values[rows], praise[rows])[0, 1])
    is_clear = abs(correlation) > max(_LEAST_CORRELATION, _DEVIATIONS / np.sqrt(rows.sum()))
    return float(correlation * praise[rows].std() / values[rows].std()) if is_clear else 0.0
