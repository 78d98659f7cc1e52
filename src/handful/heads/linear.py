"""The scorer for the published rules of prediction, all of which are linear in a text's vector."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from handful.core.arrays import Floats, unit
from handful.core.embedded import Features


@dataclass(frozen=True)
class LinearScorer:
    """A scorer whose logits are v @ weights.T + bias.

    If there is a centre, v is first replaced by unit(v - centre).
    """

    kind: ClassVar[str] = "linear"
    needs_states: ClassVar[bool] = False

    weights: Floats  # [N, d]
    bias: Floats  # [N]
    centre: Floats | None = None  # [d]

    @classmethod
    def nearest(cls, points: Floats, centre: Floats | None = None) -> Self:
        """Return the scorer that chooses the nearest of the `points` [N, d].

        Its logit is 2 v·p − ‖p‖², which is all of −‖v − p‖² that depends on the point p.
        """
        return cls(2 * points, -np.square(points).sum(axis=1), centre)

    def logits(self, queries: Features) -> Floats:
        vectors = queries.vectors if self.centre is None else unit(queries.vectors - self.centre)
        return vectors @ self.weights.T + self.bias
