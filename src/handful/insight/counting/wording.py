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
    """A ridge regression of the texts' vectors on their chances. Its residuals are the wording."""

    coefficients: Floats  # [C, d]
    residual_variance: float

    @classmethod
    def of(cls, vectors: Floats, chances: Floats) -> Self:
        centred = (chances - chances.mean(axis=0)).astype("f4")
        products = centred.T @ vectors
        coefficients = np.linalg.solve(centred.T @ centred + 0.1 * np.eye(len(products)), products)
        # `np.var` would make a second array as large as the vectors.
        mean_square = np.einsum("td,td->t", vectors, vectors).mean(dtype=float)
        variance = mean_square - np.square(vectors.mean(axis=0, dtype=float)).sum()
        residual = variance - (coefficients * products).sum() / len(vectors)
        return cls(coefficients, max(float(residual), 1e-6))

    def distances(self, vectors: Floats, chances: Floats, noise: Floats) -> Floats:
        """Return squared distances in wording [n, 1], from n gaps in mean vector and mean chance.

        Random sets of the same sizes would be `noise` [n, 1] apart, and that is subtracted.
        """
        squares = np.square(vectors - chances @ self.coefficients).sum(axis=1, keepdims=True)
        excess: Floats = (squares / self.residual_variance - noise).clip(0)
        return excess
