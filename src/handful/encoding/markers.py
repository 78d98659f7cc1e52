"""Teaching an encoder the four marks of a relation, and keeping them when a text is cut."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from handful.data.entities import MARKS
from handful.encoding.checkpoint import Checkpoint
from handful.encoding.graph import word_table
from handful.errors import HandfulError
from handful.model import Indices


def with_markers(checkpoint: Checkpoint, pool_entities: bool) -> Checkpoint:
    """Four new tokens, whose vectors are uniform in ±0.01 as Ohashi et al.'s are.

    With `pool_entities`, a text's vector is the mean state of the head beside that of the tail.
    """
    if checkpoint.reading.first_marker:
        return checkpoint
    table = word_table(checkpoint)
    if table is None:
        raise HandfulError(
            f'Entities cannot be marked for the encoder "{checkpoint.reading.name}". Choose one of '
            "the BERT family, or leave out head and tail."
        )
    tokenizer = Tokenizer.from_str(checkpoint.tokenizer)
    tokenizer.add_special_tokens(list(MARKS))
    first = tokenizer.token_to_id(MARKS[0])
    rows = np.random.default_rng(0).uniform(-0.01, 0.01, (4, table.shape[1])).astype("f4")
    longer = np.concatenate([table[:first], rows, table[first + 4 :]])
    return Checkpoint(
        replace(checkpoint.reading, first_marker=first, pool_entities=pool_entities),
        {**checkpoint.config, "vocab_size": len(longer)},
        tokenizer.to_str(),
        {name: longer if array is table else array for name, array in checkpoint.weights.items()},
    )


def entity_tokens(ids: Indices, real: NDArray[np.bool_], first: int) -> NDArray[np.bool_]:
    """[2, B, T]: where the head and the tail are. In an unmarked text, both are the whole text."""
    opened = np.stack([(ids == first + kind).cumsum(axis=1) for kind in range(4)])
    inside = (opened[::2] > opened[1::2]) & ~np.isin(ids, first + np.arange(4))
    spans: NDArray[np.bool_] = np.where(inside.any(axis=2, keepdims=True), inside, real)
    return spans


def clipped_around_marks(text: str, most: int) -> str:
    """No stretch between marks keeps more than `most` characters, taken from its two ends."""
    parts = re.split(f"([{MARKS}])", text)
    return "".join(p if len(p) <= most else f"{p[: most // 2]} {p[-most // 2 :]}" for p in parts)


def cut_around_markers(ids: Sequence[int], first: int, most: int) -> list[int]:
    """The `most` tokens nearest to a marker, with the first and the last, in their order."""
    places = np.arange(len(ids))
    markers = places[np.isin(ids, first + np.arange(4))]
    distances = np.abs(places[:, None] - markers).min(axis=1)
    distances[[0, -1]] = 0
    return [ids[at] for at in np.sort(np.argsort(distances, kind="stable")[:most])]
