"""The settings of the episodic methods. This module imports no PyTorch.

The defaults were chosen on validation labels. docs/pretraining.md explains each.
"""

from dataclasses import dataclass
from typing import Any

from handful.core.settings import above, at_least, fraction, one_of
from handful.neural.encoders.settings import EncoderSettings


@dataclass(frozen=True)
class EpisodeSettings(EncoderSettings):
    max_tokens: int = at_least(0, default=128)

    ways: int = at_least(2, default=5)
    shots: int = at_least(1, default=3)
    queries: int = at_least(1, default=3)
    steps: int = at_least(1, default=600)
    validate_every: int = at_least(1, default=100)
    validation_episodes: int = at_least(1, default=100)
    validation_queries: int = at_least(1, default=10)
    patience: int = at_least(1, default=4)

    trained_layers: int = at_least(-1, default=2)
    learning_rate: float = at_least(0, default=1e-4)
    new_learning_rate: float = at_least(0, default=1e-3)
    warm_up: float = fraction(default=0.05)
    decay: bool = True
    weight_decay: float = at_least(0, default=0.01)
    clip: float = at_least(0, default=1.0)
    standardise: bool = True

    extractor: bool = False
    extractor_form: str = one_of("code", "paper")
    identity_start: bool = True
    mi: float = at_least(0, default=0.0)
    mi_estimator: str = one_of("gaussian", "authors")
    mi_reduction: str = one_of("mean", "sum")

    mlp_width: int = at_least(0, default=0)
    inner_rate: float = above(0, default=0.1)
    inner_steps: int = at_least(1, default=1)
    second_order: bool = False
    matching_width: int = at_least(2, default=100)
    relation_units: int = at_least(1, default=100)
    task_importance: str = one_of("ridge", "entropy")


_PUBLISHED: dict[str, Any] = {
    "pooling": "own-or-cls",
    "pool_entities": False,
    "shots": 1,
    "queries": 5,
    "steps": 50_000,
    "patience": 20,
    "trained_layers": -1,
    "standardise": False,
    "identity_start": False,
}
# Ohashi et al. (2021), and their code.
OHASHI: dict[str, Any] = {
    **_PUBLISHED,
    "validation_episodes": 500,
    "validation_queries": 20,
    "learning_rate": 1e-5,
    "new_learning_rate": 1e-5,
}
# The code of Bao et al. (2020), for the baselines of Mar and Liu (2022).
BAO: dict[str, Any] = {
    **_PUBLISHED,
    "shots": 5,
    "validation_queries": 5,
    "learning_rate": 2e-5,
    "new_learning_rate": 1e-3,
    "warm_up": 0.0,
    "decay": False,
    "weight_decay": 0.0,
    "clip": 0.0,
    "lstm_units": 128,
    "lstm_attention": 64,
}


@dataclass(frozen=True)
class Shape:
    """What a learner must know of its encoder."""

    width: int
    state_width: int
    vocabulary: int
    first_marker: int
