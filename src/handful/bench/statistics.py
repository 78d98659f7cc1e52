"""How far a mean can be trusted. It covers only what varies between the values given."""

import numpy as np
from scipy.stats import t as student

from handful.core.arrays import Floats

_RESAMPLES = 10_000


def half_interval(accuracies: Floats) -> float:
    """Half the width of the 95% confidence interval of the mean."""
    return float(1.96 * np.std(accuracies, ddof=1) / np.sqrt(len(accuracies)))


def paired_gain(gains: Floats) -> str:
    """The mean of paired differences in points, with its 95% interval by Student's t."""
    points = 100 * np.asarray(gains, dtype=float)
    if len(points) < 2:
        return "".join(f"{value:+z.1f}" for value in points) or "–"
    half = student.ppf(0.975, len(points) - 1) * points.std(ddof=1) / np.sqrt(len(points))
    return f"{points.mean():+z.1f} ± {half:.1f}"


def paired_bootstrap(system: Floats, baseline: Floats) -> float:
    """The one-sided p-value that `system` is better, from both accuracies on the same episodes."""
    gains, random = system - baseline, np.random.default_rng(0)
    # Gains take few values, so a resample is drawn as a count of each.
    values, counts = np.unique(gains.round(9), return_counts=True)
    means = random.multinomial(len(gains), counts / len(gains), _RESAMPLES) @ values / len(gains)
    failures = (means <= 1e-8).sum()  # gains that cancel may not do so exactly in floating point
    return float((1 + failures) / (_RESAMPLES + 1))
