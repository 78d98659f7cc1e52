"""What examples say of a scorer when they are held out from it in turn."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from handful.core.arrays import Floats, Indices, Mask, softmax
from handful.heads.combiner import MISLABELLED

FOLDS = 5
# Further folds add little once this many examples have been scored.
ENOUGH = 300
_FACTORS = 1.05 ** np.arange(-110, 71)
# The prior on the logarithm of the scale, and the share of it that is flat, which lets examples
# with meaningless labels drive the confidence down to chance.
_PRIOR_WIDTH, _PRIOR_FLOOR = 0.7, 0.003


@dataclass(frozen=True)
class HeldOut:
    scores: Floats  # [n, N]
    targets: Indices  # [n]
    rows: Indices  # [n], places among the examples

    @property
    def right(self) -> Mask:
        right: Mask = self.scores.argmax(axis=1) == self.targets
        return right

    @property
    def truth(self) -> Mask:
        truth: Mask = self.targets[:, None] == np.arange(self.scores.shape[1])
        return truth

    def log_likelihoods(self, scale: float) -> Floats:
        true = softmax(scale * self.scores)[np.arange(len(self.targets)), self.targets]
        likelihoods: Floats = np.log((1 - MISLABELLED) * true + MISLABELLED / self.scores.shape[1])
        return likelihoods

    def best_scale(self, usual: float) -> float:
        """The scale that makes the scores into honest logits. Without evidence, it is `usual`."""
        if not len(self.targets):
            return usual
        prior = np.exp(-0.5 * (np.log(_FACTORS) / _PRIOR_WIDTH) ** 2) + _PRIOR_FLOOR
        evidence = [self.log_likelihoods(usual * factor).sum() for factor in _FACTORS]
        return usual * float(np.exp(softmax(np.log(prior) + evidence) @ np.log(_FACTORS)))


def folds_of(
    targets: Indices,
    label_count: int,
    most: int | None = None,
    enough: float = ENOUGH,
    lone: Mask | None = None,
) -> list[Mask]:
    """Mark the examples of each fold, which takes a fifth of every label's.

    A label's only example is taken only if `lone` [N] marks the label. Where scoring is costly,
    `most` limits how many are held out in all.
    """
    order = np.argsort(targets, kind="stable")
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order)) - np.searchsorted(targets[order], targets[order])
    spare = np.bincount(targets, minlength=label_count)[targets] > 1
    if lone is not None:  # dealt in turn, or every lone example would be in the first fold
        ranks, spare = np.argsort(order), spare | lone[targets]
    folds: list[Mask] = []
    for fold in range(FOLDS):
        held, taken = spare & (ranks % FOLDS == fold), int(np.sum(folds))
        if most is not None:
            held[np.flatnonzero(held)[most - taken :]] = False
        if held.any() and taken < enough:
            folds.append(held)
    return folds


def rows_of(folds: list[Mask]) -> Indices:
    return np.concatenate([np.zeros(0, int), *map(np.flatnonzero, folds)])


def hold_out(
    targets: Indices, label_count: int, score: Callable[[Mask], Floats], most: int | None = None
) -> HeldOut:
    """Cross-validate. `score` fits on the examples that are not marked, and scores the others."""
    folds = folds_of(targets, label_count, most)
    scores, rows = np.concatenate([np.zeros((0, label_count)), *map(score, folds)]), rows_of(folds)
    return HeldOut(scores, targets[rows], rows)
