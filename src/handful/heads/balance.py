"""The class balance of a fit, as the pool shows it and as the examples correct it."""

from dataclasses import dataclass, replace

import numpy as np

from handful.core.arrays import Floats, Mask, softmax
from handful.heads.held_out import HeldOut
from handful.heads.prior import Prior, corrected_prior, softened_prior
from handful.heads.prototypes import solve_head
from handful.heads.support import NO_POOL
from handful.heads.trial import Trial

# What the first estimate is worth in texts, so that a tiny pool shows little.
_POOL_PRIOR_TEXTS = 20
# A quota's effective number of examples counts this many times. Chosen on the development sheets.
_QUOTA_WEIGHT = 2.0


@dataclass(frozen=True)
class BalanceEvidence:
    """The pool's prior, with the held-out examples that correct it."""

    pool_prior: Prior
    expected: HeldOut | None = None  # the examples' probabilities under that prior
    speaks: Floats | None = None  # how far each of them counts

    def prior(self, without: Mask | None = None) -> Prior:
        """Return the posterior, perhaps without some of the examples."""
        if (held := self.expected) is None or self.speaks is None:
            return self.pool_prior
        weights = self.speaks if without is None else self.speaks * ~without[held.rows]
        return corrected_prior(self.pool_prior, weights @ held.truth, weights @ held.scores)


def weigh_examples(trial: Trial, pool_prior: Prior, scale: float) -> BalanceEvidence:
    """Let the examples correct the balance, by how far their labels surprise the model."""
    held, judges, randomness = trial.plain, trial.judges, trial.roles.randomness
    speaks = trial.roles.speaks[held.rows]
    if not len(trial.pool) or not judges.any():
        scores = np.broadcast_to(pool_prior.shares, held.scores.shape)
        expected = replace(held, scores=scores) if speaks.any() else None
        return BalanceEvidence(pool_prior, expected, speaks)
    pool_prior = softened_prior(pool_prior, held.right[judges])
    sure = replace(pool_prior, strength=1.0)
    cosines = solve_head(trial.typical, NO_POOL, trial.settings).scores(trial.pool)
    leaning = held.scores + randomness * sure.bias(scale * cosines) / scale
    scale = HeldOut(leaning[judges], held.targets[judges], held.rows).best_scale(scale)
    bias = sure.bias(scale * cosines)
    masses = softmax(scale * cosines + bias).sum(axis=0, dtype=float)
    masses += _POOL_PRIOR_TEXTS * pool_prior.shares
    shares = randomness * masses / masses.sum() + (1 - randomness) * pool_prior.shares
    firmness = randomness + (1 - randomness) * pool_prior.firmness
    expected = replace(held, scores=softmax(scale * held.scores + bias))
    # Where the pool seems balanced, a quota's few mistakes would only add noise.
    picked = _reweighted(judges * (1 - speaks), held, masses / masses.sum())
    speaks = speaks + pool_prior.strength**2 * picked
    return BalanceEvidence(Prior(shares, firmness=firmness), expected, speaks)


def _reweighted(picked: Floats, held: HeldOut, shares: Floats) -> Floats:
    """Weigh the examples that were picked by their label, so that they come in these `shares`.

    Their numbers then say nothing, but their mistakes still show which labels take others' texts.
    """
    if not (counts := picked @ held.truth).all():
        return 0 * picked
    importance = (shares / counts)[held.targets]
    weights: Floats = _QUOTA_WEIGHT * picked * importance / (picked @ importance**2)
    return weights
