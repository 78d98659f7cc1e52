"""Each row's chance of each label: the model's probability, corrected by the whole audit.

Two regressions on the audited rows correct the scores. The first is shared by all labels: it mends
the model's confidence, and its leaning to rare or to common labels. The second gives each label an
offset and a slope of its own. Their priors are centred on no correction and have heavy tails, so a
small audit changes little, and a clear one overrules the model. The posterior is Laplace's.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from handful.core.arrays import Floats, Mask, logit, sigmoid, softmax
from handful.insight.counting.evidence import Evidence

# All were chosen on the development sheets. First, the priors' widths for an offset and each slope.
_SHARED_WIDTHS, _OWN_WIDTHS, _DEGREES = (0.5, 0.3, 0.3), (0.3, 0.07), 4
# A normal posterior lacks those tails, so the intervals take a prior that is this much wider.
_WIDER = 3.1
_TRUST = 1.0  # how many labels those widths are worth
_SURPRISE = 0.002  # the share of rows with another label, however sure the model is
_STEPS, _LEAST = 40, 1e-6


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
    """Correct the model by the audit. `under` [N, P] marks the children of the last P columns."""
    start, count = _starting_chances(evidence, len(under)), len(under)

    def link(scores: Floats) -> Floats:
        if not evidence.kind.is_single:
            return sigmoid(scores)
        labels = softmax(scores[:, :count])
        return np.hstack([labels, labels @ under])

    audit = _Audit(evidence.audited, evidence.truth, evidence.answer_weights(weights), link)
    scores = np.log(start) if evidence.kind.is_single else logit(start)
    shares = logit(start.mean(0))
    leans = np.broadcast_to(shares - shares[:count].mean(), scores.shape)
    scores, _ = audit.regress(scores, [scores, leans], _SHARED_WIDTHS, is_shared=True)
    values = link(scores).clip(_LEAST, 1 - _LEAST)
    leverage = logit(values) - np.average(logit(values), axis=0, weights=values * (1 - values))
    scores, covariance = audit.regress(scores, [leverage], _OWN_WIDTHS, is_shared=False)
    return Chances(link(scores).clip(_LEAST, 1 - _LEAST), leverage, np.linalg.cholesky(covariance))


def _starting_chances(evidence: Evidence, count: int) -> Floats:
    chances, truth = evidence.probabilities.astype(float), evidence.truth[evidence.audited]
    if len(truth):  # a label that the model lacks starts at its share of the audit
        lacking = chances.max(axis=0) < _LEAST
        chances[:, lacking] = (truth[:, lacking].sum(axis=0) + 0.5) / (len(truth) + 1)
    return np.asarray((1 - _SURPRISE) * chances + _SURPRISE / max(count, 2))


@dataclass(frozen=True)
class _Audit:
    rows: Mask  # [T]
    truth: Mask  # [T, C]
    worth: Floats  # [T]
    link: Callable[[Floats], Floats]  # from scores to chances

    def regress(
        self, scores: Floats, terms: Sequence[Floats], widths: Sequence[float], is_shared: bool
    ) -> tuple[Floats, Floats]:
        """Correct the scores [T, C] by an offset, and a slope for each term. With their covariance.

        Each Student's t prior is taken as a normal one whose precision follows the fit. Where many
        labels lie far out, the priors of all are widened. Newton's steps are halved, since each
        label's is found as if the others stood still.
        """
        rows, usual, lines = self.rows, np.square(widths), 1 if is_shared else scores.shape[1]
        inputs = np.stack([np.ones_like(scores[rows]), *(term[rows] for term in terms)], axis=-1)
        by_label, worth = np.ascontiguousarray(inputs.swapaxes(0, 1)), self.worth[rows, None]
        fitted, variances = np.zeros((lines, len(usual))), np.tile(usual, (lines, 1))
        for _ in range(_STEPS):
            squares = fitted**2 + variances
            prior = np.maximum(usual, (_TRUST * usual + squares.sum(axis=0)) / (_TRUST + lines))
            precisions = (_DEGREES + 1) / (_DEGREES * prior + squares)
            chances = self.link(scores[rows] + (by_label @ fitted[..., None])[..., 0].T)
            curvature = (by_label * (worth * chances * (1 - chances)).T[..., None]).mT @ by_label
            slopes = by_label.mT @ (worth * (self.truth[rows] - chances)).T[..., None]
            if is_shared:
                curvature, slopes = curvature.sum(0, keepdims=True), slopes.sum(0, keepdims=True)
            covariance = np.linalg.inv(curvature + precisions[:, None] * np.eye(len(usual)))
            step = (covariance @ (slopes - (precisions * fitted)[..., None]))[..., 0] / 2
            fitted = fitted + step / np.abs(2 * step).max(axis=1, keepdims=True).clip(1)
            variances = covariance.diagonal(axis1=1, axis2=2)
        wider = precisions[:, None] / _WIDER**2 * np.eye(len(usual))
        change = sum(slope * term for slope, term in zip(fitted.T[1:], terms, strict=True))
        return scores + fitted[:, 0] + change, np.linalg.inv(curvature + wider)
