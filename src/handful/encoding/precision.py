"""Whether an encoder can be run in int8."""

import logging

from handful.encoding.checkpoint import Checkpoint
from handful.encoding.encoder import NetworkEncoder
from handful.encoding.runtime import RuntimeNetwork
from handful.model import unit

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


def bears_int8(checkpoint: Checkpoint) -> bool:
    """Some networks have a few huge activations, beside which int8 loses all the rest."""
    if checkpoint.reading.pool_entities:  # two tokens' states have no mean to even out the rounding
        return False
    rounded, exact = (
        unit(NetworkEncoder(checkpoint.at(precision), RuntimeNetwork).views(_PROBES).vectors)
        for precision in ("int8", "float32")
    )
    # What tells the texts apart is what matters, so what they share is taken away.
    cosines = (unit(rounded - rounded.mean(axis=0)) * unit(exact - exact.mean(axis=0))).sum(axis=2)
    if cosines[:, 0].mean() >= _CLOSE_ENOUGH:
        return True
    _log.info("Int8 distorts %s, so it runs in float32.", checkpoint.reading.name)
    return False
