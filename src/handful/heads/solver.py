"""Prototypes in closed form, which a logistic regression then corrects.

Each label starts as the weighted mean of its anchors. Centring removes what all labels share, and
whitening plays down the directions in which texts vary within a label. Means alone blur labels that
are alike, so a logistic regression, with a Gaussian prior around the means, sharpens them.
"""

from dataclasses import dataclass, replace

import numpy as np

from handful.core.arrays import Floats, softmax, unit, whitening
from handful.heads.anchors import Anchors
from handful.heads.cosine import CosineScorer
from handful.heads.support import Points

# The logistic regression multiplies cosines by this scale, and its prior has this variance.
# Accuracy on the development sets is flat for scales from 10 to 20.
_SCALE, _PRIOR_VARIANCE = 15.0, 10.0
# Below this variance the examples are all alike, and whitening would magnify rounding errors.
_MIN_VARIANCE = 1e-4
# Further steps of L-BFGS gain nothing on the development sets.
_STEPS = 6
# A label with more examples than this, and than the median label, has them weighted down.
_AMPLE_EXAMPLES = 5
# Texts are less like a description than like other texts. Without this, a label that has only a
# description is chosen half as often as it should be.
_UNTAUGHT_BOOST = 0.3
# A teacher's answer counts as this many examples. It was chosen with simulated teachers.
_HINT_WEIGHT = 0.05


@dataclass(frozen=True)
class PoolSummary:
    """The sufficient statistics of softly labelled texts, weighted to count beside the examples."""

    sums: Floats  # [N, d]
    weights: Floats  # [N]
    scatter: Floats  # [d, d], about the labels' means


def whitened_means(anchors: Anchors, ridge: float, pool: PoolSummary | None = None) -> CosineScorer:
    """Return the scorer of cosines with the labels' means, after centring and whitening.

    The scatter within the labels is shrunk towards the identity, by as much as `ridge` says.
    """
    examples, means, totals = anchors.examples, anchors.means, anchors.totals
    residuals = examples.vectors - means[examples.targets]
    scatter, centre = residuals.T @ residuals, anchors.centre
    if pool is not None:
        means = (means * totals[:, None] + pool.sums) / (totals + pool.weights)[:, None]
        scatter, centre = scatter + pool.scatter, means.mean(axis=0)

    deviations = (examples if len(examples) > 1 else anchors.points).vectors - anchors.centre
    variance = max(float(np.square(deviations).sum(axis=1).mean()), _MIN_VARIANCE)
    shrunk = scatter / variance + ridge * np.eye(len(scatter), dtype="f4")
    projection = whitening(shrunk)
    return CosineScorer(centre, projection, unit((means - centre) @ projection))


def solve(anchors: Anchors, ridge: float, pool: PoolSummary | None = None) -> CosineScorer:
    """Return the whitened means as corrected by the regression, as a scorer of unscaled cosines."""
    means = whitened_means(anchors, ridge, pool)
    vectors = anchors.points.vectors
    targets = anchors.points.targets
    weights = _balancing_weights(anchors)
    if hints := anchors.hints:
        vectors, targets = np.vstack([vectors, hints.vectors]), np.append(targets, hints.targets)
        weights = np.append(weights, np.full(len(hints), _HINT_WEIGHT, "f4"))
    projected = Points(means.project(vectors), targets)
    corrected = _correct(_SCALE * means.label_vectors, projected, weights)
    if anchors.counts.any():
        text_weights = anchors.counts + (0 if pool is None else pool.weights)
        corrected *= (1 + _UNTAUGHT_BOOST / (1 + text_weights) * (anchors.counts == 0))[:, None]
    return replace(means, label_vectors=corrected / _SCALE)


def _balancing_weights(anchors: Anchors) -> Floats:
    """Return weights under which a label with many examples cannot drown one with few."""
    ample = max(_AMPLE_EXAMPLES, float(np.median(anchors.counts)))
    shares = ample / np.maximum(anchors.counts, ample)
    weights: Floats = shares[anchors.points.targets] * np.minimum(anchors.weights, 1)
    return weights.astype("f4")


def _correct(start: Floats, points: Points, weights: Floats) -> Floats:
    """Return the label vectors with the highest posterior, under a normal prior around `start`."""
    from scipy.optimize import minimize

    rows, logits = np.arange(len(points)), points.vectors @ start.T

    def loss_and_gradient(change: Floats) -> tuple[float, Floats]:
        errors = softmax(logits + points.vectors @ change.reshape(start.shape).astype("f4").T)
        loss = change @ change / (2 * _PRIOR_VARIANCE)
        loss -= weights @ np.log(errors[rows, points.targets] + 1e-30)
        errors[rows, points.targets] -= 1
        gradient = (errors * weights[:, None]).T @ points.vectors
        return float(loss), gradient.ravel() + change / _PRIOR_VARIANCE

    options = {"maxiter": _STEPS, "maxcor": 4}
    best = minimize(
        loss_and_gradient, np.zeros(start.size), jac=True, method="L-BFGS-B", options=options
    )
    corrected: Floats = start + best.x.reshape(start.shape).astype("f4")
    return corrected
