"""The combiner: one weight for each named block of scores, fitted on held-out examples.

A block is anything that scores every label, such as the prototypes or the built-in knowledge. The
logits are the blocks' weighted sum. Each weight has a log-normal prior round its usual value, so a
few examples move it a little, and many move it as far as they need to.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from handful.core.arrays import Floats, Mask, sigmoid, softmax

Blocks = Mapping[str, Floats]  # by a block's name, its scores [n, N]

# The prior's standard deviations, in logarithms: of the factor that all weights share, and of each
# block's own.
_SHARED_SPREAD, _BLOCK_SPREAD = 0.6, 0.5
MISLABELLED = 0.01  # the share of examples, so that one of them cannot decide the weights
_FARTHEST = 8.0


@dataclass(frozen=True)
class Combination:
    weights: Mapping[str, float]
    bias: Floats | float = 0.0

    def logits(self, blocks: Blocks) -> Floats:
        return np.asarray(sum(w * blocks[name] for name, w in self.weights.items()) + self.bias)

    def scaled(self, factor: float) -> "Combination":
        return Combination({name: factor * w for name, w in self.weights.items()}, self.bias)


def combine(
    blocks: Blocks,
    truth: Mask,
    usual: Combination,
    row_weights: Floats | None = None,
    bias_spread: float = 0.0,
    is_single: bool = True,
) -> Combination:
    """Return the most probable weights, given each row's true labels [n, N].

    With a `bias_spread`, the bias is fitted too: one for each label or, where a row can have
    several labels, one for all.
    """
    from scipy.optimize import minimize

    if not len(truth) or (row_weights is not None and not row_weights.any()):
        return usual
    names, (row_count, label_count) = [*usual.weights], truth.shape
    scores = np.array([weight * blocks[name] for name, weight in usual.weights.items()], float)
    counted = (np.ones(row_count) if row_weights is None else row_weights)[:, None]
    errors_of = _softmax_errors if is_single else sigmoid_errors
    spreads = [_BLOCK_SPREAD * (len(names) > 1)] * len(names)
    spreads += [bias_spread] * (label_count if is_single and bias_spread else 1)

    def unpack(point: Floats) -> tuple[Floats, Floats]:
        steps = point[1:] * spreads
        return np.exp(_SHARED_SPREAD * point[0] + steps[: len(names)]), steps[len(names) :]

    def loss_and_slope(point: Floats) -> tuple[float, Floats]:
        factors, bias = unpack(point)
        losses, errors = errors_of(np.tensordot(factors, scores, 1) + usual.bias + bias, truth)
        errors *= counted
        by_block = factors * np.tensordot(scores, errors, 2)
        by_bias = errors.sum(axis=0) if len(bias) > 1 else [errors.sum()]
        slope = np.r_[_SHARED_SPREAD * by_block.sum(), np.r_[by_block, by_bias] * spreads]
        return float((counted * losses).sum() + point @ point / 2), slope + point

    start = np.zeros(1 + len(spreads))
    bounds = [(-_FARTHEST, _FARTHEST)] * len(start)
    best = minimize(loss_and_slope, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-6).x
    factors, bias = unpack(best)
    weights = {name: float(f * usual.weights[name]) for name, f in zip(names, factors, strict=True)}
    return Combination(weights, usual.bias + bias)


def _softmax_errors(logits: Floats, truth: Mask) -> tuple[Floats, Floats]:
    """Return each row's loss, and its slope in each logit."""
    probabilities = softmax(logits)
    genuine = (1 - MISLABELLED) * (probabilities * truth).sum(axis=1, keepdims=True)
    likelihoods = genuine + MISLABELLED / truth.shape[1]
    return -np.log(likelihoods), (probabilities - truth) * genuine / likelihoods


def sigmoid_errors(logits: Floats, truth: Mask) -> tuple[Floats, Floats]:
    return np.logaddexp(0, np.where(truth, -logits, logits)), sigmoid(logits) - truth
