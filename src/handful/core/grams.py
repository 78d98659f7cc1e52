"""Features of a text's spelling: its tokens' character n-grams, hashed into buckets.

A text's counts are the sum of its tokens', so an exported model needs only a table of tokens.
"""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import chain
from typing import Any
from weakref import WeakKeyDictionary
from zlib import crc32

import numpy as np

from handful.core.checkpoint import Checkpoint
from handful.core.embedded import Encoder
from handful.core.tokenizer import TextTokenizer

BUCKETS = 4096
_LENGTHS = (3, 4, 5)
_PIECE_MARKS = "#▁Ġ"  # Tokenizers use these to show where a word begins or goes on.

Sparse = Any  # A SciPy sparse array, with a row for each text or token.
CountGrams = Callable[[Sequence[str]], Sparse]


class GramCounter:
    """A counter of the n-grams [T, BUCKETS] in texts, as one encoder's tokenizer cuts them."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._tokenizer = TextTokenizer(checkpoint)

    def __call__(self, texts: Sequence[str]) -> Sparse:
        return self.of_counts(self.count_tokens(texts))

    def count_tokens(self, texts: Sequence[str]) -> Sparse:
        """Count each text's tokens, which take about a tenth of the memory of its n-grams."""
        return count_matrix(self._tokenizer(texts).ids if texts else [], self._tokenizer.size)

    def of_counts(self, token_counts: Sparse) -> Sparse:
        """Turn the result of `count_tokens` into counts of n-grams."""
        ids = np.unique(token_counts.indices).tolist()
        return token_counts[:, ids] @ self.of_tokens(ids)

    def of_tokens(self, ids: Sequence[int] | None = None) -> Sparse:
        """Return the n-grams of each of these tokens, or of every token in the vocabulary."""
        ids = range(self._tokenizer.size) if ids is None else ids
        return count_matrix([_buckets(self._tokenizer.spelling(at)) for at in ids], BUCKETS)


_counters: WeakKeyDictionary[Encoder, GramCounter] = WeakKeyDictionary()


def gram_counter(encoder: Encoder) -> GramCounter:
    """Return the encoder's counter, which is made once and kept for as long as the encoder."""
    if encoder not in _counters:
        _counters[encoder] = GramCounter(encoder.checkpoint)
    return _counters[encoder]


def count_grams(encoder: Encoder, texts: Sequence[str]) -> Sparse:
    return gram_counter(encoder)(texts)


def count_matrix(rows: Sequence[Sequence[int]], width: int) -> Any:
    """Return a sparse array [len(rows), width] of how often each row holds each number."""
    from scipy.sparse import csr_array

    ends = np.cumsum([0, *map(len, rows)])
    ids = np.fromiter(chain.from_iterable(rows), np.int64, ends[-1])
    return csr_array((np.ones(len(ids), "f4"), ids, ends), (len(rows), width))


@cache
def _buckets(token: str) -> list[int]:
    word = f"<{token.lstrip(_PIECE_MARKS).lower()}>" if token else ""
    grams = (word[at : at + n] for n in _LENGTHS for at in range(len(word) - n + 1))
    return sorted({crc32(gram.encode()) % BUCKETS for gram in grams})
