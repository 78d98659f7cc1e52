"""The combiner, which fits one weight for each named block of scores on held-out examples.

A block is anything that scores every label, such as the prototypes or the built-in knowledge. The
logits are the blocks' weighted sum. Each weight has a log-normal prior round its default, so a few
examples move it a little, and many move it as far as they need to.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from handful.core.arrays import Floats, Mask, sigmoid, softmax

Blocks = Mapping[str, Floats]  # maps a block's name to its scores [n, N]

# The prior's standard deviations for the logarithm of the factor that all weights share, and for
# that of each block's own factor.
_SHARED_SPREAD, _BLOCK_SPREAD = 0.6, 0.5
# This share of the examples is assumed to be mislabelled, so that no one example decides a fit.
MISLABELLED = 0.01
_MAX_DEVIATIONS = 8.0  # the bound on each parameter, in its prior's standard deviations


@dataclass(frozen=True)
class Combination:
    """A weight for each block, and a bias that is added to their weighted sum."""

    weights: Mapping[str, float]
    bias: Floats | float = 0.0

    def logits(self, blocks: Blocks) -> Floats:
        return np.asarray(sum(w * blocks[name] for name, w in self.weights.items()) + self.bias)

    def scaled(self, factor: float) -> "Combination":
        return Combination({name: factor * w for name, w in self.weights.items()}, self.bias)


def combine(
    blocks: Blocks,
    truth: Mask,
    default: Combination,
    row_weights: Floats | None = None,
    bias_spread: float = 0.0,
    is_single: bool = True,
) -> Combination:
    """Return the weights with the highest posterior, given each row's true labels [n, N].

    The prior is centred on `default`. With a `bias_spread`, the bias is fitted too: one for each
    label or, where a row can have several labels, one for all.
    """
    from scipy.optimize import minimize

    if not len(truth) or (row_weights is not None and not row_weights.any()):
        return default
    names, (row_count, label_count) = [*default.weights], truth.shape
    scores = np.array([weight * blocks[name] for name, weight in default.weights.items()], float)
    sample_weights = (np.ones(row_count) if row_weights is None else row_weights)[:, None]
    errors_of = _softmax_errors if is_single else sigmoid_errors
    # A lone block needs no factor of its own beside the shared one.
    block_spread = _BLOCK_SPREAD if len(names) > 1 else 0.0
    bias_count = label_count if is_single and bias_spread else 1
    spreads = [block_spread] * len(names) + [bias_spread] * bias_count

    def unpack(params: Floats) -> tuple[Floats, Floats]:
        """Return each block's factor and the bias, from parameters with standard normal priors."""
        steps = params[1:] * spreads
        return np.exp(_SHARED_SPREAD * params[0] + steps[: len(names)]), steps[len(names) :]

    def loss_and_gradient(params: Floats) -> tuple[float, Floats]:
        factors, bias = unpack(params)
        losses, errors = errors_of(np.tensordot(factors, scores, 1) + default.bias + bias, truth)
        errors *= sample_weights
        by_block = factors * np.tensordot(scores, errors, 2)
        by_bias = errors.sum(axis=0) if len(bias) > 1 else [errors.sum()]
        gradient = np.r_[_SHARED_SPREAD * by_block.sum(), np.r_[by_block, by_bias] * spreads]
        return float((sample_weights * losses).sum() + params @ params / 2), gradient + params

    start = np.zeros(1 + len(spreads))
    bounds = [(-_MAX_DEVIATIONS, _MAX_DEVIATIONS)] * len(start)
    best = minimize(
        loss_and_gradient, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-6
    ).x
    factors, bias = unpack(best)
    weights = {
        name: float(f * default.weights[name]) for name, f in zip(names, factors, strict=True)
    }
    return Combination(weights, default.bias + bias)


def _softmax_errors(logits: Floats, truth: Mask) -> tuple[Floats, Floats]:
    """Return each row's loss and its gradient in the logits, allowing for mislabelled rows."""
    probabilities = softmax(logits)
    genuine = (1 - MISLABELLED) * (probabilities * truth).sum(axis=1, keepdims=True)
    likelihoods = genuine + MISLABELLED / truth.shape[1]
    return -np.log(likelihoods), (probabilities - truth) * genuine / likelihoods


def sigmoid_errors(logits: Floats, truth: Mask) -> tuple[Floats, Floats]:
    """Return the logistic loss of each logit, and its gradient."""
    return np.logaddexp(0, np.where(truth, -logits, logits)), sigmoid(logits) - truth
