"""Token ids in padded batches, and the states that a network gives them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from handful.core.arrays import Floats, Indices


class States(NamedTuple):
    """For each text, a row for each token. Rows for padding may follow."""

    last: Sequence[Floats]
    inner: Sequence[Floats] = ()  # at the layer that `inner_layer` gives, if there is one


def batches_by_length(lengths: Sequence[int], most_tokens: int) -> Iterator[Indices]:
    """Row numbers, longest first, in batches of at most `most_tokens`, padding included."""
    rows = np.argsort([-length for length in lengths], kind="stable")
    while len(rows):
        size = max(1, most_tokens // lengths[rows[0]])
        yield rows[:size]
        rows = rows[size:]


def padded(rows: Sequence[Sequence[int]]) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """Token ids [B, T], padded with zeros that attention and pooling mask, and lengths [B]."""
    lengths = np.array([len(row) for row in rows], dtype=np.int32)
    ids = np.zeros((len(rows), lengths.max()), dtype=np.int64)
    for target, row in zip(ids, rows, strict=True):
        target[: len(row)] = row
    return ids, lengths


def entity_weights(ids: Indices, lengths: Indices, first: int) -> Floats:
    """[B, 2, T], which picks the two opening markers. An unmarked text gives its mean twice."""
    opening = ids[:, None] == first + np.array([[0], [2]])
    real = np.arange(ids.shape[1]) < lengths[:, None, None]
    chosen = np.where(opening.any(axis=2, keepdims=True), opening, real).astype(np.float32)
    weights: Floats = chosen / chosen.sum(axis=2, keepdims=True)
    return weights
