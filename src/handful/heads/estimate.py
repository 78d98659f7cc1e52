"""The estimate of a model's accuracy, from its out-of-fold answers."""

import math

from handful.core.arrays import Mask
from handful.core.model import Estimate

_MIN_EXAMPLES = 8
_Z = 1.645  # for an interval of 90%
# However many examples there are, new texts are not quite like them. This is the standard deviation
# of the gap between held-out and development accuracy that sampling does not explain.
_DRIFT = 0.02


def estimate_from(right: Mask, corrected: float = 0.0) -> Estimate | None:
    """Return the accuracy with Wilson's interval, or None if there are too few examples.

    `right` marks the examples that were answered correctly. If it was measured on a weaker model,
    `corrected` is the share of that model's mistakes that the final one usually avoids. That raises
    the estimate, and widens its interval.
    """
    count = len(right)
    if count < _MIN_EXAMPLES:
        return None
    centre = (float(right.sum()) + _Z**2 / 2) / (count + _Z**2)
    variance = (count * float(right.var()) + _Z**2 / 4) / (count + _Z**2) ** 2
    half_width = _Z * math.sqrt(variance + _DRIFT**2)
    gain = corrected * (1 - centre)
    half_width = math.hypot(half_width, gain / 2)
    centre += gain
    return Estimate(centre, max(0.0, centre - half_width), min(1.0, centre + half_width), count)
