"""Choosing the unlabelled texts that a fit learns from.

They are taken in the order of their keys, which is as good as random and is the same however a
sheet is sorted. So every interface learns from the same texts.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from statistics import fmean

import numpy as np

from handful.core.arrays import Indices
from handful.core.context import Context
from handful.core.cutting import count_words
from handful.core.embedded import NO_TEXTS, Embedded, text_key
from handful.core.non_answers import says_nothing
from handful.core.passages import Passages

# More than this gained nothing on the development sets, and a model stores them.
LARGEST_POOL = 4000


@dataclass(frozen=True)
class Pool:
    """The vectors of the unlabelled texts, and of their passages if any text has several."""

    embedded: Embedded = NO_TEXTS
    cut_passages: Passages | None = None

    @property
    def passages(self) -> Passages:
        return self.cut_passages or Passages.whole(self.embedded)

    def select(self, places: Indices) -> "Pool":
        passages = self.cut_passages and self.cut_passages.select(places)
        return Pool(self.embedded.select(places.tolist()), passages)

    def joined(self, other: "Pool") -> "Pool":
        """Join two pools, in the order of their keys."""
        if not self.embedded:
            return other
        is_cut = self.cut_passages or other.cut_passages
        embedded = self.embedded + other.embedded
        passages = self.passages + other.passages if is_cut else None
        order = sorted(range(len(embedded)), key=embedded.keys.__getitem__)
        return Pool(embedded, passages).select(np.array(order))


@dataclass(frozen=True)
class PoolFacts:
    """What is known of a pool's texts beside their vectors. A model keeps this, and no text."""

    # This maps a text's key to the context of each row that had it.
    contexts: Mapping[bytes, Sequence[Context]] = field(default_factory=dict)
    words: float = 0.0  # The mean number of words in a text.

    def updated(
        self, pool: Embedded, texts: Sequence[str], contexts: Mapping[str, Sequence[Context]]
    ) -> "PoolFacts":
        """Return the facts of a `pool` that may have taken in these further texts."""
        by_key = {**self.contexts, **{text_key(text): rows for text, rows in contexts.items()}}
        sample = sorted(texts)[:: 1 + len(texts) // LARGEST_POOL]
        words = fmean(map(count_words, sample)) if sample else self.words
        return PoolFacts({key: by_key[key] for key in pool.keys if key in by_key}, words)


def pool_texts(texts_in_key_order: Iterable[str], most: int = LARGEST_POOL) -> list[str]:
    """Return up to `most` of the first texts that are neither non-answers nor repeats.

    Texts that differ only in their numbers, capitals or punctuation count as repeats.
    """
    seen: set[str] = set()

    def is_new(text: str) -> bool:
        if not (wording := _wording(text)) or wording in seen:
            return False
        seen.add(wording)
        return True

    return [*islice(filter(is_new, texts_in_key_order), most)]


@lru_cache(2 * LARGEST_POOL)  # The workbench chooses the pool again for each new label.
def _wording(text: str) -> str:
    """Return the words of a text in lower case, or "" if it says nothing."""
    if says_nothing(text):
        return ""
    return " ".join(re.findall(r"[^\W\d_]+", text.casefold())) or text


def choose_pool(texts: Sequence[str], earlier: Embedded, most: int) -> tuple[Indices, list[str]]:
    """Return the places of the `earlier` pool's texts that stay, and the new texts that join."""
    chosen = pool_texts(sorted(texts, key=text_key), most)
    keys = [*earlier.keys, *map(text_key, chosen)]
    kept = sorted(range(len(keys)), key=keys.__getitem__)[:most]
    new = [chosen[at - len(earlier)] for at in kept if at >= len(earlier)]
    return np.array([at for at in kept if at < len(earlier)], int), new
