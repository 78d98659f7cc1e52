"""How far a mean over episodes can be trusted. Variation between trainings is not covered."""

import numpy as np

from handful.core.arrays import Floats

_RESAMPLES = 10_000


def half_interval(accuracies: Floats) -> float:
    """Half the width of the 95% confidence interval of the mean."""
    return float(1.96 * np.std(accuracies, ddof=1) / np.sqrt(len(accuracies)))


def paired_bootstrap(system: Floats, baseline: Floats) -> float:
    """The one-sided p-value that `system` is better, from both accuracies on the same episodes."""
    gains, random = system - baseline, np.random.default_rng(0)
    # Gains that cancel exactly may not do so in floating point.
    failures = sum(random.choice(gains, len(gains)).mean() <= 1e-12 for _ in range(_RESAMPLES))
    return float((1 + failures) / (_RESAMPLES + 1))
