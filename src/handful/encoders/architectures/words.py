"""The simplest encoder: a token's state is its word vector, and a text's vector is their mean."""

import numpy as np
from numpy.typing import NDArray

from handful.core.checkpoint import WORDS, Checkpoint, EncoderConfig
from handful.encoders.views import States
from handful.encoders.word_vectors import MAX_TOKENS, WordVectors


def new_words(words: WordVectors) -> Checkpoint:
    return Checkpoint(
        EncoderConfig(f"the words of {words.name}", None, MAX_TOKENS, pooling_stated=True),
        {"model_type": "words", "handful": True, "vocab_size": len(words.table)},
        words.tokenizer,
        {WORDS: words.table},
    )


class WordsNetwork:
    one_core, pads = False, True
    batch_tokens = 8192

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._table = checkpoint.weights[WORDS]

    def states(self, ids: NDArray[np.int64], lengths: NDArray[np.int32], threads: int) -> States:
        return States(self._table[ids])
