"""Few-shot text classification: label a handful of rows, and it labels the rest."""

from typing import TYPE_CHECKING, Any

from handful.core.errors import HandfulError, HandfulWarning
from handful.core.model import Estimate
from handful.core.predictions import Explanation, Prediction

if TYPE_CHECKING:
    from handful.classifier import Classifier
    from handful.pretraining import pretrain

__all__ = [
    "Classifier",
    "Estimate",
    "Explanation",
    "HandfulError",
    "HandfulWarning",
    "Prediction",
    "pretrain",
]


def __getattr__(name: str) -> Any:
    # The estimator imports scikit-learn, which would double the command's start-up time.
    if name == "Classifier":
        from handful.classifier import Classifier

        return Classifier
    if name == "pretrain":
        from handful.pretraining import pretrain

        return pretrain
    raise AttributeError(f"module 'handful' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
