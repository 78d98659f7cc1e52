"""Each row's chance of each label: the model's probability, corrected by the whole audit.

Two logistic regressions on the audited rows correct the log-odds. The first is shared by all
labels, and the second gives each label an offset and a slope of its own. Their priors are centred
on no correction and have heavy tails, so a small audit changes little, and a clear one overrules
the model. The posterior is Laplace's approximation.
"""

from dataclasses import dataclass

import numpy as np

from handful.core.arrays import Floats, Mask, logit, sigmoid
from handful.insight.counting.evidence import Evidence

# All were chosen on the development sheets. First, the priors' widths for an offset and a slope.
_SHARED_WIDTHS, _OWN_WIDTHS, _DEGREES = (0.5, 0.3), (0.4, 0.1), 4
# A normal posterior lacks those tails, so the intervals take a prior that is this much wider.
_WIDER = 2.3
_SURPRISE = 0.002  # the share of rows with another label, however sure the model is
# A model that is nearly always sure is right more often than it says. Its probabilities move
# towards its answers by this share of its mean confidence to this power.
_SHARPENING, _SHARPENING_POWER = 0.9, 8
_STEPS, _LEAST = 25, 1e-6


@dataclass(frozen=True)
class Chances:
    values: Floats  # [T, C]
    leverage: Floats  # [T, C]: what a label's slope multiplies
    roots: Floats  # [C, 2, 2]: of the covariance of each label's offset and slope

    def draw(self, count: int, random: np.random.Generator) -> Floats:
        """[count, C, 2]: errors of the offsets and the slopes."""
        errors: Floats = (self.roots @ random.normal(size=(count, len(self.roots), 2, 1)))[..., 0]
        return errors


def fit_chances(evidence: Evidence, weights: Floats, under: Floats) -> Chances:
    """The last columns of `evidence` are parents, whose children `under` [N, P] marks."""
    rows, count = evidence.audited, len(under)
    worth, truth = evidence.answer_weights(weights)[rows], evidence.truth[rows].T
    odds = logit(_starting_chances(evidence, count))
    pooled = odds[rows].T.reshape(1, -1)
    (shared,), _ = _regress(
        pooled, pooled, truth.reshape(1, -1), np.tile(worth, len(truth)), _SHARED_WIDTHS
    )
    odds = (1 + shared[1]) * odds + shared[0]
    doubts = (own := sigmoid(odds)) * (1 - own) + _LEAST
    leverage = odds - (doubts * odds).sum(axis=0) / doubts.sum(axis=0)
    fitted, covariance = _regress(odds[rows].T, leverage[rows].T, truth, worth, _OWN_WIDTHS)
    values = sigmoid(odds + fitted[:, 0] + fitted[:, 1] * leverage).clip(_LEAST, 1 - _LEAST)
    if not evidence.multi_label:
        values = values[:, :count] / values[:, :count].sum(axis=1, keepdims=True)
        values = np.hstack([values, values @ under]).clip(_LEAST, 1 - _LEAST)
    return Chances(values, leverage, np.linalg.cholesky(covariance))


def _starting_chances(evidence: Evidence, count: int) -> Floats:
    chances, truth = evidence.probabilities.astype(float), evidence.truth[evidence.audited]
    if not evidence.multi_label:
        sureness = _SHARPENING * chances[:, :count].max(axis=1).mean() ** _SHARPENING_POWER
        chances += sureness * (evidence.chosen - chances)
    if len(truth):  # a label that the model lacks starts at its share of the audit
        lacking = chances.max(axis=0) < _LEAST
        chances[:, lacking] = (truth[:, lacking].sum(axis=0) + 0.5) / (len(truth) + 1)
    return np.asarray((1 - _SURPRISE) * chances + _SURPRISE / max(count, 2))


def _regress(
    odds: Floats, leverage: Floats, truth: Mask, worth: Floats, widths: tuple[float, float]
) -> tuple[Floats, Floats]:
    """For each of C lines of n rows, an offset and a slope [C, 2], and their covariance.

    Newton's method, with each Student's t prior as a normal one whose precision follows the fit.
    """
    inputs, prior = np.stack([np.ones_like(leverage), leverage], axis=-1), np.square(widths)
    fitted, variances = np.zeros((len(odds), 2)), np.tile(prior, (len(odds), 1))
    for _ in range(_STEPS):
        precisions = (_DEGREES + 1) / (_DEGREES * prior + fitted**2 + variances)
        chances = sigmoid(odds + (inputs @ fitted[..., None])[..., 0])
        curvature = (inputs * (worth * chances * (1 - chances))[..., None]).mT @ inputs
        covariance = np.linalg.inv(curvature + precisions[..., None] * np.eye(2))
        slope = ((worth * (truth - chances))[:, None] @ inputs)[:, 0] - precisions * fitted
        step = (covariance @ slope[..., None])[..., 0]
        fitted = fitted + step / np.abs(step).max(axis=1, keepdims=True).clip(1)
        variances = covariance.diagonal(axis1=1, axis2=2)
    return fitted, np.linalg.inv(curvature + precisions[..., None] / _WIDER**2 * np.eye(2))
