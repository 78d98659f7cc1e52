"""The scorer for the published rules of prediction, all of which are linear in a text's vector."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from handful.core.arrays import Floats, unit
from handful.core.embedded import Features


@dataclass(frozen=True)
class LinearScorer:
    """logits = v @ weights.T + bias. Where there is a centre, v is first made unit(v - centre)."""

    kind: ClassVar[str] = "linear"
    needs_states: ClassVar[bool] = False

    weights: Floats  # [N, d]
    bias: Floats  # [N]
    centre: Floats | None = None  # [d]

    @classmethod
    def nearest(cls, points: Floats, centre: Floats | None = None) -> Self:
        """Chooses the least ‖v − p‖², of which only 2 v·p − ‖p‖² depends on the point p."""
        return cls(2 * points, -np.square(points).sum(axis=1), centre)

    def logits(self, queries: Features) -> Floats:
        vectors = queries.vectors if self.centre is None else unit(queries.vectors - self.centre)
        return vectors @ self.weights.T + self.bias
