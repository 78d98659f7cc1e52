"""What examples say of a head when they are held out from it in turn."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from handful.heads.cosine import CosineScorer
from handful.heads.support import Support
from handful.model import Floats, Indices, softmax

_FOLDS = 5
# Further folds add little once this many examples have been scored.
_ENOUGH = 300
_SCALES = np.geomspace(0.05, 100, 150)
# The prior on the logarithm of the scale, and the share of it that is flat, which lets examples
# with meaningless labels drive the confidence down to chance.
_PRIOR_WIDTH, _PRIOR_FLOOR = 0.45, 0.003


@dataclass(frozen=True)
class HeldOut:
    cosines: Floats  # [n, N]
    targets: Indices  # [n]

    def log_likelihoods(self, scale: float) -> Floats:
        own = softmax(scale * self.cosines)[np.arange(len(self.targets)), self.targets]
        # One mislabelled example must not decide the scale.
        likelihoods: Floats = np.log(0.99 * own + 0.01 / self.cosines.shape[1])
        return likelihoods

    def best_scale(self) -> float:
        """The scale that makes cosines into honest logits."""
        usual = 6 + 3 * np.log(self.cosines.shape[1])  # a line through the development sets' best
        prior = np.exp(-0.5 * (np.log(_SCALES / usual) / _PRIOR_WIDTH) ** 2) + _PRIOR_FLOOR
        evidence = [self.log_likelihoods(scale).sum() for scale in _SCALES]
        return float(_SCALES[np.argmax(np.log(prior) + evidence)])


def hold_out(support: Support, fit: Callable[[Support], CosineScorer]) -> HeldOut:
    """Each fold takes a fifth of every label's examples. A label's only example is never taken."""
    examples = support.examples
    order = np.argsort(examples.targets, kind="stable")
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order)) - np.searchsorted(*[examples.targets[order]] * 2)
    spare = support.counts[examples.targets] > 1
    cosines, targets = [np.zeros((0, support.label_count))], [examples.targets[:0]]
    for fold in range(_FOLDS):
        held = spare & (ranks % _FOLDS == fold)
        if held.any() and sum(map(len, targets)) < _ENOUGH:
            cosines.append(fit(support.without(held)).scores(examples.vectors[held]))
            targets.append(examples.targets[held])
    return HeldOut(np.concatenate(cosines), np.concatenate(targets))
