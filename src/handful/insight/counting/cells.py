"""Rows divided into cells, with weighted sums and means over each cell."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from handful.core.arrays import Floats, Indices


@dataclass(frozen=True)
class Cells:
    codes: Indices  # [T]: each row's cell
    count: int
    weights: Floats  # [T]

    def sums(self, values: Any) -> Floats:
        """Return each cell's weighted sums [G, n] of the values [T, n]."""
        sums: Floats = self._members.astype(np.result_type(values.dtype, "f4")) @ values
        return sums

    def means(self, values: Any) -> Floats:
        return np.asarray(self.sums(values) / self.sizes.clip(1e-300))

    def moment(self, power: int) -> Floats:
        """Return each cell's sum of its weights to this power [G, 1]."""
        return np.bincount(self.codes, self.weights**power, self.count).astype(float)[:, None]

    @cached_property
    def sizes(self) -> Floats:
        return self.moment(1)

    @cached_property
    def effective_sizes(self) -> Floats:
        """Kish's effective sample size of each cell [G, 1]. That of an empty cell is tiny."""
        sizes: Floats = (self.sizes**2 / self.moment(2).clip(1e-300)).clip(1e-6)
        return sizes

    def with_weights(self, weights: Floats) -> "Cells":
        return Cells(self.codes, self.count, weights)

    @cached_property
    def _members(self) -> Any:
        from scipy.sparse import csr_array

        places = self.codes, np.arange(len(self.codes))
        return csr_array((self.weights, places), shape=(self.count, len(self.codes)))
