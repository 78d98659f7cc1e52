"""Labelling a large sheet sooner: a static student answers the rows that it is sure of."""

from collections.abc import Sequence
from dataclasses import replace

from handful.core.embedded import Embed, text_key
from handful.core.errors import option
from handful.core.model import Cascade, Model, Predictor
from handful.core.notices import note, suppress_notices
from handful.core.pool_texts import pool_texts
from handful.deploy.compression import can_compress, compress

# With fewer distinct texts, teaching the student takes about as long as it saves.
FEWEST_TEXTS = 30_000
# How many texts teach the student. On airline tweets and clinc150's training rows, further texts
# saved no more time than they cost.
_TAUGHT_ON = 8000
# The most accuracy that the student is expected to cost. On those texts, the true loss was less.
_MOST_LOSS = 0.005


def add_student(model: Model, texts: Sequence[str], embed: Embed) -> tuple[Predictor, Embed]:
    """Return the quickest predictor for these texts, and an `Embed` that reuses what was read.

    The choice does not depend on what the cache holds, so a sheet always gets the same labels.
    """
    checkpoint, distinct = model.encoder.checkpoint, {*texts}
    is_suited = checkpoint.kind == "transformer" and can_compress(checkpoint)
    if len(distinct) < FEWEST_TEXTS or not is_suited or not model.examples.kind.is_single:
        return model, embed
    sample = pool_texts(sorted(distinct, key=text_key), _TAUGHT_ON)
    if len(sample) < _TAUGHT_ON:
        # Most of the texts differ only in their numbers or punctuation.
        return model, embed
    embed = model.encoded(sample, embed)
    with suppress_notices():
        taught = compress(model, sample, True, embed, _MOST_LOSS)
    assert isinstance(taught.model, Cascade)
    note(
        f"To save time, a quicker model answers the easiest {1 - taught.passed_on:.0%} of the other"
        f" rows, at an expected cost of at most {100 * _MOST_LOSS:g} points of accuracy. For the "
        f"full model on every row, use {option('full_model', True)}."
    )
    return replace(taught.model, read={*sample, *model.examples.hints}), embed
