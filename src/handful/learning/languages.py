"""Choosing what reads a sheet's languages, where the user has named no encoder."""

from collections.abc import Sequence
from dataclasses import replace

from handful.core.checkpoint import BRIDGE_BIAS, BRIDGE_WEIGHTS, Checkpoint
from handful.core.entities import is_marked
from handful.core.errors import HandfulError, option
from handful.core.language import foreign_share
from handful.core.notices import note, warn
from handful.encoders.built_in import shipped_arrays
from handful.encoders.hub import DEFAULT_ENCODER, full_name, locate
from handful.encoders.published import read_published
from handful.learning.options import FitOptions
from handful.methods.registry import find_method

# Shares of the texts. From the first, a second encoder is worth its download. From the second, a
# tuned method, which has only one encoder, gains more on the foreign texts than it loses on the
# English ones. From the third, the English encoder is not worth having.
SOME_FOREIGN, _MANY_FOREIGN, _MOSTLY_FOREIGN = 0.01, 0.05, 0.5


def with_encoder_for(texts: Sequence[str], options: FitOptions) -> FitOptions:
    """Name the multilingual encoder in the place of the default, if it is to read every text."""
    if options.encoder != "default" or options.pretrained:
        return options
    least = _MOSTLY_FOREIGN if _can_bridge(texts, options) else _MANY_FOREIGN
    if foreign_share(texts) < least:
        return options
    note(
        "Many of these texts are not in English, so the multilingual encoder reads them. "
        f"To choose another, give {option('encoder')}."
    )
    return replace(options, encoder="multilingual")


def with_second_encoder(start: Checkpoint, texts: Sequence[str], options: FitOptions) -> Checkpoint:
    """Give the default encoder a second one, if some of the texts are in other languages."""
    if not _can_bridge(texts, options):
        return replace(start, second=None) if start.second else start
    if start.second or full_name(options.encoder) != DEFAULT_ENCODER:
        return start
    if foreign_share(texts) < SOME_FOREIGN or not (bridge := shipped_arrays("bridge", start)):
        return start
    try:
        second = read_published(locate("multilingual"))
    except HandfulError as error:
        warn(
            f"Some texts are not in English, and cannot be read without a download. {error.message}"
        )
        return start
    note("Some of these texts are not in English, so the multilingual encoder reads those.")
    arrays = {BRIDGE_WEIGHTS: bridge["weights"], BRIDGE_BIAS: bridge["bias"]}
    return replace(start, second=replace(second, weights={**second.weights, **arrays}))


def _can_bridge(texts: Sequence[str], options: FitOptions) -> bool:
    """The bridge leads to the default encoder's own vectors of plain texts, and to no others."""
    can = find_method(options.method).capabilities
    return not (can.trains_encoder or can.episodic or any(map(is_marked, texts)))
