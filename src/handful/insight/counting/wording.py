"""How far two sets of rows differ in their wording, apart from their labels.

The model's mistakes depend on the text. Where two groups are worded alike, its mistakes in them
are alike too; where they are not, as with one airline's tweets and another's, they may differ.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from handful.core.arrays import Floats


@dataclass(frozen=True)
class Wording:
    """Each text's vector, less what a regression on its chances explains."""

    explained: Floats  # [C, d]
    spread: float  # the mean square of what is left

    @classmethod
    def of(cls, vectors: Floats, chances: Floats) -> Self:
        centred = (chances - chances.mean(axis=0)).astype("f4")
        products = centred.T @ vectors
        explained = np.linalg.solve(centred.T @ centred + 0.1 * np.eye(len(products)), products)
        # `np.var` would make a second array as large as the vectors.
        mean_square = np.einsum("td,td->t", vectors, vectors).mean(dtype=float)
        variance = mean_square - np.square(vectors.mean(axis=0, dtype=float)).sum()
        left = variance - (explained * products).sum() / len(vectors)
        return cls(explained, max(float(left), 1e-6))

    def distances(self, vectors: Floats, chances: Floats, noise: Floats) -> Floats:
        """[n, 1]: squared, from n differences of mean vectors and of mean chances.

        Random sets of the same sizes would be `noise` [n, 1] apart, and that is taken off.
        """
        squares = np.square(vectors - chances @ self.explained).sum(axis=1, keepdims=True)
        excess: Floats = (squares / self.spread - noise).clip(0)
        return excess
