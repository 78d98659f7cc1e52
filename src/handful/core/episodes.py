"""Episodes: small tasks of N labels, each with K examples (the support) and some queries."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from handful.core.arrays import Mask

Places = NDArray[np.int64]


@dataclass(frozen=True)
class Episode:
    labels: Places  # [N]
    support: Places  # [N, K], rows of the data
    queries: Places  # [N, queries of each label]

    @property
    def support_targets(self) -> Places:
        return np.repeat(np.arange(len(self.labels)), self.support.shape[1])

    @property
    def query_targets(self) -> Places:
        return np.repeat(np.arange(len(self.labels)), self.queries.shape[1])


@dataclass(frozen=True)
class Grouped:
    """Texts that are grouped by label, from which episodes are drawn."""

    texts: tuple[str, ...]
    sizes: tuple[int, ...]  # How many texts each label has.

    @classmethod
    def of(cls, groups: Sequence[Sequence[str]]) -> "Grouped":
        return cls(tuple(text for group in groups for text in group), tuple(map(len, groups)))

    @property
    def targets(self) -> Places:
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def episode(self, ways: int, shots: int, queries: int, seed: Sequence[int]) -> Episode:
        """Draw `ways` labels at random, and for each a support and queries that share no row."""
        random = np.random.default_rng(seed)
        starts = np.cumsum([0, *self.sizes])
        labels = random.choice(len(self.sizes), ways, replace=False)
        rows = [starts[y] + random.choice(self.sizes[y], shots + queries, False) for y in labels]
        return Episode(labels, *np.split(np.array(rows), [shots], axis=1))


def pooled_accuracy(outcomes: Sequence[Mask]) -> float:
    """Return the share of right answers over all episodes' queries (Mar and Liu, equation 7)."""
    return float(np.concatenate(outcomes).mean())
