"""What another package needs to add a method. docs/architecture.md has an example."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from handful.core.arrays import Floats, Indices, Mask
from handful.core.errors import HandfulError
from handful.core.model import Head
from handful.core.settings import Settings
from handful.heads.estimate import estimate_from
from handful.heads.head_input import HeadInput
from handful.heads.held_out import hold_out
from handful.heads.linear import LinearScorer
from handful.heads.prototypes import default_scale
from handful.heads.scope import fit_scope
from handful.heads.settings import HeadSettings
from handful.heads.support import Points, support_of
from handful.methods.method import Capabilities, FrozenMethod

__all__ = ["Capabilities", "LabelledVectors", "LinearMethod", "Settings"]


@dataclass(frozen=True)
class LabelledVectors:
    """The unit vectors to learn from. Descriptions count as examples, so no label has none."""

    vectors: Floats  # [n, d]
    targets: Indices  # [n], from 0 to `label_count - 1`
    label_count: int
    unlabelled: Floats  # [U, d]; empty unless the method states that capability


class LinearMethod(FrozenMethod):
    """A method that gives one label a row, by scores that are linear in a text's vector.

    Handful adds the calibration, the estimate of accuracy and abstention. The model is saved as
    plain arrays, so it predicts where the plug-in is not installed.
    """

    @abstractmethod
    def solve(self, examples: LabelledVectors, settings: Any) -> tuple[Floats, Floats]:
        """Return the weights [N, d] and the biases [N]. It is called again for each fold."""

    def fit(self, given: HeadInput, settings: Any) -> Head:
        if not given.examples.kind.is_single:
            raise HandfulError("A linear method gives one label a row. Choose another method.")
        support = support_of(given.examples, given.embedded)
        examples, described, label_count = (
            support.examples,
            support.descriptions,
            support.label_count,
        )
        pool = given.pool.vectors() if given.pool else examples.vectors[:0]

        def solve_for(kept: Points) -> tuple[Floats, Floats]:
            vectors = np.concatenate([kept.vectors, described.vectors])
            targets = np.concatenate([kept.targets, described.targets])
            return self.solve(LabelledVectors(vectors, targets, label_count, pool), settings)

        def score(fold: Mask) -> Floats:
            weights, bias = solve_for(examples.select(~fold))
            return examples.vectors[fold] @ weights.T + bias

        held_out = hold_out(examples.targets, label_count, score)
        scale = held_out.best_scale(default_scale(label_count))
        weights, bias = (np.asarray(scale * array, "f4") for array in solve_for(examples))
        scorer = LinearScorer(weights, bias, centre=np.zeros(weights.shape[1], "f4"))
        scope = fit_scope(support, HeadSettings(), given.other)
        return Head(scorer, scope, estimate=estimate_from(held_out.right))
