"""The scorer that compares a whitened vector with each label's, for instant and tuned models."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

from handful.core.arrays import Floats, project, unit
from handful.core.embedded import Features


@dataclass(frozen=True)
class CosineScorer:
    """A scorer of cosines with the label vectors, after centring and whitening.

    logits = unit((unit(v) - centre) @ projection) @ label_vectors.T + bias

    The length of a label vector is the scale that turns its cosine into a logit.
    """

    kind: ClassVar[str] = "cosine"
    needs_states: ClassVar[bool] = False

    centre: Floats  # [d]
    projection: Floats  # [d, d]
    label_vectors: Floats  # [N, d]
    bias: Floats | None = None  # [N]

    def project(self, vectors: Floats) -> Floats:
        """Map unit vectors [T, d] to the space in which they are compared with the labels."""
        return unit(project(vectors - self.centre, self.projection))

    def scores(self, vectors: Floats) -> Floats:
        scores = self.project(vectors) @ self.label_vectors.T
        return scores if self.bias is None else scores + self.bias

    def logits(self, queries: Features) -> Floats:
        return self.scores(unit(queries.vectors))

    def scaled(self, scale: float) -> Self:
        bias = None if self.bias is None else self.bias * scale
        return replace(self, label_vectors=self.label_vectors * scale, bias=bias)
