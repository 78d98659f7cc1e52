"""Intervals and tests for means. They allow only for the variation between the values given."""

import numpy as np
from scipy.stats import t as student

from handful.core.arrays import Floats

_RESAMPLES = 10_000


def half_interval(accuracies: Floats) -> float:
    """Return half the width of the 95% confidence interval of the mean."""
    return float(1.96 * np.std(accuracies, ddof=1) / np.sqrt(len(accuracies)))


def paired_gain(gains: Floats) -> str:
    """Write the mean of paired differences in points, with its 95% interval by Student's t."""
    points = 100 * np.asarray(gains, dtype=float)
    if len(points) == 0:
        return "–"
    if len(points) == 1:
        return f"{points[0]:+z.1f}"
    half = student.ppf(0.975, len(points) - 1) * points.std(ddof=1) / np.sqrt(len(points))
    return f"{points.mean():+z.1f} ± {half:.1f}"


def paired_bootstrap(gains: Floats) -> float:
    """Return the one-sided p-value that a system is better, from its gain on each episode."""
    random = np.random.default_rng(0)
    # Gains take few values, so a resample is drawn as a count of each.
    values, counts = np.unique(gains.round(9), return_counts=True)
    means = random.multinomial(len(gains), counts / len(gains), _RESAMPLES) @ values / len(gains)
    # Gains that cancel out may not do so exactly in floating point.
    failures = (means <= 1e-8).sum()
    return float((1 + failures) / (_RESAMPLES + 1))
