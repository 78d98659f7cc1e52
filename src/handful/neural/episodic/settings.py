"""The settings of the episodic methods. This module imports no PyTorch.

The defaults were chosen on validation labels. docs/pretraining.md explains each.
"""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from annotated_types import Ge

from handful.core.settings import Count, Fraction, Positive, PositiveCount, Weight
from handful.neural.encoders.settings import EncoderSettings


@dataclass(frozen=True)
class EpisodeSettings(EncoderSettings):
    max_tokens: Count = 128

    ways: Annotated[int, Ge(2)] = 5
    shots: PositiveCount = 3
    queries: PositiveCount = 3
    steps: PositiveCount = 600
    validate_every: PositiveCount = 100
    validation_episodes: PositiveCount = 100
    validation_queries: PositiveCount = 10
    patience: PositiveCount = 4

    trained_layers: Annotated[int, Ge(-1)] = 2
    learning_rate: Weight = 1e-4
    new_learning_rate: Weight = 1e-3
    warm_up: Fraction = 0.05
    decay: bool = True
    weight_decay: Weight = 0.01
    clip: Weight = 1.0
    clip_apart: bool = False
    standardise: bool = True

    extractor: bool = False
    extractor_form: Literal["code", "paper"] = "code"
    identity_start: bool = True
    mi: Weight = 0.0
    mi_estimator: Literal["gaussian", "authors"] = "gaussian"
    mi_reduction: Literal["mean", "sum"] = "mean"

    mlp_width: Count = 0
    inner_rate: Positive = 0.1
    inner_steps: PositiveCount = 1
    second_order: bool = False
    matching_width: Annotated[int, Ge(2)] = 100
    relation_units: PositiveCount = 100
    task_importance: Literal["ridge", "entropy"] = "ridge"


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
    "clip_apart": True,
    "mi_estimator": "authors",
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
    """The sizes that a learner must know of its encoder."""

    width: int
    state_width: int
    vocabulary: int
    first_marker: int
