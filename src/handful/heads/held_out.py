"""Cross-validation: the folds, the out-of-fold scores, and the scale that calibrates them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from handful.core.arrays import Floats, Indices, Mask, softmax
from handful.heads.combiner import MISLABELLED

FOLDS = 5
# Further folds add little once this many examples have been scored.
ENOUGH = 300
_FACTORS = 1.05 ** np.arange(-110, 71)  # the multiples of the default scale that are tried
# The prior on the scale's logarithm is a Gaussian of this width, plus this flat floor. The floor
# lets examples with meaningless labels drive the confidence down to chance.
_PRIOR_WIDTH, _PRIOR_FLOOR = 0.7, 0.003


@dataclass(frozen=True)
class HeldOut:
    """The out-of-fold scores of some examples, with their true labels."""

    scores: Floats  # [n, N]
    targets: Indices  # [n]
    rows: Indices  # [n], their indices among all the examples

    @property
    def right(self) -> Mask:
        """Mark the examples whose highest score is for their own label."""
        right: Mask = self.scores.argmax(axis=1) == self.targets
        return right

    @property
    def truth(self) -> Mask:
        """Return the targets as a one-hot mask [n, N]."""
        truth: Mask = self.targets[:, None] == np.arange(self.scores.shape[1])
        return truth

    def log_likelihoods(self, scale: float) -> Floats:
        true = softmax(scale * self.scores)[np.arange(len(self.targets)), self.targets]
        likelihoods: Floats = np.log((1 - MISLABELLED) * true + MISLABELLED / self.scores.shape[1])
        return likelihoods

    def best_scale(self, default: float) -> float:
        """Return the factor that turns the scores into calibrated logits.

        It is the posterior mean, in logarithms, under a prior that is centred on `default`.
        """
        if not len(self.targets):
            return default
        prior = np.exp(-0.5 * (np.log(_FACTORS) / _PRIOR_WIDTH) ** 2) + _PRIOR_FLOOR
        evidence = [self.log_likelihoods(default * factor).sum() for factor in _FACTORS]
        return default * float(np.exp(softmax(np.log(prior) + evidence) @ np.log(_FACTORS)))


def folds_of(
    targets: Indices,
    label_count: int,
    most: int | None = None,
    enough: float = ENOUGH,
    lone: Mask | None = None,
) -> list[Mask]:
    """Return a mask for each stratified fold, which takes a fifth of every label's examples.

    A label's only example is held out only if `lone` [N] marks the label. No further fold is added
    once `enough` examples are held out. Where scoring is costly, `most` is a strict limit.
    """
    order = np.argsort(targets, kind="stable")
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order)) - np.searchsorted(targets[order], targets[order])
    can_hold_out = np.bincount(targets, minlength=label_count)[targets] > 1
    if lone is not None:
        # The examples are dealt across labels, or every lone example would be in the first fold.
        ranks = np.argsort(order)
        can_hold_out |= lone[targets]
    folds: list[Mask] = []
    for number in range(FOLDS):
        fold, taken = can_hold_out & (ranks % FOLDS == number), int(np.sum(folds))
        if most is not None:
            fold[np.flatnonzero(fold)[most - taken :]] = False
        if fold.any() and taken < enough:
            folds.append(fold)
    return folds


def rows_of(folds: list[Mask]) -> Indices:
    """Return the indices that the folds mark, fold after fold."""
    return np.concatenate([np.zeros(0, int), *map(np.flatnonzero, folds)])


def hold_out(
    targets: Indices, label_count: int, score: Callable[[Mask], Floats], most: int | None = None
) -> HeldOut:
    """Cross-validate. `score` takes a fold's mask, fits on the rest, and scores the fold."""
    folds = folds_of(targets, label_count, most)
    scores, rows = np.concatenate([np.zeros((0, label_count)), *map(score, folds)]), rows_of(folds)
    return HeldOut(scores, targets[rows], rows)
