"""The settings for how a trained encoder reads its texts. This module imports no PyTorch."""

from dataclasses import dataclass
from typing import Literal

from handful.core.settings import Count, PositiveCount, Settings


@dataclass(frozen=True)
class EncoderSettings(Settings):
    pooling: Literal["own", "own-or-cls", "cls", "mean"] = "own"
    pool_entities: bool = True
    max_words: Count = 0
    max_tokens: Count = 0
    lstm_units: PositiveCount = 150
    lstm_attention: PositiveCount = 300
