"""How an encoder that will be trained reads its texts."""

from collections.abc import Iterable
from dataclasses import replace

from handful.core.checkpoint import Checkpoint
from handful.encoders.markers import with_markers_for
from handful.neural.encoders.settings import EncoderSettings

# Room for the two tokens that frame a text, a relation's four markers, and its two entities.
_FEWEST_TOKENS = 8


def for_training(
    start: Checkpoint, settings: EncoderSettings, texts: Iterable[str], normalise: bool
) -> Checkpoint:
    published, pooling = start.config, settings.pooling
    if pooling == "own-or-cls":
        pooling = "own" if published.pooling_stated else "cls"
    config = replace(
        published,
        max_words=settings.max_words,
        max_tokens=min(
            published.max_tokens, max(_FEWEST_TOKENS, settings.max_tokens or published.max_tokens)
        ),
        pooling=published.pooling if pooling == "own" or start.kind != "transformer" else pooling,
        pooling_stated=True,
        normalise=normalise,
        precision="float32",
        # What follows the pooling was fitted to the weights that training changes.
        skips_prefix=False,
        dense=published.dense[:0],
        width=0,
    )
    pool_entities = settings.pool_entities and start.kind == "transformer"
    # An encoder that is open already is known by its checkpoint's identity.
    start = (
        start
        if config == published and not start.second
        else replace(start, config=config, second=None)
    )
    return with_markers_for(texts, start, pool_entities, pool_spans=False)
