"""The simplest encoder: a token's state is its word vector, and a text's vector is their mean."""

from collections.abc import Sequence

from handful.core.batches import States
from handful.core.checkpoint import WORDS, Checkpoint, EncoderConfig
from handful.encoders.word_vectors import MAX_TOKENS, WordVectors


def new_words(words: WordVectors) -> Checkpoint:
    return Checkpoint(
        EncoderConfig(f"the words of {words.name}", None, MAX_TOKENS, pooling_stated=True),
        {"model_type": "words", "handful": True, "vocab_size": len(words.table)},
        words.tokenizer,
        {WORDS: words.table},
    )


class WordsNetwork:
    backend, one_core = "numpy", False
    batch_tokens = 8192

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._table = checkpoint.weights[WORDS]

    def states(self, ids: Sequence[Sequence[int]], threads: int) -> States:
        return States([self._table[text_ids] for text_ids in ids])
