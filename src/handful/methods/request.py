"""What a face asks of a method, and what it gets back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any, Self

import numpy as np

from handful.data.examples import TrainingData
from handful.encoding.remembering import RememberingEncoder
from handful.errors import HandfulError
from handful.model import Encoder, Floats, Scorer, unit
from handful.storage.folder import open_encoder

# More unlabelled texts than this bring no gain that can be measured, and a model stores them.
_LARGEST_POOL = 10_000


@dataclass(frozen=True)
class Request:
    method: str = "instant"
    encoder: str = "default"
    changes: Mapping[str, Any] = field(default_factory=dict)  # to the method's settings
    seed: int = 0
    preset: str = "default"
    word_vectors: str | None = None
    device: str = "auto"
    pretrained: str | None = None
    remember: bool = False  # whether the model will be asked about the texts that it is fitted on
    open_encoder: Callable[[str], Encoder] = open_encoder  # a caller may keep encoders open

    @classmethod
    def from_python(
        cls,
        method: str,
        encoder: object,
        settings: object,
        random_state: object,
        preset: str,
        word_vectors: object,
        device: object,
        pretrained: object = None,
    ) -> Self:
        if not isinstance(random_state, Integral | None):
            raise HandfulError(f"random_state is {random_state!r}. Pass a whole number.")
        if not isinstance(settings, Mapping | None):
            raise HandfulError(f"settings is {settings!r}. Pass a mapping of names to values.")
        return cls(
            method=method,
            encoder=str(encoder or "default"),
            changes=settings or {},
            seed=int(random_state or 0),
            preset=preset,
            word_vectors=None if word_vectors is None else str(word_vectors),
            device=str(device),
            pretrained=None if pretrained is None else str(pretrained),
        )

    def with_extractor(self, extractor: bool, mi: float) -> Self:
        return replace(self, changes={"extractor": extractor, "mi": mi, **self.changes})

    def kept(self, encoder: Encoder) -> Encoder:
        return RememberingEncoder(encoder) if self.remember else encoder


@dataclass(frozen=True)
class Fitted:
    encoder: Encoder
    scorer: Scorer
    pool: Floats = field(default_factory=lambda: np.zeros((0, 0), dtype=np.float32))
    threshold: float | None = None


def encode_pool(encoder: Encoder, data: TrainingData, seed: int) -> Floats:
    """Unit vectors [U, d] of the unlabelled texts, or of a sample where there are very many."""
    texts = data.unlabelled
    if not texts:
        return np.zeros((0, 0), dtype=np.float32)
    chosen = np.sort(np.random.default_rng(seed).permutation(len(texts))[:_LARGEST_POOL])
    return unit(encoder.encode([texts[row] for row in chosen]).vectors)
