"""From token states to a text's vector.

A transformer gives three views of a text. Its own pooled vector says what the text is about. The
mean of an inner layer keeps more of the wording and the tone. The state of the first word says
what kind of sentence it is, such as which kind of question. A fit chooses how to mix them.
"""

from collections.abc import Callable, Sequence

import numpy as np

from handful.core.arrays import Floats, unit
from handful.core.batches import States, entity_weights, padded
from handful.core.checkpoint import EncoderConfig

POOLINGS: dict[str, Callable[[Floats], Floats]] = {
    "mean": lambda rows: rows.sum(axis=0) / len(rows),
    "cls": lambda rows: rows[0],
    "max": lambda rows: rows.max(axis=0),
    "lasttoken": lambda rows: rows[-1],
    "sum": lambda rows: rows.sum(axis=0),
}


def views_of(
    states: States, ids: Sequence[Sequence[int]], config: EncoderConfig, opening: int
) -> Floats:
    """[B, V, d], where V is 3 or 1. `opening` is the place of a text's first word."""
    last = [rows[: len(own)] for rows, own in zip(states.last, ids, strict=True)]
    if config.pool_entities:
        weights = entity_weights(*padded(ids), config.first_marker)
        pairs = zip(weights, last, strict=True)
        pooled = np.array([(picks[:, : len(rows)] @ rows).ravel() for picks, rows in pairs])
    else:
        pooled = np.array([POOLINGS[config.pooling](rows) for rows in last])
    pooled = unit(pooled) if config.normalise else pooled
    if not states.inner or config.pool_entities:
        return pooled[:, None]
    inner = [rows[: len(own)].sum(axis=0) for rows, own in zip(states.inner, ids, strict=True)]
    first = [rows[min(opening, len(rows) - 1)] for rows in last]
    return np.stack([pooled, unit(np.array(inner)), unit(np.array(first))], axis=1)
