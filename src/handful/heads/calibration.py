"""What held-out examples decide: the class balance, the confidence, and a regression's weight."""

from dataclasses import dataclass, replace

import numpy as np

from handful.core.arrays import Floats, Indices, Mask, softmax
from handful.core.decisions import Scope
from handful.core.labels import Label
from handful.heads.cosine import CosineScorer
from handful.heads.head_input import HeadInput
from handful.heads.held_out import ENOUGH, HeldOut
from handful.heads.instant import held_out_scores, plain_held_out, solve_head
from handful.heads.prior import Prior, corrected_prior, is_quota, softened_prior
from handful.heads.regression import MOST_EXAMPLES, Regression, fit_regression
from handful.heads.settings import HeadSettings
from handful.heads.support import NO_POOL, Support

# Below this many examples, and this many a label, a regression gained nothing in development.
_REGRESSION_FROM, _REGRESSION_FROM_A_LABEL = 100, 8
_LOOK_TEXTS = 20  # what the first look is worth beside the pool, so that a tiny pool shows little
_REGRESSION_WEIGHTS = (0.0, 1.0, 2.0, 3.0, 4.0, 6.0)


@dataclass(frozen=True)
class Calibration:
    labels: tuple[Label, ...]
    mix: tuple[float, ...]
    scope: Scope
    prior: Prior
    scale: float  # from cosines to logits
    uses_pool: bool = True
    regression: Regression | None = None  # its scores are logits
    held_out: HeldOut | None = None  # with probabilities as its scores
    held_keys: tuple[bytes, ...] = ()  # of those examples, if they leaned towards the balance
    trial_scale: float = 1.0  # at which they did
    solved: CosineScorer | None = None  # by a solve under it, from which the next can start


def has_regression(counts: Indices) -> bool:
    return int(counts.sum()) >= max(_REGRESSION_FROM, _REGRESSION_FROM_A_LABEL * len(counts))


@dataclass(frozen=True)
class Trial:
    """Holds examples out from the label vectors and from the class balance alike."""

    support: Support
    pool: Floats
    settings: HeadSettings
    look: Prior  # before any example is counted
    scale: float
    expected: HeldOut | None = None  # probabilities under `look`, if the examples are counted

    def count_examples(self) -> "Trial":
        """Let the examples correct the balance, by how far their labels surprise the model."""
        held = plain_held_out(self.support, self.settings)
        look = replace(softened_prior(self.look, held.right), strength=1.0)
        if not len(self.pool):
            scores = np.broadcast_to(look.shares, held.scores.shape)
            return replace(self, expected=replace(held, scores=scores))
        cosines = solve_head(self.support, NO_POOL, self.settings).scores(self.pool)
        leaning = look.bias(self.scale * cosines) / self.scale
        scale = replace(held, scores=held.scores + leaning).best_scale(self.scale)
        bias = look.bias(scale * cosines)
        masses = (
            softmax(scale * cosines + bias).sum(axis=0, dtype=float) + _LOOK_TEXTS * look.shares
        )
        look = Prior(masses / masses.sum())
        expected = replace(held, scores=softmax(scale * held.scores + bias))
        return replace(self, look=look, expected=expected)

    def prior(self, without: Mask | None = None) -> Prior:
        if (held := self.expected) is None:
            return self.look
        kept = np.ones(len(held.rows), bool) if without is None else ~without[held.rows]
        counts = np.bincount(held.targets[kept], minlength=self.support.label_count)
        return corrected_prior(self.look, counts, held.scores[kept].sum(axis=0))

    def held_out(self, uses_pool: bool, enough: float = ENOUGH) -> HeldOut:
        """Cosines, leaning towards the balance."""

        def score(rest: Support, held: Mask) -> Floats:
            vectors, prior = self.support.examples.vectors[held], self.prior(held)
            # They join the pool, since its texts draw the labels towards themselves.
            texts = np.concatenate([self.pool, vectors]) if uses_pool else NO_POOL
            scorer = solve_head(rest, texts, self.settings, prior)
            # Examples in equal numbers are scored best without the bias that suits the sheet.
            if is_quota(self.support.counts):
                return scorer.scores(vectors)
            logits = self.scale * scorer.scores(self.pool) if len(self.pool) else NO_POOL
            return scorer.scores(vectors) + prior.bias(logits) / self.scale

        return held_out_scores(self.support, score, enough)


def with_regression(calibration: Calibration, given: HeadInput, held: HeldOut) -> Calibration:
    """Add a regression on held-out examples' mistakes, weighted by how far it helps on others."""
    held = held.first(MOST_EXAMPLES)
    texts = [given.examples.texts[row] for row in held.rows]
    mistakes = -softmax(held.scores)
    mistakes[np.arange(len(texts)), held.targets] += 1
    regression = fit_regression(given.features(texts, calibration.mix), mistakes)
    trials = {
        w: replace(held, scores=held.scores + w * regression.left_out) for w in _REGRESSION_WEIGHTS
    }
    weight = max(trials, key=lambda weight: trials[weight].log_likelihoods(1).sum())
    if not weight:
        return calibration
    return replace(calibration, regression=regression.scaled(weight), held_out=trials[weight])
