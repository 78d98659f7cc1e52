"""What held-out examples decide: the class balance, the confidence, and a regression's weight."""

from dataclasses import dataclass, replace

import numpy as np

from handful.core.arrays import Floats, Indices, softmax
from handful.core.decisions import Scope
from handful.core.labels import Label
from handful.heads.head_input import HeadInput
from handful.heads.held_out import HeldOut
from handful.heads.prior import Prior, corrected_prior, is_quota
from handful.heads.regression import MOST_EXAMPLES, Regression, fit_regression

# Below this many examples, and this many a label, a regression gained nothing in development.
_REGRESSION_FROM, _REGRESSION_FROM_A_LABEL = 100, 8
_REGRESSION_WEIGHTS = (0.0, 1.0, 2.0, 3.0, 4.0, 6.0)


@dataclass(frozen=True)
class Calibration:
    labels: tuple[Label, ...]
    mix: tuple[float, ...]
    scope: Scope
    prior: Prior
    scale: float  # from cosines to logits
    uses_pool: bool = True
    regression: Regression | None = None  # its scores are logits
    held_out: HeldOut | None = None  # with probabilities as its scores


def has_regression(counts: Indices) -> bool:
    return int(counts.sum()) >= max(_REGRESSION_FROM, _REGRESSION_FROM_A_LABEL * len(counts))


def refine(start: Calibration, given: HeadInput, held: HeldOut, pool: Floats) -> Calibration:
    """From the cosines of held-out examples, and those of the pool [U, N]."""
    counts = np.bincount(given.examples.targets, minlength=len(start.labels))
    prior, scale = start.prior, start.scale
    if is_quota(counts):
        # Examples in equal numbers are scored best without the bias that suits the sheet.
        scale, bias = held.best_scale(scale), np.zeros(len(counts), "f4")
    else:
        scale, bias = _scale_and_bias(held, pool, prior, start.scale)
        if not given.balance:
            expected = (counts.sum() - len(held.rows)) * prior.shares
            expected = expected + softmax(scale * held.scores + bias).sum(axis=0)
            if not len(pool):
                expected = counts.sum() * prior.shares
            prior = corrected_prior(prior, counts, expected)
            scale, bias = _scale_and_bias(held, pool, prior, start.scale)
    held = replace(held, scores=scale * held.scores + bias)
    calibration = replace(start, prior=prior, scale=scale, held_out=held)
    return _with_regression(calibration, given, held) if has_regression(counts) else calibration


def _scale_and_bias(
    held: HeldOut, pool: Floats, prior: Prior, usual: float
) -> tuple[float, Floats]:
    """Each depends on the other, and two turns settle them."""
    scale = usual
    for _ in range(2):
        scale = replace(held, scores=held.scores + prior.bias(scale * pool) / scale).best_scale(
            usual
        )
    return scale, prior.bias(scale * pool)


def _with_regression(calibration: Calibration, given: HeadInput, held: HeldOut) -> Calibration:
    """It learns the mistakes on held-out examples, and counts as far as that helps on others."""
    held = held.first(MOST_EXAMPLES)
    texts = [given.examples.texts[row] for row in held.rows]
    mistakes = -softmax(held.scores)
    mistakes[np.arange(len(texts)), held.targets] += 1
    regression = fit_regression(given.features(texts, calibration.mix), mistakes)
    trials = {
        w: replace(held, scores=held.scores + w * regression.left_out) for w in _REGRESSION_WEIGHTS
    }
    weight = max(trials, key=lambda weight: trials[weight].log_likelihoods(1).sum())
    if not weight:
        return calibration
    return replace(calibration, regression=regression.scaled(weight), held_out=trials[weight])
