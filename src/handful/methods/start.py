"""The configuration of an encoder that is about to be trained."""

from collections.abc import Iterable
from dataclasses import replace

from handful.core.checkpoint import Checkpoint
from handful.encoders.markers import with_markers_for
from handful.neural.encoders.settings import EncoderSettings

# Room for the two tokens that frame a text, a relation's four markers, and its two entities.
_MIN_TOKENS = 8


def for_training(
    start: Checkpoint, settings: EncoderSettings, texts: Iterable[str], normalise: bool
) -> Checkpoint:
    """Return the checkpoint with the pooling, the limits and the entity markers to train with."""
    published = start.config
    pooling: str = settings.pooling
    if pooling == "own-or-cls":
        pooling = "own" if published.pooling_stated else "cls"
    if pooling == "own" or start.kind != "transformer":
        pooling = published.pooling
    max_tokens = max(_MIN_TOKENS, settings.max_tokens or published.max_tokens)
    config = replace(
        published,
        max_words=settings.max_words,
        max_tokens=min(published.max_tokens, max_tokens),
        pooling=pooling,
        pooling_stated=True,
        normalise=normalise,
        precision="float32",
        # What follows the pooling is dropped, since it was fitted to the untrained weights.
        skips_prefix=False,
        dense=published.dense[:0],
        width=0,
    )
    pool_entities = settings.pool_entities and start.kind == "transformer"
    # An open encoder is found by its checkpoint's identity, so an unchanged one is not copied.
    if config != published or start.second:
        start = replace(start, config=config, second=None)
    return with_markers_for(texts, start, pool_entities, pool_spans=False)
