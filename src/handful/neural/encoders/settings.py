"""How an encoder that will be trained reads its texts. This module imports no PyTorch."""

from dataclasses import dataclass

from handful.core.settings import at_least, one_of


@dataclass(frozen=True)
class EncoderSettings:
    pooling: str = one_of("own", "own-or-cls", "cls", "mean")
    pool_entities: bool = True
    max_words: int = at_least(0, default=0)
    max_tokens: int = at_least(0, default=0)
    lstm_units: int = at_least(1, default=150)
    lstm_attention: int = at_least(1, default=300)
