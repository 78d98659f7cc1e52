"""The scorer of a plain prototypical network."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from handful.core.arrays import Floats
from handful.core.embedded import Features


@dataclass(frozen=True)
class DistanceScorer:
    """A scorer whose logits are -scale * ‖v − label vector‖."""

    kind: ClassVar[str] = "distance"
    needs_states: ClassVar[bool] = False

    label_vectors: Floats  # [N, d]
    scale: Floats  # [1]

    @classmethod
    def of(cls, label_vectors: Floats, scale: float) -> Self:
        return cls(label_vectors, np.array([scale], dtype=np.float32))

    def logits(self, queries: Features) -> Floats:
        # Near a label's vector the three terms cancel, so single precision would not be enough.
        vectors, labels = queries.vectors.astype(float), self.label_vectors.astype(float)
        squares = (
            np.square(vectors).sum(1)[:, None] - 2 * vectors @ labels.T + np.square(labels).sum(1)
        )
        logits: Floats = -self.scale * np.sqrt(np.maximum(squares, 0))
        return logits
