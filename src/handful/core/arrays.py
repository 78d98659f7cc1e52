"""The types of arrays, and a few small functions on them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Texts = NDArray[np.object_]

_BLOCK, _MANY_ROWS = 64, 300  # `project` works in blocks of columns, if it has many rows.


def sigmoid(logits: Floats) -> Floats:
    probabilities: Floats = np.exp(-np.logaddexp(0, -logits))
    return probabilities


def logit(probabilities: Floats) -> Floats:
    log_odds: Floats = np.log(probabilities) - np.log1p(-probabilities)
    return log_odds


def softmax(logits: Floats) -> Floats:
    powers: Floats = np.exp(logits - logits.max(axis=-1, keepdims=True))
    powers /= powers.sum(axis=-1, keepdims=True)
    return powers


def unit(vectors: Floats) -> Floats:
    """Scale each row to length one. A row of zeros stays as it is."""
    lengths = np.sqrt(np.vecdot(vectors, vectors))[..., None]
    scaled: Floats = vectors / np.maximum(lengths, 1e-12)
    return scaled


def whitening(scatter: Floats) -> Floats:
    """Return the upper triangular P [d, d] for which Pᵀ · scatter · P is the identity."""
    return _inverse_of_lower(np.linalg.cholesky(scatter)).T


def project(rows: Floats, upper: Floats) -> Floats:
    """Return `rows @ upper`. If that is triangular, as a `whitening` is, most zeros are skipped."""
    if rows.ndim != 2 or len(rows) < _MANY_ROWS or np.tril(upper, -1).any():
        return rows @ upper
    product = np.empty((len(rows), upper.shape[1]), np.result_type(rows, upper))
    for start in range(0, upper.shape[1], _BLOCK):
        end = start + _BLOCK
        np.matmul(rows[:, :end], upper[:end, start:end], out=product[:, start:end])
    return product


def _inverse_of_lower(lower: Floats) -> Floats:
    """Invert a lower triangular matrix by halves, several times quicker than NumPy's inverse."""
    if (half := len(lower) // 2) < 32:
        return np.linalg.inv(lower)
    top, bottom = _inverse_of_lower(lower[:half, :half]), _inverse_of_lower(lower[half:, half:])
    return np.block(
        [[top, np.zeros_like(lower[:half, half:])], [-bottom @ lower[half:, :half] @ top, bottom]]
    )
