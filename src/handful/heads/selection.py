"""What each example may be used for, given how it came to be labelled.

Every example shows what its label's texts are like, but only one that was chosen without regard to
its label is evidence of the class balance. Corrections are the hardest rows, and a model that takes
them for typical ones gets worse on the easy ones.
"""

from dataclasses import dataclass

import numpy as np

from handful.core.arrays import Floats, Indices, Mask, sigmoid
from handful.core.embedded import text_key
from handful.core.examples import Examples

# A person who labels every row that they read makes at most about this many corrections for each
# prediction that they confirm. Any further corrections are taken to have been sought out.
_CORRECTIONS_PER_CHECK = 2
# The variance of the labels' counts in a quota, as a share of their mean.
_QUOTA_VARIANCE = 0.08
# The variance of random rows' counts beyond a Poisson's, as a share of their squared mean.
_OVERDISPERSION = 0.25
# Each label without an example adds these log-odds against a quota of one example a label.
_LEFT_OUT_LOG_ODDS = 3.0


@dataclass(frozen=True)
class Roles:
    """What each example may be used for. Each array has an entry for each example."""

    is_typical: Mask  # false for a correction that was sought out
    is_reviewed: Mask  # whether a person saw its prediction, and corrected or confirmed it
    is_correction: Mask
    # Whether its out-of-fold score shows how well the model does on typical texts.
    is_representative: Mask
    balance_weights: Floats  # from 0 to 1: how much it counts as evidence of the class balance

    @property
    def randomness(self) -> float:
        """Return how far the representative examples are a random sample, from 0 to 1."""
        if not self.is_representative.any():
            return 0.0
        return float(self.balance_weights[self.is_representative].mean())


def roles_of(examples: Examples) -> Roles:
    targets, label_count = np.array(examples.targets, int), len(examples.labels)
    selections = np.array(
        [examples.selections.get(text, "unknown") for text in examples.texts], str
    )
    is_correction, is_checked = selections == "correction", selections == "checked"
    corrections = sorted(np.flatnonzero(is_correction), key=lambda at: text_key(examples.texts[at]))
    is_typical = np.ones(len(targets), bool)
    is_typical[corrections[_CORRECTIONS_PER_CHECK * int(is_checked.sum()) :]] = False
    is_reviewed = is_correction | is_checked | (selections == "bulk")
    is_representative = selections != "bulk" if is_typical.all() else ~is_reviewed
    balance_weights = np.isin(selections, ["random", "doubt"]).astype(float)
    may_be_quota = is_representative & (is_reviewed | (selections == "unknown"))
    balance_weights[may_be_quota] = 1 - quota_probability(
        np.bincount(targets[may_be_quota], minlength=label_count)
    )
    # A label with no name, description or other example has only its corrections to start from.
    labels = zip(examples.labels, examples.names(), strict=True)
    worded = [at for at, (y, name) in enumerate(labels) if name or y in examples.descriptions]
    is_typical |= ~np.isin(targets, [*worded, *targets[is_typical]])
    return Roles(is_typical, is_reviewed, is_correction, is_representative, balance_weights)


def quota_probability(counts: Indices) -> float:
    """Return the probability that these counts of examples were meant to be equal for all labels.

    It compares two normal models of the counts, a narrow one and a wide one. The result is scaled
    to be 1 for equal counts, which say nothing of the balance even if the rows were random.
    """
    nonzero = counts[counts > 0]
    if len(nonzero) < 2:
        return float(not len(nonzero))
    mean = nonzero.mean()
    narrow, wide = _QUOTA_VARIANCE * mean, mean + _OVERDISPERSION * mean**2
    log_odds_if_equal = (len(nonzero) - 1) * np.log(wide / narrow) / 2
    log_odds = log_odds_if_equal - np.square(nonzero - mean).sum() * (1 / narrow - 1 / wide) / 2
    # A few random rows among many labels can be equal in number too, but they leave labels out.
    log_odds -= (len(counts) - len(nonzero)) * _LEFT_OUT_LOG_ODDS / mean**2
    return float(sigmoid(log_odds) / sigmoid(log_odds_if_equal))
