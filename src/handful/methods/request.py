"""What a face asks of a method, and what it gets back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from handful.data.examples import TrainingData
from handful.encoding.remembering import RememberingEncoder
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
    remember: bool = False  # whether the model will be asked about the texts that it is fitted on
    open_encoder: Callable[[str], Encoder] = open_encoder  # a caller may keep encoders open

    def kept(self, encoder: Encoder) -> Encoder:
        return RememberingEncoder(encoder) if self.remember else encoder


@dataclass(frozen=True)
class Fitted:
    encoder: Encoder
    scorer: Scorer
    pool: Floats


def encode_pool(encoder: Encoder, data: TrainingData, seed: int) -> Floats:
    """Unit vectors [U, d] of the unlabelled texts, or of a sample where there are very many."""
    texts = data.unlabelled
    if not texts:
        return np.zeros((0, 0), dtype=np.float32)
    chosen = np.sort(np.random.default_rng(seed).permutation(len(texts))[:_LARGEST_POOL])
    return unit(encoder.encode([texts[row] for row in chosen]).vectors)
