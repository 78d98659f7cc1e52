"""The settings of the instant head. docs/methods.md explains each."""

from dataclasses import dataclass

from handful.core.settings import Count, Fraction, Positive, Settings, Weight


@dataclass(frozen=True)
class HeadSettings(Settings):
    """The defaults were chosen on the development sets. A weight is a number of examples."""

    name_weight: Weight = 5.0
    description_weight: Positive = 3.0
    ridge: Positive = 1.5
    pool_weight: Weight = 2.0
    pool_rounds: Count = 6
    name_start: Fraction = 0.6
    inner_weight: Weight = 0.3
    usual_opening: Weight = 0.3
    opening_weight: Weight = 1.5
    whitened_scope: bool = True
    seen_threshold: Fraction = 0.57


# The values that a model in format 1 was fitted with, for settings that its manifest lacks.
FORMAT_1 = {
    "name_start": 0.0,
    "usual_opening": 0.0,
    "whitened_scope": False,
    "seen_threshold": 0.42,
}
