"""All that a head is fitted from."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from handful.core.balance import Balance
from handful.core.embedded import Embedded, Features
from handful.core.examples import Examples
from handful.core.grams import CountGrams
from handful.core.non_answers import Overrules
from handful.core.pool_texts import PoolFacts
from handful.heads.knowledge import Knowledge

# An earlier fit's calibration, or "quick" for one that holds nothing out. None calibrates in full.
WarmStart = Any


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

    def features(self, texts: Sequence[str], mix: Sequence[float]) -> Features:
        """Of some of the examples, with their spelling."""
        embedded = self.embedded.of(texts)
        return Features(embedded.vectors(mix), (), self.count_grams(texts), embedded.views)
