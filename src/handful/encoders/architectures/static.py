"""The encoder of a compressed model: a table lookup for each token, and no network."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from handful.core.checkpoint import WORDS, Checkpoint
from handful.core.embedded import Embedded, text_key
from handful.core.tokenizer import TextTokenizer

WEIGHT = "words.importance"


class StaticEncoder:
    """vector = Σ row(t) / √Σ importance(t)², over a text's tokens t."""

    backend = "numpy"

    def __init__(self, checkpoint: Checkpoint) -> None:
        self.checkpoint = checkpoint
        self._rows, self._squares = checkpoint.weights[WORDS], checkpoint.weights[WEIGHT] ** 2
        self._tokenizer = TextTokenizer(checkpoint)

    def embed(self, texts: Sequence[str], states: bool = False) -> Embedded:
        tokens = self._tokenizer(texts)
        counts = token_counts(tokens.ids, len(self._rows))
        vectors = counts @ self._rows / np.sqrt(counts @ self._squares)[:, None]
        return Embedded([*map(text_key, texts)], vectors[:, None], tokens.cut)


def token_counts(rows: Sequence[Sequence[int]], vocabulary: int) -> Any:
    """A sparse array [T, vocabulary]."""
    from scipy.sparse import csr_array

    ends = np.cumsum([0, *map(len, rows)])
    ids = np.fromiter(chain.from_iterable(rows), np.int64, ends[-1])
    return csr_array((np.ones(len(ids), "f4"), ids, ends), (len(rows), vocabulary))
