"""The scorer that instant and tuned models share."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from safetensors.numpy import load_file, save_file

from handful.model import Encoded, Floats, unit

_FILE = "weights.safetensors"


@dataclass(frozen=True)
class CosineScorer:
    """logits = unit((unit(v) - centre) @ projection) @ label_vectors.T

    The length of a label vector is the scale that turns its cosine into a logit.
    """

    kind: ClassVar[str] = "cosine"

    centre: Floats  # [d]
    projection: Floats  # [d, d]
    label_vectors: Floats  # [N, d]

    def project(self, vectors: Floats) -> Floats:
        """From unit vectors [T, d] to the space in which they are compared with the labels."""
        return unit((vectors - self.centre) @ self.projection)

    def scores(self, vectors: Floats) -> Floats:
        return self.project(vectors) @ self.label_vectors.T

    def logits(self, queries: Encoded) -> Floats:
        return self.scores(unit(queries.vectors))

    def scaled(self, scale: float) -> Self:
        return replace(self, label_vectors=self.label_vectors * scale)

    def save(self, folder: Path) -> dict[str, Any]:
        arrays = {f.name: np.ascontiguousarray(getattr(self, f.name), "f4") for f in fields(self)}
        save_file(arrays, folder / _FILE)
        return {}

    @classmethod
    def load(cls, folder: Path, settings: Mapping[str, Any]) -> Self:
        return cls(**load_file(folder / _FILE))
