"""A model's examples, seen by an encoder that was not trained on them."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import inf

import numpy as np

from handful.core.arrays import Floats, softmax
from handful.core.embedded import Encoder
from handful.core.examples import Examples
from handful.heads.cosine import CosineScorer
from handful.heads.held_out import HeldOut
from handful.heads.instant import default_scale, held_out_scores, solve_head
from handful.heads.settings import HeadSettings
from handful.heads.support import NO_POOL, Support


@dataclass(frozen=True)
class Diagnostics:
    examples: Examples
    support: Support
    encoder: Encoder  # for the single words that the findings try
    mix: tuple[float, ...]

    @cached_property
    def scorer(self) -> CosineScorer:
        return solve_head(self.support, NO_POOL, HeadSettings())

    @cached_property
    def held_out(self) -> HeldOut:
        """Every example whose label has another. Its scores are probabilities."""
        held = held_out_scores(self.support, NO_POOL, HeadSettings(), enough=inf)
        scale = held.best_scale(default_scale(self.support.label_count))
        return replace(held, scores=softmax(scale * held.scores))

    @property
    def label_probabilities(self) -> Floats:
        """The probability of each held-out example's own label. The lowest is most suspect."""
        held = self.held_out
        return held.scores[np.arange(len(held.rows)), held.targets]
