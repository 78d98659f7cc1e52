"""The encoder that training starts from."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from handful.core.checkpoint import Checkpoint
from handful.core.entities import is_marked
from handful.core.errors import HandfulError
from handful.encoders.architectures.bilstm import new_bilstm
from handful.encoders.architectures.words import new_words
from handful.encoders.markers import with_markers
from handful.encoders.word_vectors import WordVectors, read_word_vectors, word_pieces_of
from handful.methods.request import FitOptions
from handful.neural.encoders.settings import EncoderSettings
from handful.storage.folder import open_checkpoint

# Room for the two tokens that frame a text, a relation's four markers, and its two entities.
_FEWEST_TOKENS = 8


def starting_checkpoint(
    request: FitOptions, settings: EncoderSettings, texts: Iterable[str], normalise: bool
) -> Checkpoint:
    start = _opened(request, settings)
    own, pooling = start.config, settings.pooling
    if pooling == "own-or-cls":
        pooling = "own" if own.pooling_stated else "cls"
    config = replace(
        own,
        max_words=settings.max_words,
        max_tokens=min(own.max_tokens, max(_FEWEST_TOKENS, settings.max_tokens or own.max_tokens)),
        pooling=own.pooling if pooling == "own" or start.kind != "transformer" else pooling,
        pooling_stated=True,
        normalise=normalise,
        precision="float32",
        mix=(),
    )
    start = replace(start, config=config)
    if any(map(is_marked, texts)):
        return with_markers(start, settings.pool_entities and start.kind == "transformer")
    return start


def _opened(request: FitOptions, settings: EncoderSettings) -> Checkpoint:
    if request.encoder == "bilstm":
        sizes = settings.lstm_units, settings.lstm_attention
        return new_bilstm(_word_vectors(request), *sizes, request.seed)
    if request.encoder == "words":
        return new_words(_word_vectors(request))
    if request.word_vectors:
        raise HandfulError("A transformer reads no word vectors. Add --encoder bilstm.")
    return open_checkpoint(request.encoder)


def _word_vectors(request: FitOptions) -> WordVectors:
    if request.word_vectors:
        return read_word_vectors(Path(request.word_vectors))
    return word_pieces_of(open_checkpoint("default"))
