"""The least confidence at which answers reach a precision, on fresh rows too."""

import math

import numpy as np

from handful.core.arrays import Floats, Indices, Mask

# The best of many thresholds is taken, so each is held to a stricter risk than the 10% that is
# promised. Chosen by simulation on the suite.
_RISK = 0.04


def least_confidence(confidences: Floats, right: Mask, target: float) -> float | None:
    """The lowest threshold, if any, whose answers' Clopper-Pearson bound reaches the target."""
    order = np.argsort(-confidences, kind="stable")
    ranked, hits = confidences[order], np.cumsum(right[order].astype(int))
    ends = np.append(ranked[1:] < ranked[:-1], True)  # equal rows are answered together
    passing = np.flatnonzero(ends & (precision_bound(hits, np.arange(len(hits)) + 1) >= target))
    if not len(passing):
        return None
    return 0.0 if passing[-1] == len(hits) - 1 else float(ranked[passing[-1]])


def precision_bound(hits: Indices, answered: Indices) -> Floats:
    from scipy.special import betaincinv

    return np.where(hits > 0, betaincinv(np.maximum(hits, 1), answered - hits + 1, _RISK), 0)


def fewest_rows(target: float) -> int:
    """The smallest sample that can certify the target precision."""
    return math.ceil(math.log(_RISK) / math.log(target))
