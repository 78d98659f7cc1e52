"""From token states to a text's vector.

A transformer gives three views of a text. Its own pooled vector says what the text is about. The
mean of an inner layer keeps more of the wording and the tone. The state of the first word says
what kind of sentence it is, such as which kind of question. A fit chooses how to mix them.
"""

from collections.abc import Callable, Sequence

import numpy as np

from handful.core.arrays import Floats, Indices, sigmoid, unit
from handful.core.batches import States, entity_weights, padded
from handful.core.checkpoint import Checkpoint

POOLINGS: dict[str, Callable[[Floats], Floats]] = {
    "mean": lambda rows: rows.sum(axis=0) / len(rows),
    "cls": lambda rows: rows[0],
    "max": lambda rows: rows.max(axis=0),
    "lasttoken": lambda rows: rows[-1],
    "sum": lambda rows: rows.sum(axis=0),
}
ACTIVATIONS: dict[str, Callable[[Floats], Floats]] = {
    "Identity": lambda values: values,
    "Tanh": np.tanh,
    "Relu": lambda values: np.maximum(values, 0),
    "Sigmoid": sigmoid,
}


def views_of(
    states: States, ids: Sequence[Sequence[int]], checkpoint: Checkpoint, opening: int
) -> Floats:
    """Pool token states into views [B, V, d]. V is 3, or 4 for relations, or else 1.

    `opening` is the position of a text's first word.
    """
    config = checkpoint.config
    last = [rows[: len(text_ids)] for rows, text_ids in zip(states.last, ids, strict=True)]
    if config.pool_entities:
        weights = entity_weights(*padded(ids), config.first_marker)
        pairs = zip(weights, last, strict=True)
        pooled = np.array([(picks[:, : len(rows)] @ rows).ravel() for picks, rows in pairs])
    else:
        skipped = opening if config.skips_prefix and config.prefix else 0
        pool = POOLINGS[config.pooling]
        pooled = np.array([pool(rows[min(skipped, len(rows) - 1) :]) for rows in last])
        for activation, weight, bias in checkpoint.dense_layers():
            # Rows are multiplied singly, so that a text's last bits do not depend on its batch.
            pooled = ACTIVATIONS[activation](np.array([weight @ row for row in pooled]) + bias)
    pooled = unit(pooled) if config.normalise else pooled
    if states.inner and config.pool_spans:
        parts = zip(ids, last, states.inner, strict=True)
        relation_views = [
            _relation_views(np.array(text_ids) - config.first_marker, *rows)
            for text_ids, *rows in parts
        ]
        return np.concatenate([pooled[:, None], unit(np.array(relation_views))], axis=1)
    if not states.inner or config.pool_entities or config.dense or config.width:
        return pooled[:, None, : config.width or None]
    inner = [
        rows[: len(text_ids)].sum(axis=0) for rows, text_ids in zip(states.inner, ids, strict=True)
    ]
    first = [rows[min(opening, len(rows) - 1)] for rows in last]
    return np.stack([pooled, unit(np.array(inner)), unit(np.array(first))], axis=1)


def _relation_views(marks: Indices, last: Floats, inner: Floats) -> Floats:
    """Return a relation's three further views [3, 2d]. `marks` is 0 to 3 at the markers.

    They are the two opening markers' inner states, the two entities' mean inner states, and the
    mean of the whole text beside that of the words between the entities.
    """
    places = [int(np.argmax(marks == kind)) for kind in range(4)]
    if not all(places):  # This is a label's name, or a text without entities.
        inside = np.tile(inner[: len(last)].mean(axis=0), 2)
        return np.array([inside, inside, np.tile(last.mean(axis=0), 2)])
    head, head_end, tail, tail_end = places
    spans = [inner[min(a + 1, b) : max(b, a + 2)].mean(axis=0) for a, b in (places[:2], places[2:])]
    start, end = sorted((min(head_end, tail_end), max(head, tail)))
    context = last.mean(axis=0), last[start : end + 1].mean(axis=0)
    return np.array([np.concatenate(pair) for pair in (inner[[head, tail]], spans, context)])
