"""The variants of table 2, and the size at which they are trained and tested."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from handful.bench.cfsl.profiles import BERT

SETTINGS = ((5, 1), (5, 5), (10, 1), (10, 5))  # Each is a number of ways and of shots.
LEARNED = (
    *(m + more for m in ("protonet", "maml", "mlman") for more in ("", "+de", "+de+mi")),
    "r2d2",
)
VARIANTS = (*LEARNED, "frozen", "instant", "instant+names")

# Accuracy in points from table 2 of Ohashi et al. (2021): HuffPost, then FewRel, in the order of
# SETTINGS. The last row is Bao et al.'s model, which has no 10-way figures.
_PUBLISHED = """
51.03 68.36 37.42 55.81  78.61 88.92 65.97 80.38
51.76 69.07 38.08 56.85  77.35 88.85 64.96 80.44
52.34 69.66 38.83 57.26  79.52 89.28 68.08 82.51
51.10 65.23 37.37 51.74  68.94 76.49 58.07 65.01
51.80 67.28 38.36 53.54  75.45 85.06 62.33 72.31
51.71 67.38 38.11 53.75  75.99 84.07 63.13 70.99
47.07 57.80 33.86 43.79  73.61 82.75 60.28 71.48
49.73 60.94 36.37 47.25  74.38 83.67 61.14 72.70
48.98 60.75 35.60 46.73  78.21 86.43 65.44 76.43
42.12 62.97 0     0      70.08 88.07 0     0
"""


# The α that the paper chose for each learner, from its table 3. They suit the authors' estimator of
# the mutual information.
PUBLISHED_ALPHAS = {
    "huffpost": {"protonet": 1e-4, "maml": 1e-6, "mlman": 1e-4},
    "fewrel": {"protonet": 1e-4, "maml": 1e-4, "mlman": 1e-2},
}


@dataclass(frozen=True)
class Profile:
    encoder: str
    rates: Sequence[float]
    alphas: Sequence[float]  # If there are none, the published one is used.
    full_search: bool  # Whether each variant tries every rate, and not just plain ProtoNet's best.
    episodes: int
    queries: int  # The queries of each label in a test episode.
    most_test_texts: int  # The most texts of each label that test episodes are drawn from.
    changes: Mapping[str, Any] = field(default_factory=dict)
    learner_changes: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    seeds: int = 1
    instant_encoder: str = "default"

    def trainings(self, variant: str) -> int:
        return self.seeds if variant in LEARNED and variant != "r2d2" else 1


_RATES, _ALPHAS = (1e-5, 3e-5, 5e-5), (1e-6, 1e-4, 1e-2, 1.0)
_SHORTER = {
    "steps": 2000,
    "validate_every": 250,
    "validation_episodes": 100,
    "validation_queries": 10,
}
# MLMAN's own layers start at random. On FewRel's validation labels they do better at this rate.
_NEW_LAYERS = {"mlman": {"new_learning_rate": 1e-3}}
PROFILES = {
    "two-core": Profile(
        BERT, [3e-5], (), False, 400, 3, 200, {**_SHORTER, "trained_layers": 4}, _NEW_LAYERS
    ),
    "one-gpu": Profile(BERT, _RATES, (), False, 1000, 5, 900, _SHORTER, _NEW_LAYERS),
    "paper": Profile(BERT, _RATES, _ALPHAS, True, 10_000, 1, 900),
}


def published(dataset: str, variant: str, setting: int) -> float | None:
    """Return the paper's accuracy at this index of `SETTINGS`, if it has one."""
    if variant not in LEARNED:
        return None
    row = _PUBLISHED.strip().splitlines()[LEARNED.index(variant)].split()
    first_column = len(SETTINGS) if dataset == "fewrel" else 0
    return float(row[first_column + setting]) or None
