"""How a text is spelled: the letter n-grams of its tokens, hashed into a fixed number of buckets.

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
_PIECE_MARKS = "#▁Ġ"  # how tokenizers show where a word begins or goes on

Sparse = Any  # a SciPy array [T, BUCKETS]
CountGrams = Callable[[Sequence[str]], Sparse]


class GramCounter:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self._tokenizer = TextTokenizer(checkpoint)

    def __call__(self, texts: Sequence[str]) -> Sparse:
        return self.of_counts(self.count_tokens(texts))

    def count_tokens(self, texts: Sequence[str]) -> Sparse:
        """Count each text's tokens, which take about a tenth of the memory of its n-grams."""
        return count_matrix(self._tokenizer(texts).ids if texts else [], self._tokenizer.size)

    def of_counts(self, token_counts: Sparse) -> Sparse:
        ids = np.unique(token_counts.indices).tolist()
        return token_counts[:, ids] @ self.of_tokens(ids)

    def of_tokens(self, ids: Sequence[int] | None = None) -> Sparse:
        """A row for each of these tokens, or for the whole vocabulary."""
        ids = range(self._tokenizer.size) if ids is None else ids
        return count_matrix([_buckets(self._tokenizer.spelling(at)) for at in ids], BUCKETS)


_counters: WeakKeyDictionary[Encoder, GramCounter] = WeakKeyDictionary()


def gram_counter(encoder: Encoder) -> GramCounter:
    if encoder not in _counters:
        _counters[encoder] = GramCounter(encoder.checkpoint)
    return _counters[encoder]


def count_grams(encoder: Encoder, texts: Sequence[str]) -> Sparse:
    return gram_counter(encoder)(texts)


def count_matrix(rows: Sequence[Sequence[int]], width: int) -> Any:
    """A sparse array [len(rows), width], of how often each row holds each number."""
    from scipy.sparse import csr_array

    ends = np.cumsum([0, *map(len, rows)])
    ids = np.fromiter(chain.from_iterable(rows), np.int64, ends[-1])
    return csr_array((np.ones(len(ids), "f4"), ids, ends), (len(rows), width))


@cache
def _buckets(token: str) -> list[int]:
    word = f"<{token.lstrip(_PIECE_MARKS).lower()}>" if token else ""
    grams = (word[at : at + n] for n in _LENGTHS for at in range(len(word) - n + 1))
    return sorted({crc32(gram.encode()) % BUCKETS for gram in grams})
