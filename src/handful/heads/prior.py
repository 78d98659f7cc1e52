"""Learning the class balance, and leaning a scorer towards it.

The unlabelled texts say how common each label seems. Held-out examples correct that prior: a label
that people gave more often than the model expected is commoner than it seems.
That holds for random rows and for rows picked by their text, but not for five examples a label.
"""

from dataclasses import dataclass, replace

import numpy as np

from handful.core.arrays import Floats, Mask, softmax, unit
from handful.core.balance import Balance
from handful.heads.support import Support

# These were chosen on the development sheets, beside the suite's tasks in equal shares.
# Soft labels are spread too evenly, and more so among more labels. A power undoes that: these are
# the numbers of labels and their powers, and then the power where there are only names.
_SHARPENING, _SHARPENING_OF_NAMES = ([2, 3, 8], [1.05, 1.15, 1.45]), 1.4
# The power suits a model that is wrong on this share of held-out examples, or more. So many
# imagined examples at that rate keep a few real ones from settling it.
_CONFUSED, _IMAGINED = 0.4, 2
# For each label, how far from equal shares a balanced pool can look, as a KL divergence.
_CHANCE_DIVERGENCE = 0.007
_EVEN_TEXTS = 3  # added to each label, so that a small pool shows little
# The concentration of the gamma prior on each label's share, in examples.
_CONCENTRATION = 4.0
# The weight of a share's logarithm in the bias, where there are too few texts to match.
_LEAN = 0.5
# Shares that no example was counted for must not overrule texts that the examples make clear.
_POOL_PRIOR_FIRMNESS = 0.82
_MATCHING_STEPS = 20
# Fewer texts than this need not be in the shares of the sheet that they come from.
TEXTS_A_LABEL = 10
# Random rows of one label hardly ever seem to be of a label that is rarer than this.
_PICKED_BELOW, _FEWEST_PICKED, _FEWEST_TEXTS = 0.4, 3, 50


@dataclass(frozen=True)
class Prior:
    shares: Floats  # [N]
    strength: float = 1.0  # from 0 to 1: how sure it is that the shares are not all equal
    firmness: float = 1.0  # from 0 to 1: how closely texts are held to the shares

    @classmethod
    def fixed(cls, balance: Balance) -> "Prior":
        """Equal shares favour no label. They are not forced on a sheet, as stated ones are."""
        return cls(np.array(balance.shares), float(balance.source == "stated"))

    def bias(self, logits: Floats) -> Floats:
        """[N], to add to logits. It moves some texts, with logits [T, N], towards the shares."""
        usual = (self.shares * len(self.shares)) ** _LEAN
        factors = usual
        if len(logits) >= TEXTS_A_LABEL * len(self.shares) and self.strength:
            odds = softmax(logits) + np.float32(1e-12)
            for _ in range(_MATCHING_STEPS):  # Sinkhorn's iteration, unbalanced
                matching = self.shares * len(odds) / (1 / (odds @ factors.astype("f4")) @ odds)
                factors = usual * (matching / usual) ** self.firmness
        bias: Floats = self.strength * (np.log(factors) - np.log(factors).mean())
        return bias.astype("f4")


def prior_from_pool(soft_labels: Floats, has_examples: bool) -> Prior:
    """From the probabilities [U, N] that a scorer without a bias gives the unlabelled texts."""
    masses = soft_labels.sum(axis=0, dtype=float) + _EVEN_TEXTS
    if not has_examples:
        return _prior_beyond_chance(masses**_SHARPENING_OF_NAMES)
    prior = _prior_beyond_chance(masses ** np.interp(len(masses), *_SHARPENING))
    return replace(prior, firmness=_POOL_PRIOR_FIRMNESS)


def softened_prior(prior: Prior, right: Mask) -> Prior:
    """Take back the sharpening of the pool's prior, as far as held-out examples were `right`.

    It is a model's mistakes that spread its soft labels, so one that makes none sees true shares.
    """
    error = ((~right).sum() + _IMAGINED * _CONFUSED) / (len(right) + _IMAGINED)
    power = float(np.interp(len(prior.shares), *_SHARPENING))
    wanted = float(np.interp(error, (0, _CONFUSED), (1, power)))
    return replace(_prior_beyond_chance(prior.shares ** (wanted / power)), firmness=prior.firmness)


def corrected_prior(prior: Prior, counts: Floats, expected: Floats) -> Prior:
    """Correct the shares by the `counts` of examples, where the model `expected` so many."""
    # Each share is wrong by a factor with a gamma prior, and each count is Poisson.
    factors = (_CONCENTRATION + counts) / (_CONCENTRATION + expected)
    return _prior_beyond_chance(prior.shares * factors)


def picked_share(support: Support, pool: Floats) -> float | None:
    """Where all examples have one label and are unlike the pool, that label's share.

    Half of its texts lie beyond its median example, seen from the pool's mean. So its share is
    twice that of the pool's texts which lie there too.
    """
    vectors = support.examples.vectors
    if (
        (support.counts > 0).sum() != 1
        or len(vectors) < _FEWEST_PICKED
        or len(pool) < _FEWEST_TEXTS
    ):
        return None
    centre = pool.mean(axis=0)
    centred, total = vectors - centre, (vectors - centre).sum(axis=0)
    left_out = (centred * unit(total - centred)).sum(axis=1)
    beyond = int(((pool - centre) @ unit(total) >= np.median(left_out)).sum())
    share = 2 * (beyond + 1) / len(pool)
    return share if share < _PICKED_BELOW else None


def _prior_beyond_chance(weights: Floats) -> Prior:
    """Shares count as far as they are further from equal than a balanced sheet would look."""
    shares, count = weights / weights.sum(), len(weights)
    divergence = float(shares @ np.log(count * shares))
    chance = _CHANCE_DIVERGENCE * count
    return Prior(shares, divergence**2 / (divergence**2 + chance**2))
