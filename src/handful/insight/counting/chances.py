"""Each row's chance of each label: the model's probability, corrected by the whole audit.

Two logistic regressions on the audited rows correct the scores. The first is shared by all labels:
it mends the model's confidence, and its bias towards rare or common labels. The second gives each
label an offset and a slope of its own. Their priors are centred on no correction and have heavy
tails, so a small audit changes little, and a clear one overrules the model. The posterior is
approximated by Laplace's method.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from handful.core.arrays import Floats, Mask, logit, sigmoid, softmax
from handful.insight.counting.evidence import Evidence

# These were chosen on the development sheets. The widths are those of the priors on the offset and
# on each slope, which are Student's t with these degrees of freedom.
_SHARED_WIDTHS, _LABEL_WIDTHS, _DEGREES = (0.5, 0.3, 0.3), (0.3, 0.07), 4
# A normal posterior lacks those tails, so the intervals take a prior that is this much wider.
_WIDER = 3.1
_WIDTHS_STRENGTH = 1.0  # When the widths are learned, those above count as this many labels.
_SMOOTHING = 0.002  # the share of rows with another label, however sure the model is
_STEPS, _LEAST = 40, 1e-6


@dataclass(frozen=True)
class Chances:
    """The corrected probabilities, and the uncertainty of their correction."""

    values: Floats  # [T, C]
    leverage: Floats  # [T, C]: the centred log-odds, which each label's slope multiplies
    roots: Floats  # [C, 2, 2]: Cholesky factors of the covariance of each label's offset and slope

    def draw(self, count: int, random: np.random.Generator) -> Floats:
        """Draw errors [count, C, 2] of the offsets and the slopes from their posterior."""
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
    share_logits = logit(start.mean(0))
    commonness = np.broadcast_to(share_logits - share_logits[:count].mean(), scores.shape)
    scores, _ = audit.regress(scores, [scores, commonness], _SHARED_WIDTHS, is_shared=True)
    values = link(scores).clip(_LEAST, 1 - _LEAST)
    leverage = logit(values) - np.average(logit(values), axis=0, weights=values * (1 - values))
    scores, covariance = audit.regress(scores, [leverage], _LABEL_WIDTHS, is_shared=False)
    return Chances(link(scores).clip(_LEAST, 1 - _LEAST), leverage, np.linalg.cholesky(covariance))


def _starting_chances(evidence: Evidence, count: int) -> Floats:
    chances, truth = evidence.probabilities.astype(float), evidence.truth[evidence.audited]
    if len(truth):  # A label that the model lacks starts at its share of the audit.
        lacking = chances.max(axis=0) < _LEAST
        chances[:, lacking] = (truth[:, lacking].sum(axis=0) + 0.5) / (len(truth) + 1)
    return np.asarray((1 - _SMOOTHING) * chances + _SMOOTHING / max(count, 2))


@dataclass(frozen=True)
class _Audit:
    """The audited rows, on which the scores are regressed."""

    rows: Mask  # [T]
    truth: Mask  # [T, C]
    weights: Floats  # [T]
    link: Callable[[Floats], Floats]  # from scores to chances

    def regress(
        self, scores: Floats, terms: Sequence[Floats], widths: Sequence[float], is_shared: bool
    ) -> tuple[Floats, Floats]:
        """Return the scores [T, C] with an offset and a slope for each term, and their covariance.

        Each Student's t prior is taken as a normal one whose precision follows the fit. Where many
        labels lie far out, the priors of all are widened. Newton's steps are halved, since each
        label's is found as if the others stood still.
        """
        rows, base_variances = self.rows, np.square(widths)
        fit_count = 1 if is_shared else scores.shape[1]
        inputs = np.stack([np.ones_like(scores[rows]), *(term[rows] for term in terms)], axis=-1)
        label_inputs = np.ascontiguousarray(inputs.swapaxes(0, 1))
        weights, identity = self.weights[rows, None], np.eye(len(widths))
        coefficients = np.zeros((fit_count, len(widths)))
        variances = np.tile(base_variances, (fit_count, 1))
        for _ in range(_STEPS):
            squares = coefficients**2 + variances
            pooled = _WIDTHS_STRENGTH * base_variances + squares.sum(axis=0)
            prior = np.maximum(base_variances, pooled / (_WIDTHS_STRENGTH + fit_count))
            precisions = (_DEGREES + 1) / (_DEGREES * prior + squares)
            chances = self.link(scores[rows] + (label_inputs @ coefficients[..., None])[..., 0].T)
            curvatures = (weights * chances * (1 - chances)).T[..., None]
            hessian = (label_inputs * curvatures).mT @ label_inputs
            gradient = label_inputs.mT @ (weights * (self.truth[rows] - chances)).T[..., None]
            if is_shared:
                hessian, gradient = hessian.sum(0, keepdims=True), gradient.sum(0, keepdims=True)
            covariance = np.linalg.inv(hessian + precisions[:, None] * identity)
            step = (covariance @ (gradient - (precisions * coefficients)[..., None]))[..., 0] / 2
            coefficients = coefficients + step / np.abs(2 * step).max(axis=1, keepdims=True).clip(1)
            variances = covariance.diagonal(axis1=1, axis2=2)
        wider = precisions[:, None] / _WIDER**2 * identity
        change = sum(slope * term for slope, term in zip(coefficients.T[1:], terms, strict=True))
        return scores + coefficients[:, 0] + change, np.linalg.inv(hessian + wider)
