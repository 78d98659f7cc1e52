"""The settings of the tuned methods. This module imports no PyTorch, so any module can read it.

The defaults were chosen on the development sets. docs/methods.md explains each.
"""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from annotated_types import Ge

from handful.core.settings import Count, Fraction, Positive, PositiveCount, Weight
from handful.heads.settings import HeadSettings
from handful.neural.encoders.settings import EncoderSettings


@dataclass(frozen=True)
class TuningSettings(HeadSettings, EncoderSettings):
    # A tuned encoder has drawn its examples together, so the head learns more from the pool.
    ridge: Positive = 5.0
    pool_weight: Weight = 3.0

    epochs: PositiveCount = 5
    min_steps: Count = 30
    batch_size: Annotated[int, Ge(2)] = 16
    group_size: PositiveCount = 1
    learning_rate: Weight = 1.5e-4
    new_learning_rate: Weight = 1e-3
    warm_up: Fraction = 0.1
    decay: bool = True
    weight_decay: Weight = 0.0
    clip: Weight = 1.0
    trained_layers: Annotated[int, Ge(-1)] = -1
    train_words: bool = False
    blend: Fraction = 0.4

    crop: Count = 64

    score: Literal["cosine", "dot", "linear", "distance"] = "cosine"
    scale: Positive = 10.0
    margin: Fraction = 0.5
    start: Literal["examples", "random"] = "examples"
    predict_by: Literal["instant", "score", "distance", "centroid"] = "instant"
    train_on_names: bool = True

    background_examples: PositiveCount = 5
    chunk_words: PositiveCount = 50
    background_batch: Count = 8


@dataclass(frozen=True)
class NceSettings(TuningSettings):
    negatives: PositiveCount = 5
    sample_negatives: bool = False
    hardness: Weight = 0.3


@dataclass(frozen=True)
class DistilSettings(TuningSettings):
    distil_temperature: Positive = 4.0


@dataclass(frozen=True)
class SupconSettings(TuningSettings):
    group_size: PositiveCount = 4
    supcon_temperature: Positive = 0.1


@dataclass(frozen=True)
class NcaSettings(TuningSettings):
    group_size: PositiveCount = 4
    nca_temperature: Positive = 1.0


# Mar and Liu (2022). They give no optimiser, so that is from the code of their earlier paper.
PAPER: dict[str, Any] = {
    "epochs": 10,
    "min_steps": 0,
    "batch_size": 32,
    "learning_rate": 2e-5,
    "warm_up": 0.0,
    "decay": False,
    "clip": 0.0,
    "train_words": True,
    "blend": 0.0,
    "inner_weight": 0.0,
    "opening_weight": 0.0,
    "seen_threshold": 0.52,
    "pooling": "mean",
    "pool_entities": False,
    "max_words": 50,
    "max_tokens": 128,
    "crop": 0,
    "start": "random",
    "train_on_names": False,
    "background_examples": 1,
    "background_batch": 0,
}
PAPER_NCE: dict[str, Any] = {"negatives": 1, "sample_negatives": True, "hardness": 0.0}
# What changes for the Bi-LSTM, which starts from random weights.
BILSTM: dict[str, dict[str, Any]] = {
    "default": {"min_steps": 200, "blend": 0.0},
    "paper": {"epochs": 20},
}
