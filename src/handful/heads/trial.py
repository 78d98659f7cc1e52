"""The examples of one fit, in folds, with all that its blocks are made from."""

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
    given: HeadInput
    settings: HeadSettings
    roles: Roles
    mix: tuple[float, ...]
    enough: float  # held-out examples, after which no further fold is scored

    @cached_property
    def support(self) -> Support:
        """Every example, the corrections too."""
        return support_of(self.given.examples, self.given.embedded, self.mix)

    @cached_property
    def typical(self) -> Support:
        return self.support.without(~self.roles.is_typical)

    @cached_property
    def pool(self) -> Floats:
        pool = self.given.pool
        return pool.vectors(self.mix) if pool else self.support.examples.vectors[:0]

    @cached_property
    def folds(self) -> list[Mask]:
        # Leaving out the rare labels' only examples would flatter the model.
        support, count = self.support, self.support.label_count
        worded = np.isin(np.arange(count), [*support.names.targets, *support.descriptions.targets])
        targets, is_typical = support.examples.targets, self.roles.is_typical
        if is_typical.all():
            return folds_of(targets, count, None, self.enough, worded)
        # Corrections are dealt apart, so that a new one moves no other example to another fold.
        folds = np.zeros((FOLDS, len(targets)), bool)
        for rows, lone in ((is_typical, worded), (~is_typical, np.ones(count, bool))):
            for fold, held in zip(
                folds, folds_of(targets[rows], count, None, self.enough, lone), strict=False
            ):
                fold[rows] = held
        return [fold for fold in folds if fold.any()]

    @cached_property
    def rows(self) -> Indices:
        """The places of the examples that are held out."""
        return rows_of(self.folds)

    def held_out(self, score: Callable[[Mask], Floats]) -> HeldOut:
        """Score each fold, given the marks of its examples."""
        nothing = np.zeros((0, self.support.label_count), "f4")
        scores = np.concatenate([nothing, *one_to_a_core(score, self.folds)])
        return HeldOut(scores, self.support.examples.targets[self.rows], self.rows)

    def plain_held_out(self, left_out: Mask) -> HeldOut:
        """Return the cosines of prototypes that learn neither from the pool nor from `left_out`."""

        def score(held: Mask) -> Floats:
            scorer = solve_head(self.support.without(held | left_out), NO_POOL, self.settings)
            return scorer.scores(self.support.examples.vectors[held])

        return self.held_out(score)

    @cached_property
    def plain(self) -> HeldOut:
        """From the typical examples and the names alone."""
        return self.plain_held_out(~self.roles.is_typical)

    @cached_property
    def judges(self) -> Mask:
        """Which of the held-out examples show how the model does on typical texts."""
        judges: Mask = self.roles.judges[self.rows]
        return judges

    def lead(self, rival: Floats, usual: Floats) -> float:
        """Return how much better the rival's cosines fit the judges, in standard errors."""
        if self.judges.sum() < 2:
            return 0.0
        targets, scale = self.plain.targets[self.judges], default_scale(self.support.label_count)
        both = (HeldOut(scores[self.judges], targets, self.rows) for scores in (rival, usual))
        gains = np.subtract(*(held.log_likelihoods(held.best_scale(scale)) for held in both))
        return float(gains.mean() * np.sqrt(len(gains)) / max(gains.std(ddof=1), 1e-9))
