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

_SURE, _LEAST_CORRELATION = 3.0, 0.1  # the first is in standard errors
_USUAL_LOW, _USUAL_HIGH, _HIGHEST_CODE = 1, 5, 7
_PROMOTER, _DETRACTOR, _MOST_CODES = 9, 6, 10


@dataclass(frozen=True)
class ScoreSummary:
    """`rows` have a score on the scale from `worst` to `best`, including any that say nothing.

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
    """Settle what the user has not said, from how far each text leans to praise."""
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
    """Rows of weight 0 are left out. A score that a cluster's rows repeat counts once."""
    rows = (weights > 0) & ~np.isnan(score.values)
    values, own_weights, units = score.values[rows], weights[rows], clusters[rows]
    if len(np.unique(np.c_[units, values], axis=0)) == len(np.unique(units)):
        _, firsts = np.unique(units, return_index=True)
        values, own_weights = values[firsts], own_weights[firsts]

    def mean(of: Floats | Mask) -> float:
        return round(float(np.average(of, weights=own_weights)), 4)

    worst, best = (score.high, score.low) if score.lower_is_better else (score.low, score.high)
    codes = dict(score.codes(weights > 0).most_common(_MOST_CODES))
    summary = ScoreSummary(score.name, worst, best, len(values), mean(values), codes)
    if not score.is_nps:
        return summary
    promoters, detractors = mean(values >= _PROMOTER), mean(values <= _DETRACTOR)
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
    """Beside a scale of 1 to 5, a 0, 6 or 7 may stand for "don't know". Then its texts are less
    extreme than those at the scale's end."""
    inside = (values >= _USUAL_LOW) & (values <= _USUAL_HIGH)
    if score.low < 0 or score.high > _HIGHEST_CODE or not (slope := _slope(values, praise, inside)):
        return score
    # The score that each text suggests.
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
    is_clear = abs(correlation) > max(_LEAST_CORRELATION, _SURE / np.sqrt(rows.sum()))
    return float(correlation * praise[rows].std() / values[rows].std()) if is_clear else 0.0
