"""The lowest confidence at which answers reach a target precision, on new rows too."""

import math

import numpy as np

from handful.core.arrays import Floats, Indices, Mask

# The best of many thresholds is taken, so each is held to a stricter risk than the 10% that is
# promised. Chosen by simulation on the suite.
_RISK = 0.04


def least_confidence(confidences: Floats, right: Mask, target: float) -> float | None:
    """Return the lowest threshold, if any, whose answers' `precision_bound` reaches the target."""
    order = np.argsort(-confidences, kind="stable")
    ranked, hits = confidences[order], np.cumsum(right[order].astype(int))
    # Rows with equal confidence are answered together, so a threshold cannot part them.
    ends_tie = np.append(ranked[1:] < ranked[:-1], True)
    passing = np.flatnonzero(ends_tie & (precision_bound(hits, np.arange(len(hits)) + 1) >= target))
    if not len(passing):
        return None
    return 0.0 if passing[-1] == len(hits) - 1 else float(ranked[passing[-1]])


def precision_bound(hits: Indices, answered: Indices) -> Floats:
    """Return the Clopper-Pearson lower bound on the precision of `hits` out of `answered`."""
    from scipy.special import betaincinv

    return np.where(hits > 0, betaincinv(np.maximum(hits, 1), answered - hits + 1, _RISK), 0)


def fewest_rows(target: float) -> int:
    """Return the size of the smallest sample that can assure the target precision."""
    return math.ceil(math.log(_RISK) / math.log(target))
