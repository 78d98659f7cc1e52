"""What each example can tell a learner, given how it came to be labelled.

Every example shows what its label's texts are like. Only those that were picked without a look at
their label can speak for the class balance. Corrections are the hardest rows, and a model that
takes them for typical ones unlearns the easy ones.
"""

from dataclasses import dataclass

import numpy as np

from handful.core.arrays import Floats, Indices, Mask, sigmoid
from handful.core.embedded import text_key
from handful.core.examples import Examples

# A person who labels every row that they read gives at most about so many corrections for each
# prediction that they confirm. Any more than that were sought out.
_CORRECTIONS_A_CHECK = 2
# The variance of a quota's counts, as a share of their mean, and of random rows' beyond their
# Poisson variance, as a share of its square.
_QUOTA_VARIANCE, _LOPSIDED_VARIANCE = 0.08, 0.25
_LEFT_OUT_LOG_ODDS = 3.0  # against a quota of one, for each label that has no example


@dataclass(frozen=True)
class Roles:
    """Each array has an entry for each example."""

    is_typical: Mask  # false for a correction that was sought out
    is_reviewed: Mask  # whether a person saw its prediction, and corrected or confirmed it
    is_correction: Mask
    judges: Mask  # whether, held out, it shows how the model does on typical texts
    speaks: Floats  # from 0 to 1: how far it counts for the class balance

    @property
    def randomness(self) -> float:
        """From 0 to 1: how far the judges' labels come in the sheet's own shares."""
        return float(self.speaks[self.judges].mean()) if self.judges.any() else 0.0


def roles_of(examples: Examples) -> Roles:
    targets, count = np.array(examples.targets, int), len(examples.labels)
    chosen = np.array([examples.selections.get(text, "unknown") for text in examples.texts], str)
    is_correction, is_checked = chosen == "correction", chosen == "checked"
    corrections = sorted(np.flatnonzero(is_correction), key=lambda at: text_key(examples.texts[at]))
    is_typical = np.ones(len(targets), bool)
    is_typical[corrections[_CORRECTIONS_A_CHECK * int(is_checked.sum()) :]] = False
    is_reviewed = is_correction | is_checked | (chosen == "bulk")
    judges = chosen != "bulk" if is_typical.all() else ~is_reviewed
    speaks = np.isin(chosen, ["random", "doubt"]).astype(float)
    is_unsure = judges & (is_reviewed | (chosen == "unknown"))
    speaks[is_unsure] = 1 - quota_probability(np.bincount(targets[is_unsure], minlength=count))
    # A label that has nothing else to start from needs its corrections.
    labels = zip(examples.labels, examples.names(), strict=True)
    worded = [at for at, (y, name) in enumerate(labels) if name or y in examples.descriptions]
    is_typical |= ~np.isin(targets, [*worded, *targets[is_typical]])
    return Roles(is_typical, is_reviewed, is_correction, judges, speaks)


def quota_probability(counts: Indices) -> float:
    """Return the probability that so many examples of each label were meant to be equally many.

    It weighs two normal models of the counts, a narrow one and a wide one. It is scaled to be 1 for
    equal counts, which say nothing of the balance even if they are random.
    """
    taught = counts[counts > 0]
    if len(taught) < 2:
        return float(not len(taught))
    mean = taught.mean()
    narrow, wide = _QUOTA_VARIANCE * mean, mean + _LOPSIDED_VARIANCE * mean**2
    if_equal = (len(taught) - 1) * np.log(wide / narrow) / 2
    log_odds = if_equal - np.square(taught - mean).sum() * (1 / narrow - 1 / wide) / 2
    # A few random rows among many labels are equal in number too, but they leave labels out.
    log_odds -= (len(counts) - len(taught)) * _LEFT_OUT_LOG_ODDS / mean**2
    return float(sigmoid(log_odds) / sigmoid(if_equal))
