"""An audit that is not finished is a random sample only if its answered rows are like the rest."""

import numpy as np

from handful.core.arrays import Floats, Indices, Mask
from handful.core.notices import warn

_FEW_WAITING = 0.05  # of a sample: these cannot move a share by more than its usual interval
_UNLIKE = 2.8  # standard deviations. Rows left at random pass both tests 99 times in 100.


def drop_biased_strata(
    frames: Indices, sample: Mask, labelled: Mask, confidences: Floats
) -> Indices:
    """Each row's stratum, or 0 if its sample was answered from one end, or where it was easy."""
    frames = frames.copy()
    for stratum in np.unique(frames[sample & ~labelled & (frames > 0)]):
        rows = np.flatnonzero(sample & (frames == stratum))
        waiting = ~labelled[rows]
        if not _FEW_WAITING < waiting.mean() < 1:
            continue
        by_place, by_doubt = (_are_unlike(own, waiting) for own in (rows, confidences[rows]))
        if by_place or by_doubt:
            frames[frames == stratum] = 0
            how = "lie in one part of the sheet" if by_place else "are not as hard as the others"
            warn(
                f"The audit's answered rows {how}, so they are not a random sample. There are no "
                f"intervals until you label the other {int(waiting.sum()):,}."
            )
    return frames


def _are_unlike(values: Floats | Indices, chosen: Mask) -> bool:
    """Mann and Whitney's test, as a correlation with the ranks."""
    ranks = np.searchsorted(np.sort(values), values)
    if not np.ptp(ranks):
        return False
    return bool(abs(np.corrcoef(ranks, chosen)[0, 1]) * np.sqrt(len(values) - 1) > _UNLIKE)
