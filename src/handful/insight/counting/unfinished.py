"""An audit that is not finished is a random sample only if its answered rows are like the rest."""

import numpy as np

from handful.core.arrays import Floats, Indices, Mask
from handful.core.notices import warn

# If at most this share of a sample waits, it cannot move a share by more than its usual interval.
_FEW_WAITING = 0.05
# This is in standard deviations. Rows that wait at random pass both tests 99 times in 100.
_UNLIKE = 2.8


def drop_biased_strata(
    frames: Indices, sample: Mask, labelled: Mask, confidences: Floats
) -> Indices:
    """Return the frames, with 0 for any whose sample was answered from one end or where easy."""
    frames = frames.copy()
    for stratum in np.unique(frames[sample & ~labelled & (frames > 0)]):
        rows = np.flatnonzero(sample & (frames == stratum))
        waiting = ~labelled[rows]
        if bias := describe_bias(rows, waiting, confidences[rows]):
            frames[frames == stratum] = 0
            warn(f"{bias} There are no intervals until you label the other {int(waiting.sum()):,}.")
    return frames


def describe_bias(places: Indices, waiting: Mask, confidences: Floats) -> str | None:
    """Say why a sample's answered rows are not a random part of it, or return None if they are."""
    if not _FEW_WAITING < waiting.mean() < 1:
        return None
    if _are_unlike(places, waiting):
        how = "lie in one part of the sheet"
    elif _are_unlike(confidences, waiting):
        how = "are not as hard as the others"
    else:
        return None
    return f"The audit's answered rows {how}, so they are not a random sample."


def _are_unlike(values: Floats | Indices, chosen: Mask) -> bool:
    """Apply the Mann-Whitney test, in the form of a correlation with the ranks."""
    ranks = np.searchsorted(np.sort(values), values)
    if not np.ptp(ranks):
        return False
    return bool(abs(np.corrcoef(ranks, chosen)[0, 1]) * np.sqrt(len(values) - 1) > _UNLIKE)
