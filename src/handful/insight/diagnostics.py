"""Held-out scores of a model's examples, from an encoder that was not trained on them."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import inf

import numpy as np

from handful.core.answers import AnswerKind
from handful.core.arrays import Floats
from handful.core.embedded import Encoder
from handful.core.examples import Examples
from handful.core.notices import suppress_notices
from handful.heads.calibration import Calibration
from handful.heads.cosine import CosineScorer
from handful.heads.head_input import HeadInput
from handful.heads.held_out import HeldOut
from handful.heads.learner import Learner
from handful.heads.prototypes import solve_head
from handful.heads.support import NO_POOL, Support, support_of


@dataclass(frozen=True)
class Diagnostics:
    examples: Examples  # as they were written; `given` has the part of each that the model reads
    given: HeadInput
    learner: Learner
    encoder: Encoder  # embeds the single words that tell two labels apart

    @property
    def mix(self) -> tuple[float, ...]:
        return self._calibration.mix

    @cached_property
    def support(self) -> Support:
        return support_of(self.given.examples, self.given.embedded, self.mix)

    @cached_property
    def label_vectors(self) -> CosineScorer:
        """The label vectors, fitted to the examples and the labels' names without any pool."""
        return solve_head(self.support, NO_POOL, self.learner.settings)

    @property
    def held_out(self) -> HeldOut:
        """Out-of-fold probabilities for every example whose label has another example."""
        assert self._calibration.held_out is not None
        return self._calibration.held_out

    @property
    def label_probabilities(self) -> Floats:
        """The probability of each held-out example's own label. The lowest is most suspect."""
        held_out = self.held_out
        return held_out.scores[np.arange(len(held_out.rows)), held_out.targets]

    @cached_property
    def _calibration(self) -> Calibration:
        one_label = replace(self.given, examples=replace(self.given.examples, kind=AnswerKind.ONE))
        with suppress_notices():  # The fit has already given these notices.
            return self.learner.calibrate(one_label, enough=inf)
