"""All that a head is fitted from."""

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

# An earlier fit's calibration, or "quick" for one that holds nothing out. None calibrates in full.
WarmStart = Any
_UNMARKED = -30.0  # a logit, for the passages beside one that a person has marked


@dataclass(frozen=True)
class HeadInput:
    examples: Examples
    embedded: Embedded  # of `examples.all_texts()`
    pool: Embedded  # the unlabelled texts
    count_grams: CountGrams
    other: int | None = None  # the catch-all label's place
    balance: Balance | None = None  # unless it is to be learned
    warm_start: WarmStart = None
    pool_facts: PoolFacts = field(default_factory=PoolFacts)
    knowledge: Knowledge | None = None  # if there is any for this encoder
    overrules: Overrules = field(default_factory=Overrules)  # of which texts say nothing
    # Of the labelled texts and of the pool, if the method reads passage by passage.
    passages: Passages | None = None
    passage_texts: Mapping[str, Sequence[str]] = field(default_factory=dict)
    pool_passages: Passages | None = None
    column_names: Embedded = NO_TEXTS  # if the texts were joined from several columns

    def features(self, texts: Sequence[str], mix: Sequence[float]) -> Features:
        """Of some of the examples, with their spelling."""
        embedded = self.embedded.of(texts)
        return Features(embedded.vectors(mix), (), self.count_grams(texts), embedded.views)

    @cached_property
    def seen_passages(self) -> Passages:
        """Those of the pool and of the labelled texts."""
        assert self.passages is not None
        return self.pool_passages + self.passages if self.pool_passages else self.passages

    def marked_passages(self, texts: Sequence[str]) -> tuple[Passages, Floats]:
        """Return some examples' passages, with the offsets [P, N] that people's marks give them."""
        assert self.passages is not None
        labels, details = self.examples.labels, self.examples.details
        passages = self.passages.of_keys(map(text_key, texts))
        marks, places = (
            np.zeros((len(passages.embedded), len(labels)), "f4"),
            {t: at for at, t in enumerate(texts)},
        )
        for (text, label), (_, mark) in details.items():
            if mark and text in places:
                start = passages.starts[places[text]]
                if (overlaps := overlapping(self.passage_texts[text], mark)).any():
                    marks[start + np.flatnonzero(~overlaps), labels.index(label)] = _UNMARKED
        return passages, marks
