"""What raises and lowers a score, as findings."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from handful.core.answers import TONES
from handful.insight.counting.breakdown import Breakdown
from handful.insight.counting.tally import NORMAL_QUANTILE
from handful.insight.findings.effects import estimate_effects
from handful.insight.findings.finding import Finding, leaders
from handful.insight.findings.score import ScoreSummary
from handful.tables.scores import Score

_RISK = 0.05  # the chance that a report has any driver when no label is linked to the score
_FEWEST_ROWS, _DRAWS = 10, 500


def find_drivers(
    breakdown: Breakdown, unaided: Breakdown, score: Score, summary: ScoreSummary
) -> Iterator[Finding]:
    """Yield each effect that has enough rows, the costliest first. Yield none if none is clear.

    `unaided` has the labels that the model gives without sight of the score.
    """
    from scipy.special import ndtri

    scored, split, tally = breakdown.scored, breakdown.split, unaided.tallies[-1]
    values = score.values[scored.rows]
    weights = split.weights * split.kept * ~np.isnan(values)
    if not weights.any() or not np.ptp(values[weights > 0]):
        return
    count, first_target, family_size = len(scored.labels), 0, 1
    if scored.by_tone:
        count, first_target, family_size = count * len(TONES), len(scored.columns), len(TONES)
    elif tally.evidence.kind.is_single:
        family_size = count
    chances = tally.chances.values[:, :count]
    effects = estimate_effects(tally.evidence, chances, family_size, values, weights, split.units)
    others = np.count_nonzero(weights) - effects.rows
    places = np.flatnonzero(np.minimum(effects.rows, others) >= _FEWEST_ROWS)
    sizes, errors = effects.values[places], effects.errors[places]
    if not (np.abs(sizes) > -ndtri(_RISK / 2 / max(len(places), 1)) * errors).any():
        return

    figures = breakdown.figures(())
    noise = np.random.default_rng(0).normal(size=(_DRAWS, len(places)))
    share_draws = np.resize(figures.share_draws[:, 0, first_target + places], noise.shape)
    costs = -summary.direction * figures.shares[0, first_target + places] * sizes
    cost_draws = -summary.direction * share_draws * (sizes + noise * errors)
    leading = {*leaders(costs, cost_draws), *leaders(-costs, -cost_draws)}
    for at in np.argsort(-costs, kind="stable").tolist():
        size, half_width = float(sizes[at]), NORMAL_QUANTILE * float(errors[at])
        finding = Finding.of_share("driver", breakdown, figures, first_target + int(places[at]))
        finding = replace(finding, effect=round(size, 4), cost=round(float(costs[at]), 4))
        if finding.low is not None or not figures.unaudited[0].any():
            low, high = round(size - half_width, 4), round(size + half_width, 4)
            finding = replace(finding, effect_low=low, effect_high=high)
        yield replace(finding, is_clear=abs(size) > half_width, is_leading=at in leading)
