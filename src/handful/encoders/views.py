"""From token states to a text's vector.

A transformer gives three views of a text. Its own pooled vector says what the text is about. The
mean of an inner layer keeps more of the wording and the tone. The state of the first word says
what kind of sentence it is, such as which kind of question. A fit chooses how to mix them.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from handful.core.checkpoint import EncoderConfig
from handful.core.model import Floats, Indices, unit
from handful.encoders.markers import entity_weights


class States(NamedTuple):
    last: Floats  # [B, T, d]
    inner: Floats | None = None  # the same, at the layer that `inner_layer` gives


def views_of(
    states: States, ids: Indices, lengths: NDArray[np.int32], config: EncoderConfig, opening: int
) -> Floats:
    """[B, V, d], where V is 3 or 1. `opening` is the place of a text's first word."""
    own = _pooled(states.last, ids, lengths, config)
    own = unit(own) if config.normalise else own
    if states.inner is None or config.pool_entities:
        return own[:, None]
    first = states.last[np.arange(len(ids)), np.minimum(opening, lengths - 1)]
    return np.stack([own, unit(_sum(states.inner, lengths)), unit(first)], axis=1)


def mixed(views: Floats, weights: Sequence[float]) -> Floats:
    """[T, d]. With no weights, it is the encoder's own vector."""
    if not weights:
        return np.ascontiguousarray(views[:, 0])
    return unit((unit(views) * np.array(weights, np.float32)[:, None]).sum(axis=1))


def _pooled(
    states: Floats, ids: Indices, lengths: NDArray[np.int32], config: EncoderConfig
) -> Floats:
    vectors: Floats
    match config.pooling:
        case _ if config.pool_entities:
            picked = entity_weights(ids, lengths, config.first_marker) @ states
            vectors = picked.reshape(len(states), -1)
        case "cls":
            vectors = states[:, 0].copy()
        case "lasttoken":
            vectors = states[np.arange(len(states)), lengths - 1]
        case "max":
            vectors = states.max(axis=1, where=_real(states, lengths), initial=-np.inf)
        case "sum":
            vectors = _sum(states, lengths)
        case _:
            vectors = (_sum(states, lengths) / lengths[:, None]).astype(np.float32)
    return vectors


def _sum(states: Floats, lengths: NDArray[np.int32]) -> Floats:
    padded = lengths.min() < states.shape[1]
    sums: Floats = (states * _real(states, lengths) if padded else states).sum(axis=1)
    return sums


def _real(states: Floats, lengths: NDArray[np.int32]) -> NDArray[np.bool_]:
    return (np.arange(states.shape[1]) < lengths[:, None])[..., None]
