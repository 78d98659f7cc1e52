"""Whether an encoder can be run in int8."""

import logging

from handful.core.checkpoint import Checkpoint
from handful.core.model import unit
from handful.encoders.encoder import NetworkEncoder
from handful.encoders.graph.runtime import RuntimeNetwork

PRECISIONS = ("auto", "int8", "float32")

_PROBES = (
    "The parcel arrived late, and the box was open.",
    "How do I change the address on my account?",
    "a warm, funny film",
    "Shares fell 4% after the bank cut its forecast for 2031.",
    "Rinse the rice twice, then simmer it for ten minutes.",
    "Who wrote this?",
)
# The default encoder reaches 0.996, which costs it no accuracy that can be measured.
_CLOSE_ENOUGH = 0.99

_log = logging.getLogger(__name__)


def is_int8_accurate(checkpoint: Checkpoint) -> bool:
    """Some networks have a few huge activations, beside which int8 loses all the rest."""
    if checkpoint.config.pool_entities:  # two tokens' states have no mean to even out the rounding
        return False
    rounded, exact = (
        unit(NetworkEncoder(checkpoint.at(precision), RuntimeNetwork).views(_PROBES).vectors)
        for precision in ("int8", "float32")
    )
    # What tells the texts apart is what matters, so what they share is taken away.
    cosines = (unit(rounded - rounded.mean(axis=0)) * unit(exact - exact.mean(axis=0))).sum(axis=2)
    if cosines[:, 0].mean() >= _CLOSE_ENOUGH:
        return True
    _log.info("Int8 distorts %s, so it runs in float32.", checkpoint.config.name)
    return False
