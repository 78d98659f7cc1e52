"""The cross-validation of one fit: its examples in folds, and the vectors that its blocks need."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from handful.core.arrays import Floats, Indices, Mask
from handful.core.machine import one_to_a_core
from handful.heads.head_input import HeadInput
from handful.heads.held_out import FOLDS, HeldOut, folds_of, rows_of
from handful.heads.prototypes import default_scale, solve_head
from handful.heads.selection import Roles
from handful.heads.settings import HeadSettings
from handful.heads.support import NO_POOL, Support, support_of


@dataclass(frozen=True)
class Trial:
    """The examples of one fit under one mix of the views, divided into folds."""

    given: HeadInput
    settings: HeadSettings
    roles: Roles
    mix: tuple[float, ...]
    enough: float  # no further fold is made once this many examples are held out

    @cached_property
    def support(self) -> Support:
        """Return the vectors of the labels' wordings and of every example, corrections included."""
        return support_of(self.given.examples, self.given.embedded, self.mix)

    @cached_property
    def typical(self) -> Support:
        """Return the support without the corrections that were sought out."""
        return self.support.without(~self.roles.is_typical)

    @cached_property
    def pool(self) -> Floats:
        """Return the vectors [U, d] of the unlabelled texts."""
        pool = self.given.pool
        return pool.vectors(self.mix) if pool else self.support.examples.vectors[:0]

    @cached_property
    def folds(self) -> list[Mask]:
        """Return a mask for each fold, which marks the examples that it holds out."""
        support, label_count = self.support, self.support.label_count
        targets, is_typical = support.examples.targets, self.roles.is_typical
        # A label's only example is held out too if the label has a name or a description. Never
        # scoring the rare labels would flatter the model.
        worded = [*support.names.targets, *support.descriptions.targets]
        has_wording = np.isin(np.arange(label_count), worded)
        if is_typical.all():
            return folds_of(targets, label_count, None, self.enough, has_wording)
        # Corrections are dealt separately, so that a new one changes no other example's fold.
        folds = np.zeros((FOLDS, len(targets)), bool)
        for rows, lone in ((is_typical, has_wording), (~is_typical, np.ones(label_count, bool))):
            for number, fold in enumerate(
                folds_of(targets[rows], label_count, None, self.enough, lone)
            ):
                folds[number, rows] = fold
        return [fold for fold in folds if fold.any()]

    @cached_property
    def rows(self) -> Indices:
        """Return the indices of the held-out examples, fold after fold."""
        return rows_of(self.folds)

    def held_out(self, score: Callable[[Mask], Floats]) -> HeldOut:
        """Return the out-of-fold scores. `score` takes a fold's mask and scores its examples."""
        empty = np.zeros((0, self.support.label_count), "f4")
        scores = np.concatenate([empty, *one_to_a_core(score, self.folds)])
        return HeldOut(scores, self.support.examples.targets[self.rows], self.rows)

    def baseline_held_out(self, left_out: Mask) -> HeldOut:
        """Return the out-of-fold cosines of prototypes made without the pool and `left_out`."""

        def score(fold: Mask) -> Floats:
            scorer = solve_head(self.support.without(fold | left_out), NO_POOL, self.settings)
            return scorer.scores(self.support.examples.vectors[fold])

        return self.held_out(score)

    @cached_property
    def baseline(self) -> HeldOut:
        """Return the out-of-fold cosines from the typical examples and the wordings alone."""
        return self.baseline_held_out(~self.roles.is_typical)

    @cached_property
    def is_representative(self) -> Mask:
        """Mark the held-out examples that show how well the model does on typical texts."""
        return np.asarray(self.roles.is_representative[self.rows])

    def advantage(self, challenger: Floats, incumbent: Floats) -> float:
        """Return how much better one set of out-of-fold cosines is, in standard errors.

        The two are compared by their log-likelihoods on the representative examples.
        """
        rows = self.is_representative
        if rows.sum() < 2:
            return 0.0
        scale = default_scale(self.support.label_count)

        def log_likelihoods(cosines: Floats) -> Floats:
            held_out = HeldOut(cosines[rows], self.baseline.targets[rows], self.rows[rows])
            return held_out.log_likelihoods(held_out.best_scale(scale))

        gains = log_likelihoods(challenger) - log_likelihoods(incumbent)
        return float(gains.mean() * np.sqrt(len(gains)) / max(gains.std(ddof=1), 1e-9))
