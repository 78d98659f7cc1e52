"""Each label's effect on a score: a linear regression on labels that are only partly known.

A regression on the model's labels is biased by its mistakes. Two estimates allow for those, and
their errors partly cancel. The first regresses the score on each row's chances, which is regression
calibration. The second lets each row's own score update its chances, by as much as the audit
supports, and solves the normal equations that the true labels are then expected to give.
"""

from dataclasses import dataclass

import numpy as np

from handful.core.arrays import Floats, Indices, Mask
from handful.insight.counting.cells import Cells
from handful.insight.counting.evidence import Evidence

# These were chosen on the development sheets. The ridge penalties are in rows.
_CALIBRATION_RIDGE, _RIDGE, _CALIBRATION_WEIGHT = 6.0, 3.0, 0.35
# In theory, a row's residual score moves a label's log-odds by the label's effect over the residual
# variance. The update is a multiple of that, and has a normal prior with this mean and spread.
_USUAL_UPDATE, _UPDATE_SPREAD, _NEWTON_STEPS = 0.5, 0.2, 4
# The bias that neither estimate removes is this share of an effect whose label is wholly in doubt.
_BIAS = 0.15


@dataclass(frozen=True)
class Effects:
    values: Floats  # [C], in the score's points
    errors: Floats  # [C]: standard errors
    rows: Floats  # [C]: how many rows are expected to have each label


def estimate_effects(
    evidence: Evidence,
    chances: Floats,
    family_size: int,
    scores: Floats,
    weights: Floats,
    clusters: Indices,
) -> Effects:
    """Regress `scores` [T] on the labels whose `chances` [T, C] are given.

    The labels in each run of `family_size` columns are exclusive, as a topic's tones are. Rows of
    weight 0 are left out. With one label a row, an effect is the difference from all other rows.
    """
    rows, count = weights > 0, chances.shape[1]
    chances, truth = chances[rows].astype("f4"), evidence.truth[rows, :count]
    labelled, audited = evidence.labelled[rows, None], evidence.audited[rows]
    weights = weights[rows] / weights[rows].mean()
    scores = scores[rows] - np.average(scores[rows], weights=weights)

    known = np.where(labelled, truth, chances)
    shares = np.average(known, axis=0, weights=weights)
    centred = (known - shares).astype("f4")
    inverse = np.linalg.inv((centred.T * weights) @ centred + _CALIBRATION_RIDGE * np.eye(count))
    calibrated = inverse @ (centred.T @ (weights * scores))

    residuals = scores - (chances - shares) @ calibrated
    log_ratios = np.outer(residuals / np.average(residuals**2, weights=weights), calibrated).astype(
        "f4"
    )
    update = _fit_update(chances[audited], log_ratios[audited], truth[audited], family_size)
    updated = np.where(labelled, truth, _tilted(chances, update * log_ratios, family_size))
    expected = _expected_least_squares(updated, family_size, scores, weights)
    values = _CALIBRATION_WEIGHT * calibrated + (1 - _CALIBRATION_WEIGHT) * expected

    contrasts = np.eye(count)
    if evidence.kind.is_single:
        contrasts = (contrasts - shares) / (1 - shares[:, None]).clip(1e-6)
    residuals = scores - centred @ calibrated
    influence = centred @ (contrasts @ inverse).T.astype("f4") * weights[:, None]
    variances = _sampling_variances(influence, residuals, clusters[rows])
    values, doubt = contrasts @ values, (known * (1 - known)).sum(axis=0) / known.sum(0).clip(1e-6)
    typical = np.average(values**2, weights=shares + 1e-9)
    variances += _BIAS**2 * doubt * (values**2 + typical)
    return Effects(values, np.sqrt(variances), known.sum(axis=0))


def _tilted(chances: Floats, log_odds: Floats, family_size: int) -> Floats:
    """Add `log_odds` [T, C] to each label's odds against having no label of its family."""
    shape = len(chances), chances.shape[1] // family_size, family_size
    odds = (chances * np.exp(log_odds.clip(-20, 20))).reshape(shape)
    none = (1 - chances.reshape(shape).sum(axis=2, keepdims=True)).clip(1e-6)
    return np.asarray(odds / (odds.sum(axis=2, keepdims=True) + none)).reshape(chances.shape)


def _fit_update(chances: Floats, log_ratios: Floats, truth: Mask, family_size: int) -> float:
    """Fit the update to the audited rows, by a logistic regression with one coefficient."""
    update, precision = _USUAL_UPDATE, _UPDATE_SPREAD**-2
    for _ in range(_NEWTON_STEPS):
        fitted = _tilted(chances, update * log_ratios, family_size)
        slope = ((truth - fitted) * log_ratios).sum() - precision * (update - _USUAL_UPDATE)
        update += float(slope / ((fitted * (1 - fitted) * log_ratios**2).sum() + precision))
    return update


def _expected_least_squares(
    chances: Floats, family_size: int, scores: Floats, weights: Floats
) -> Floats:
    """Solve the normal equations, with the labels' products replaced by their expectations."""
    totals, families = weights @ chances, np.arange(chances.shape[1]) // family_size
    products = (chances.T * weights) @ chances
    products = np.where(np.equal.outer(families, families), np.diag(totals), products)
    products += _RIDGE * np.eye(len(totals)) - np.outer(totals, totals) / weights.sum()
    return np.linalg.solve(products, chances.T @ (weights * scores))


def _sampling_variances(influence: Floats, residuals: Floats, clusters: Indices) -> Floats:
    """Return the larger of the usual variance and the cluster-robust one.

    The robust one alone can be too small for a label that has few rows.
    """
    units, codes = np.unique(clusters, return_inverse=True)
    sums = Cells(codes, len(units), residuals).sums(influence)
    robust = np.square(sums).sum(axis=0) * len(units) / max(len(units) - 1, 1)
    return np.asarray(np.maximum(robust, np.square(influence).sum(axis=0) * residuals.var()))
