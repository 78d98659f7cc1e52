"""The encoder of a compressed model: a table lookup for each token, and no network."""

from collections.abc import Sequence

import numpy as np

from handful.core.checkpoint import WORDS, Checkpoint
from handful.core.embedded import Embedded, text_key
from handful.core.grams import count_matrix
from handful.core.tokenizer import TextTokenizer

WEIGHT = "words.importance"


class StaticEncoder:
    """An encoder whose vector is Σ row(t) / √Σ importance(t)², over a text's tokens t."""

    backend = "numpy"

    def __init__(self, checkpoint: Checkpoint) -> None:
        self.checkpoint = checkpoint
        self._rows, self._squares = checkpoint.weights[WORDS], checkpoint.weights[WEIGHT] ** 2
        self._tokenizer = TextTokenizer(checkpoint)

    def embed(self, texts: Sequence[str], states: bool = False) -> Embedded:
        tokens = self._tokenizer(texts)
        counts = count_matrix(tokens.ids, len(self._rows))
        vectors = counts @ self._rows / np.sqrt(counts @ self._squares)[:, None]
        return Embedded([*map(text_key, texts)], vectors[:, None], tokens.cut)
