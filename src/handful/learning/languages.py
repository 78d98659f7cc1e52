"""Choosing the encoders for a sheet's languages, where the user has named none."""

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

# From this share of foreign texts, a second encoder is worth its download.
SOME_FOREIGN = 0.01
# From this share, a method with only one encoder gains more from the multilingual one on the
# foreign texts than it loses on the English ones.
_MANY_FOREIGN = 0.05
# From this share, the English encoder is not worth having.
_MOSTLY_FOREIGN = 0.5


def with_encoder_for(texts: Sequence[str], options: FitOptions) -> FitOptions:
    """Replace the default encoder by the multilingual one, if enough texts are foreign."""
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
    """Return whether a second encoder's vectors could be mapped into the default encoder's.

    That map, the bridge, holds only for the untrained encoder and for texts without entities.
    """
    capabilities = find_method(options.method).capabilities
    return not (capabilities.trains_encoder or capabilities.episodic or any(map(is_marked, texts)))
