"""The input from which a method fits its head."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from handful.core.arrays import Floats
from handful.core.balance import Balance
from handful.core.embedded import NO_TEXTS, Embedded, Features, text_key
from handful.core.examples import Examples
from handful.core.grams import CountGrams
from handful.core.non_answers import Overrules
from handful.core.passages import Passages, overlapping
from handful.core.pool_texts import PoolFacts
from handful.heads.knowledge import Knowledge

# An earlier fit's `Calibration`, or "quick" to calibrate without cross-validation, or None for a
# full calibration.
WarmStart = Any
# This is added to the logits of a text's other passages, when a person has marked one.
_UNMARKED = -30.0


@dataclass(frozen=True)
class HeadInput:
    """The examples and the pool as vectors, with all else that a head may learn from."""

    examples: Examples
    embedded: Embedded  # the vectors of `examples.all_texts()`
    pool: Embedded  # the unlabelled texts
    count_grams: CountGrams
    other: int | None = None  # the index of the catch-all label
    balance: Balance | None = None  # None if the class balance is to be learned
    warm_start: WarmStart = None
    pool_facts: PoolFacts = field(default_factory=PoolFacts)
    knowledge: Knowledge | None = None  # None if there is none for this encoder
    overrules: Overrules = field(default_factory=Overrules)  # exceptions to which texts say nothing
    # The passages of the labelled texts and of the pool, if the method reads passage by passage.
    passages: Passages | None = None
    passage_texts: Mapping[str, Sequence[str]] = field(default_factory=dict)
    pool_passages: Passages | None = None
    # Their vectors, if the texts were joined from several columns.
    column_names: Embedded = NO_TEXTS

    def features(self, texts: Sequence[str], mix: Sequence[float]) -> Features:
        """Return the vectors and the n-gram counts of some of the examples."""
        embedded = self.embedded.of(texts)
        return Features(embedded.vectors(mix), (), self.count_grams(texts), embedded.views)

    @cached_property
    def seen_passages(self) -> Passages:
        """Return the passages of the pool, followed by those of the labelled texts."""
        assert self.passages is not None
        return self.pool_passages + self.passages if self.pool_passages else self.passages

    def marked_passages(self, texts: Sequence[str]) -> tuple[Passages, Floats]:
        """Return some examples' passages, and the offsets [P, N] that marks add to their logits."""
        assert self.passages is not None
        labels = self.examples.labels
        passages = self.passages.of_keys(map(text_key, texts))
        offsets = np.zeros((len(passages.embedded), len(labels)), "f4")
        start_of = dict(zip(texts, passages.starts, strict=True))
        for (text, label), (_, mark) in self.examples.details.items():
            if not mark or text not in start_of:
                continue
            overlaps = overlapping(self.passage_texts[text], mark)
            if overlaps.any():
                offsets[start_of[text] + np.flatnonzero(~overlaps), labels.index(label)] = _UNMARKED
        return passages, offsets
