"""The settings of the tuned methods. This module imports no PyTorch, so that any face can read it.

The defaults were chosen on the development sets. docs/methods.md explains each.
"""

from dataclasses import dataclass
from typing import Any

from handful.core.settings import above, at_least, fraction, one_of
from handful.heads.instant import HeadSettings
from handful.neural.encoders.settings import EncoderSettings


@dataclass(frozen=True)
class TuningSettings(HeadSettings, EncoderSettings):
    # A tuned encoder has drawn its examples together, so the head learns more from the pool.
    ridge: float = above(0, default=5.0)
    pool_weight: float = at_least(0, default=3.0)

    epochs: int = at_least(1, default=5)
    min_steps: int = at_least(0, default=30)
    batch_size: int = at_least(2, default=16)
    group_size: int = at_least(1, default=1)
    learning_rate: float = at_least(0, default=1.5e-4)
    new_learning_rate: float = at_least(0, default=1e-3)
    warm_up: float = fraction(default=0.1)
    decay: bool = True
    weight_decay: float = at_least(0, default=0.0)
    clip: float = at_least(0, default=1.0)
    train_words: bool = False
    blend: float = fraction(default=0.4)

    crop: int = at_least(0, default=64)

    score: str = one_of("cosine", "dot", "linear", "distance")
    scale: float = above(0, default=10.0)
    margin: float = fraction(default=0.5)
    start: str = one_of("examples", "random")
    predict_by: str = one_of("instant", "score", "distance", "centroid")
    train_on_names: bool = True

    negatives: int = at_least(1, default=5)
    sample_negatives: bool = False
    hardness: float = at_least(0, default=0.3)
    distil_temperature: float = above(0, default=4.0)
    supcon_temperature: float = above(0, default=0.1)
    nca_temperature: float = above(0, default=1.0)

    background_examples: int = at_least(1, default=5)
    chunk_words: int = at_least(1, default=50)
    background_batch: int = at_least(0, default=8)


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
    "pooling": "own-or-cls",
    "pool_entities": False,
    "max_words": 50,
    "max_tokens": 128,
    "crop": 0,
    "start": "random",
    "train_on_names": False,
    "sample_negatives": True,
    "hardness": 0.0,
    "background_examples": 1,
    "background_batch": 0,
}
# What changes for the Bi-LSTM, which starts from random weights.
BILSTM: dict[str, dict[str, Any]] = {
    "default": {"min_steps": 200, "blend": 0.0},
    "paper": {"epochs": 20},
}
