"""The encoder of a compressed model: a table lookup for each token, and no network."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from handful.core.checkpoint import WORDS, Checkpoint
from handful.core.model import Encoded
from handful.core.tokenizer import TextTokenizer
from handful.encoders.language import warn_if_not_english

WEIGHT = "words.importance"


class StaticEncoder:
    """vector = Σ row(t) / √Σ importance(t)², over a text's tokens t."""

    kind, precision = "static", "float32"
    reads_entities = False

    def __init__(self, checkpoint: Checkpoint) -> None:
        self.checkpoint = checkpoint
        self.limit = checkpoint.config.limit
        self._rows, self._squares = checkpoint.weights[WORDS], checkpoint.weights[WEIGHT] ** 2
        self._tokenizer = TextTokenizer(checkpoint)

    def save(self, folder: Path) -> dict[str, Any]:
        return self.checkpoint.save(folder)

    def encode(self, texts: Sequence[str], states: bool = False) -> Encoded:
        warn_if_not_english(texts, self.checkpoint)
        tokens = self._tokenizer(texts)
        counts = token_counts(tokens.ids, len(self._rows))
        return Encoded(counts @ self._rows / np.sqrt(counts @ self._squares)[:, None], tokens.cut)


def token_counts(rows: Sequence[Sequence[int]], vocabulary: int) -> Any:
    """A sparse array [T, vocabulary]."""
    from scipy.sparse import csr_array

    ends = np.cumsum([0, *map(len, rows)])
    ids = np.fromiter(chain.from_iterable(rows), np.int64, ends[-1])
    return csr_array((np.ones(len(ids), "f4"), ids, ends), (len(rows), vocabulary))
