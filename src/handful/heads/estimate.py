"""The accuracy to expect, from examples that were held out in turn."""

import math

from handful.core.arrays import Mask
from handful.core.model import Estimate

_FEWEST = 8
_Z = 1.645  # for an interval of 90%
# However many examples there are, new texts are not quite like them. This is the spread between
# held-out and development accuracy that the examples' number does not explain.
_DRIFT = 0.02


def estimate_from(right: Mask, corrected: float = 0.0) -> Estimate | None:
    """Wilson's interval. `corrected` is the share of the mistakes that the model usually avoids,
    beside the one that `right` was measured on; that widens the interval too."""
    count = len(right)
    if count < _FEWEST:
        return None
    middle = (float(right.sum()) + _Z**2 / 2) / (count + _Z**2)
    chance = (count * float(right.var()) + _Z**2 / 4) / (count + _Z**2) ** 2
    reach = _Z * math.sqrt(chance + _DRIFT**2)
    gain = corrected * (1 - middle)
    reach = math.hypot(reach, gain / 2)
    middle += gain
    return Estimate(middle, max(0.0, middle - reach), min(1.0, middle + reach), count)
