"""Adding the four markers of a relation to an encoder's vocabulary."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from tokenizers import Tokenizer

from handful.core.checkpoint import Checkpoint
from handful.core.entities import MARKS, is_marked
from handful.core.errors import HandfulError


def with_markers_for(
    texts: Iterable[str],
    checkpoint: Checkpoint,
    pool_entities: bool = True,
    pool_spans: bool = True,
) -> Checkpoint:
    """Return the encoder with four marker tokens added, if any of the texts is a relation.

    Their vectors are uniform in ±0.01, as Ohashi et al.'s are.

    With `pool_entities`, each also has the vector of a quotation mark, which the encoder already
    understands, and a text's vector is the state of the head's opening marker beside the tail's.
    """
    if checkpoint.config.reads_entities or not any(map(is_marked, texts)):
        return checkpoint
    table = checkpoint.word_table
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
    config = replace(
        checkpoint.config, first_marker=first, pool_entities=pool_entities, pool_spans=pool_spans
    )
    return Checkpoint(
        config,
        {**checkpoint.architecture, "vocab_size": len(longer)},
        tokenizer.to_str(),
        {name: longer if array is table else array for name, array in checkpoint.weights.items()},
    )
