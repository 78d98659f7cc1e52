"""A model's examples, seen by an encoder that was not trained on them."""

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
    examples: Examples  # as they were written; `given` has the part of each that is read
    given: HeadInput
    learner: Learner
    encoder: Encoder  # for the single words that the findings try

    @property
    def mix(self) -> tuple[float, ...]:
        return self._calibration.mix

    @cached_property
    def support(self) -> Support:
        return support_of(self.given.examples, self.given.embedded, self.mix)

    @cached_property
    def label_vectors(self) -> CosineScorer:
        """From the examples and names alone."""
        return solve_head(self.support, NO_POOL, self.learner.settings)

    @property
    def held_out(self) -> HeldOut:
        """Every example whose label has another. Its scores are probabilities."""
        assert self._calibration.held_out is not None
        return self._calibration.held_out

    @property
    def label_probabilities(self) -> Floats:
        """The probability of each held-out example's own label. The lowest is most suspect."""
        held = self.held_out
        return held.scores[np.arange(len(held.rows)), held.targets]

    @cached_property
    def _calibration(self) -> Calibration:
        one_label = replace(self.given, examples=replace(self.given.examples, kind=AnswerKind.ONE))
        with suppress_notices():  # the fit has said it all
            return self.learner.calibrate(one_label, enough=inf)
