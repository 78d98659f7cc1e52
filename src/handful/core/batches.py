"""Token ids in padded batches, and the states that a network gives them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from handful.core.arrays import Floats, Indices


class States(NamedTuple):
    """A network's token states: for each text, a row for each token, and perhaps padding."""

    last: Sequence[Floats]
    inner: Sequence[Floats] = ()  # At the layer that `inner_layer` gives, if there is one.


def batches_by_length(lengths: Sequence[int], most_tokens: int) -> Iterator[Indices]:
    """Yield batches of rows, longest first, of at most `most_tokens` with their padding."""
    rows = np.argsort([-length for length in lengths], kind="stable")
    while len(rows):
        size = max(1, most_tokens // lengths[rows[0]])
        yield rows[:size]
        rows = rows[size:]


def padded(rows: Sequence[Sequence[int]]) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """Return the token ids [B, T], padded with zeros, and the length of each row [B]."""
    lengths = np.array([len(row) for row in rows], dtype=np.int32)
    ids = np.zeros((len(rows), lengths.max()), dtype=np.int64)
    for target, row in zip(ids, rows, strict=True):
        target[: len(row)] = row
    return ids, lengths


def entity_weights(ids: Indices, lengths: Indices, first: int) -> Floats:
    """Return weights [B, 2, T] that pick the states of the head's and the tail's opening markers.

    `first` is the id of the first marker. A text without markers gets its mean twice.
    """
    is_marker = ids[:, None] == first + np.array([[0], [2]])
    is_token = np.arange(ids.shape[1]) < lengths[:, None, None]
    chosen = np.where(is_marker.any(axis=2, keepdims=True), is_marker, is_token).astype(np.float32)
    weights: Floats = chosen / chosen.sum(axis=2, keepdims=True)
    return weights
