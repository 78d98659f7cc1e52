"""Teaching an encoder the four marks of a relation, and keeping them when a text is cut."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from tokenizers import Tokenizer

from handful.core.checkpoint import Checkpoint
from handful.core.entities import MARKS
from handful.core.errors import HandfulError
from handful.core.model import Floats, Indices
from handful.encoders.architectures.bert import word_table


def with_markers(checkpoint: Checkpoint, pool_entities: bool) -> Checkpoint:
    """Four new tokens, whose vectors are uniform in ±0.01 as Ohashi et al.'s are.

    With `pool_entities`, each also has the vector of a quotation mark, which the encoder already
    understands, and a text's vector is the state of the head's opening marker beside the tail's.
    On FewRel's validation labels that beats the text's mean, and the entities' means by far.
    """
    if checkpoint.config.first_marker:
        return checkpoint
    table = word_table(checkpoint)
    if table is None:
        raise HandfulError(
            f'Entities cannot be marked for the encoder "{checkpoint.config.name}". Choose one of '
            "the BERT family, or leave out head and tail."
        )
    tokenizer = Tokenizer.from_str(checkpoint.tokenizer)
    tokenizer.add_special_tokens(list(MARKS))
    first = tokenizer.get_vocab()[MARKS[0]]
    rows = np.random.default_rng(0).uniform(-0.01, 0.01, (4, table.shape[1])).astype("f4")
    if pool_entities and (quote := tokenizer.token_to_id('"')) is not None:
        rows = table[quote] + 0.1 * rows
    longer = np.concatenate([table[:first], rows, table[first + 4 :]])
    return Checkpoint(
        replace(checkpoint.config, first_marker=first, pool_entities=pool_entities),
        {**checkpoint.architecture, "vocab_size": len(longer)},
        tokenizer.to_str(),
        {name: longer if array is table else array for name, array in checkpoint.weights.items()},
    )


def entity_weights(ids: Indices, lengths: Indices, first: int) -> Floats:
    """[B, 2, T], which picks the two opening markers. An unmarked text gives its mean twice."""
    opening = ids[:, None] == first + np.array([[0], [2]])
    real = np.arange(ids.shape[1]) < lengths[:, None, None]
    chosen = np.where(opening.any(axis=2, keepdims=True), opening, real).astype(np.float32)
    weights: Floats = chosen / chosen.sum(axis=2, keepdims=True)
    return weights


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
