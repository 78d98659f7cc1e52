"""Opening the checkpoint of an encoder, given its name."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from handful.core.checkpoint import Checkpoint
from handful.core.embedded import Embed, Encoder, embed_uncached
from handful.core.errors import HandfulError, option
from handful.encoders.architectures.bilstm import new_bilstm
from handful.encoders.architectures.words import new_words
from handful.encoders.hub import locate
from handful.encoders.markers import with_markers_for
from handful.encoders.opening import encoder_for_fit
from handful.encoders.published import read_published
from handful.encoders.word_vectors import WordVectors, read_word_vectors, word_pieces_of
from handful.learning.languages import with_encoder_for, with_second_encoder
from handful.learning.options import FitOptions
from handful.storage.folder import load_checkpoint
from handful.storage.manifest import format_in

OVER_WORDS = ("bilstm", "words")  # the encoders that are built on word vectors


def open_checkpoint(name: str) -> Checkpoint:
    """Open an alias, a hub name, a Transformers folder or a saved model."""
    folder = Path(name).expanduser()
    return load_checkpoint(folder) if format_in(folder) else read_published(locate(name))


def frozen_encoder(
    options: FitOptions, texts: Sequence[str] = (), embed: Embed = embed_uncached
) -> Encoder:
    """Return the encoder with which `instant` would read these texts."""
    options = with_encoder_for(texts, replace(options, method=FitOptions.method))
    start = with_second_encoder(starting_checkpoint(options), texts, options)
    checkpoint = with_markers_for(texts, start)
    return encoder_for_fit(checkpoint, options.precision, options.device, embed)


def starting_checkpoint(options: FitOptions, settings: Any = None) -> Checkpoint:
    """Return the checkpoint that a fit starts from. One over word vectors needs `settings`."""
    if options.encoder in OVER_WORDS and settings is None:
        raise HandfulError(f"The encoder {options.encoder} needs training. Choose another.")
    if options.encoder == "bilstm":
        sizes = settings.lstm_units, settings.lstm_attention
        return new_bilstm(_word_vectors(options), *sizes, options.seed)
    if options.encoder == "words":
        return new_words(_word_vectors(options))
    if options.word_vectors:
        raise HandfulError(
            f"A transformer reads no word vectors. Add {option('encoder', 'bilstm')}."
        )
    checkpoint = open_checkpoint(options.encoder)
    if options.prefix is None:
        return checkpoint
    return replace(checkpoint, config=replace(checkpoint.config, prefix=options.prefix))


def _word_vectors(options: FitOptions) -> WordVectors:
    if options.word_vectors:
        return read_word_vectors(Path(options.word_vectors))
    return word_pieces_of(open_checkpoint("fast"))
