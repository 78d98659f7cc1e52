"""The class prior: how it is estimated, and the bias that it adds to a scorer's logits.

The unlabelled texts say how common each label seems. Held-out examples correct that prior: a label
that people gave more often than the model expected is commoner than it seems. That holds for random
rows and for rows picked by their text, but not for a quota such as five examples a label.
"""

from dataclasses import dataclass, replace

import numpy as np

from handful.core.arrays import Floats, Mask, softmax, unit
from handful.core.balance import Balance
from handful.heads.support import Support

# These constants were chosen on the development sheets, and on the suite's balanced tasks.

# Soft labels are spread too evenly, and more so among more labels, so their sums are raised to a
# power. These are some numbers of labels, and the power for each.
_SHARPENING = ([2, 3, 8], [1.05, 1.15, 1.45])
_SHARPENING_OF_NAMES = 1.4  # the power where there is no example
# The whole power applies to a model with at least this held-out error rate. The given number of
# pseudo-examples at that rate keeps a few real ones from deciding it.
_FULL_POWER_ERROR, _PSEUDO_EXAMPLES = 0.4, 2
# How far from equal shares a balanced pool can seem to be, as a KL divergence for each label.
_CHANCE_DIVERGENCE = 0.007
_PSEUDO_TEXTS = 3  # added to each label, so that a small pool stays near equal shares
# The concentration of the gamma prior on each label's share, in examples.
_CONCENTRATION = 4.0
# Where there are too few texts to match to the shares, the bias is this times a share's logarithm.
_LOG_SHARE_WEIGHT = 0.5
# Shares that no example has confirmed must not overrule texts that the examples make clear.
_POOL_PRIOR_FIRMNESS = 0.82
_MATCHING_STEPS = 20
# Fewer texts than this for each label need not be in the shares of the sheet that they come from.
MIN_TEXTS_PER_LABEL = 10
# If all examples have one label and it seems rarer than this, they can hardly be random rows.
_PICKED_BELOW = 0.4
_MIN_PICKED, _MIN_POOL = 3, 50  # the examples and unlabelled texts that it takes to tell


@dataclass(frozen=True)
class Prior:
    """The share of each label, and how strongly a scorer is biased towards those shares."""

    shares: Floats  # [N]
    strength: float = 1.0  # from 0 to 1: a factor on the bias, which is 0 if the shares seem equal
    firmness: float = 1.0  # from 0 to 1: how closely the texts' probabilities must match the shares

    @classmethod
    def fixed(cls, balance: Balance) -> "Prior":
        """Return the prior for a balance that the user chose.

        Stated shares are imposed on a sheet. Equal shares only mean that no label is favoured.
        """
        return cls(np.array(balance.shares), float(balance.source == "stated"))

    def bias(self, logits: Floats) -> Floats:
        """Return the bias [N] that moves texts with these logits [T, N] towards the shares."""
        unmatched = (self.shares * len(self.shares)) ** _LOG_SHARE_WEIGHT
        factors = unmatched
        if len(logits) >= MIN_TEXTS_PER_LABEL * len(self.shares) and self.strength:
            odds = softmax(logits) + np.float32(1e-12)
            for _ in range(_MATCHING_STEPS):  # This is the unbalanced form of Sinkhorn's iteration.
                matching = self.shares * len(odds) / (1 / (odds @ factors.astype("f4")) @ odds)
                factors = unmatched * (matching / unmatched) ** self.firmness
        bias: Floats = self.strength * (np.log(factors) - np.log(factors).mean())
        return bias.astype("f4")


def prior_from_pool(soft_labels: Floats, has_examples: bool) -> Prior:
    """Estimate the prior from the probabilities [U, N] that an unbiased scorer gives the pool."""
    masses = soft_labels.sum(axis=0, dtype=float) + _PSEUDO_TEXTS
    if not has_examples:
        return _shrunk_prior(masses**_SHARPENING_OF_NAMES)
    prior = _shrunk_prior(masses ** np.interp(len(masses), *_SHARPENING))
    return replace(prior, firmness=_POOL_PRIOR_FIRMNESS)


def softened_prior(prior: Prior, right: Mask) -> Prior:
    """Undo the sharpening of the pool's prior, as far as the held-out examples were `right`.

    A model's mistakes are what spreads its soft labels, so one that makes none sees the true
    shares.
    """
    error = ((~right).sum() + _PSEUDO_EXAMPLES * _FULL_POWER_ERROR) / (
        len(right) + _PSEUDO_EXAMPLES
    )
    power = float(np.interp(len(prior.shares), *_SHARPENING))
    wanted = float(np.interp(error, (0, _FULL_POWER_ERROR), (1, power)))
    return replace(_shrunk_prior(prior.shares ** (wanted / power)), firmness=prior.firmness)


def corrected_prior(prior: Prior, counts: Floats, expected: Floats) -> Prior:
    """Return the posterior, given each label's observed and expected counts of examples."""
    # Each share is wrong by a factor with a gamma prior, and each count is Poisson.
    factors = (_CONCENTRATION + counts) / (_CONCENTRATION + expected)
    return _shrunk_prior(prior.shares * factors)


def picked_share(support: Support, pool: Floats) -> float | None:
    """Return the share of the only label with examples, if those examples are unlike the pool.

    Seen from the pool's mean, half of that label's texts lie beyond its median example. So its
    share is twice the share of the pool that lies there too. In any other case, return None.
    """
    vectors = support.examples.vectors
    if (support.counts > 0).sum() != 1 or len(vectors) < _MIN_PICKED or len(pool) < _MIN_POOL:
        return None
    centre = pool.mean(axis=0)
    centred, total = vectors - centre, (vectors - centre).sum(axis=0)
    left_out = (centred * unit(total - centred)).sum(axis=1)
    beyond = int(((pool - centre) @ unit(total) >= np.median(left_out)).sum())
    share = 2 * (beyond + 1) / len(pool)
    return share if share < _PICKED_BELOW else None


def _shrunk_prior(weights: Floats) -> Prior:
    """Return a prior in these proportions, with shrinkage if a balanced sheet could give them."""
    shares, count = weights / weights.sum(), len(weights)
    divergence = float(shares @ np.log(count * shares))
    chance = _CHANCE_DIVERGENCE * count
    return Prior(shares, divergence**2 / (divergence**2 + chance**2))
