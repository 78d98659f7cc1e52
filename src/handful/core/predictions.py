"""From a model's probabilities to its answers."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Literal

import numpy as np

from handful.core.errors import HandfulError
from handful.core.labels import Label
from handful.core.model import Floats, Model, Scores

Source = Literal["given", "model", "abstained", "blank"]


@dataclass(frozen=True)
class Explanation:
    """Why a text got its answer.

    `nearest` holds the most similar examples, each as its text, its label and its cosine.
    `words` holds those that spoke most for the likeliest label, each with the log-odds that the
    label loses without it.
    """

    runner_up: Label | None
    nearest: tuple[tuple[str, Label, float], ...]
    words: tuple[tuple[str, float], ...]


@dataclass(frozen=True)
class Prediction:
    """The answer for one text.

    `source` is "model", "abstained", or "blank" for an empty text. The last two have no label and
    no confidence. `alternatives` are the likeliest labels not given, with their probabilities.
    With several labels a row, `label` is a list, and `confidence` is the probability of its least
    likely member or, if it is empty, one less the probability of the likeliest label.
    """

    label: Label | list[Label] | None
    confidence: float | None
    source: Source
    alternatives: tuple[tuple[Label, float], ...] = ()
    explanation: Explanation | None = None


@dataclass(frozen=True)
class PredictOptions:
    """What a caller wants of each answer."""

    top_k: int = 1
    abstain: bool = False
    min_confidence: float = 0.0
    explain: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.top_k, Integral) or self.top_k < 1:
            raise HandfulError(f"top_k is {self.top_k!r}. Ask for at least 1 label.")
        if not isinstance(self.min_confidence, Real) or not 0 <= float(self.min_confidence) <= 1:
            raise HandfulError(
                f"The least confidence is {self.min_confidence!r}. Give a number from 0 to 1, such "
                "as 0.8."
            )


def predictions(
    model: Model, texts: Iterable[str], total: int, predict_options: PredictOptions
) -> Iterator[Prediction]:
    """As the `total` texts come. `handful.insight.explanations` adds the explanations."""
    for chunk, scores in model.scored(texts, total):
        yield from answers(model, chunk, scores, predict_options)


def answers(
    model: Model, texts: Sequence[str], scores: Scores, predict_options: PredictOptions
) -> Iterator[Prediction]:
    probabilities, labels, several = scores.probabilities, model.labels, model.threshold is not None
    counts = np.ones(len(texts), int)
    if model.threshold is not None:
        counts = (probabilities >= model.threshold).sum(axis=1)
    widest = int(counts.max(initial=0)) + predict_options.top_k - 1
    order = (
        probabilities.argmax(axis=1)[:, None]
        if widest == 1
        else np.argsort(-probabilities, axis=1, kind="stable")[:, :widest]
    )
    sure = confidences(probabilities, model.threshold)
    abstain = (
        predict_options.abstain and model.scope.other is None
    )  # else those texts have their label
    refused = (sure < predict_options.min_confidence) | (abstain & ~scores.in_scope)
    columns = order, np.take_along_axis(probabilities, order, axis=1), counts, sure, refused
    for text, places, own, count, confidence, refuse in zip(
        texts, *(column.tolist() for column in columns), strict=True
    ):
        if not text.strip():
            yield Prediction(None, None, "blank")
            continue
        given = 0 if refuse else count
        rest = range(given, min(given + predict_options.top_k - 1, len(places)))
        others = tuple((labels[places[at]], own[at]) for at in rest) if rest else ()
        if refuse:
            yield Prediction(None, None, "abstained", others)
        else:
            label = [labels[at] for at in places[:count]] if several else labels[places[0]]
            yield Prediction(label, confidence, "model", others)


def confidences(probabilities: Floats, threshold: float | None) -> Floats:
    best: Floats = probabilities.max(axis=1)
    if threshold is None:
        return best
    least = np.where(probabilities >= threshold, probabilities, 1).min(axis=1)
    return np.where(best >= threshold, least, 1 - best)
