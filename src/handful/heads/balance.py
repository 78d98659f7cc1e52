"""The class balance of a fit: a prior from the pool, which the held-out examples update."""

from dataclasses import dataclass, replace

import numpy as np

from handful.core.arrays import Floats, Mask, softmax
from handful.heads.held_out import HeldOut
from handful.heads.prior import Prior, corrected_prior, softened_prior
from handful.heads.prototypes import solve_head
from handful.heads.support import NO_POOL
from handful.heads.trial import Trial

# The pool's first estimate counts as this many texts, so that a tiny pool changes it little.
_POOL_PRIOR_TEXTS = 20
# A factor on a quota's effective number of examples, chosen on the development sheets.
_QUOTA_WEIGHT = 2.0


@dataclass(frozen=True)
class BalanceEvidence:
    """The pool's prior on the class balance, with the held-out examples that update it."""

    pool_prior: Prior
    expected: HeldOut | None = None  # the examples' out-of-fold probabilities under that prior
    weights: Floats | None = None  # how much each of those examples counts

    def posterior(self, without: Mask | None = None) -> Prior:
        """Return the class balance given the examples, apart from any that `without` marks."""
        expected, weights = self.expected, self.weights
        if expected is None or weights is None:
            return self.pool_prior
        if without is not None:
            weights = weights * ~without[expected.rows]
        return corrected_prior(self.pool_prior, weights @ expected.truth, weights @ expected.scores)


def balance_evidence(trial: Trial, pool_prior: Prior, scale: float) -> BalanceEvidence:
    """Return the labels that the model expects of the held-out examples, and their weights.

    `scale` turns cosines into logits, until the examples give a better one.
    """
    held_out, representative = trial.baseline, trial.is_representative
    randomness = trial.roles.randomness
    weights = trial.roles.balance_weights[held_out.rows]
    if not len(trial.pool) or not representative.any():
        scores = np.broadcast_to(pool_prior.shares, held_out.scores.shape)
        expected = replace(held_out, scores=scores) if weights.any() else None
        return BalanceEvidence(pool_prior, expected, weights)

    pool_prior = softened_prior(pool_prior, held_out.right[representative])
    full_prior = replace(pool_prior, strength=1.0)
    cosines = solve_head(trial.typical, NO_POOL, trial.settings).scores(trial.pool)
    # The class-prior bias suits the examples only as far as they are a random sample.
    biased = held_out.scores + randomness * full_prior.bias(scale * cosines) / scale
    calibrating = HeldOut(biased[representative], held_out.targets[representative], held_out.rows)
    scale = calibrating.best_scale(scale)
    bias = full_prior.bias(scale * cosines)

    masses = softmax(scale * cosines + bias).sum(axis=0, dtype=float)
    masses += _POOL_PRIOR_TEXTS * pool_prior.shares
    shares = randomness * masses / masses.sum() + (1 - randomness) * pool_prior.shares
    firmness = randomness + (1 - randomness) * pool_prior.firmness
    expected = replace(held_out, scores=softmax(scale * held_out.scores + bias))
    quota = _importance_weights(representative * (1 - weights), held_out, masses / masses.sum())
    # Where the pool seems balanced, a quota's few mistakes would only add noise.
    weights = weights + pool_prior.strength**2 * quota
    return BalanceEvidence(Prior(shares, firmness=firmness), expected, weights)


def _importance_weights(picked: Floats, held_out: HeldOut, shares: Floats) -> Floats:
    """Return weights under which the examples that were picked by label come in these `shares`.

    `picked` says how far each example was chosen in that way. The counts of such examples say
    nothing of the balance, but their mistakes still show which labels take other labels' texts.
    """
    if not (counts := picked @ held_out.truth).all():
        return 0 * picked
    importance = (shares / counts)[held_out.targets]
    weights: Floats = _QUOTA_WEIGHT * picked * importance / (picked @ importance**2)
    return weights
