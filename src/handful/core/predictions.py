"""From a model's probabilities to its answers."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Literal

import numpy as np

from handful.core.answers import TONES, Tone
from handful.core.entities import readable
from handful.core.errors import HandfulError
from handful.core.labels import Label
from handful.core.model import Model, Scores
from handful.core.tones import likeliest_tones

AnswerSource = Literal["given", "model", "teacher", "abstained", "blank"]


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

    `source` is "model", "abstained", or "blank" for a text that is empty or says nothing, such as
    "n/a". The last two have no label and no confidence. `alternatives` are the likeliest labels
    not given, with their probabilities. The source is "teacher" where a teacher gave this text that
    answer, and the model let it stand.
    With several labels a row, `label` is a list, and `confidence` is the chance that the whole list
    is right. `passages` maps each label to the words that speak most for it, and `tones` to its
    tone, if the model has tones.
    """

    label: Label | list[Label] | None
    confidence: float | None
    source: AnswerSource
    alternatives: tuple[tuple[Label, float], ...] = ()
    explanation: Explanation | None = None
    tones: Mapping[Label, Tone] = field(default_factory=dict, hash=False)
    passages: Mapping[Label, str] = field(default_factory=dict, hash=False)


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


def decisions(model: Model, scores: Scores, options: PredictOptions) -> Iterator[Prediction]:
    probabilities, labels, rule = scores.probabilities, model.labels, model.head.rule
    counts = rule.chosen(probabilities).sum(axis=1)
    widest = int(counts.max(initial=0)) + options.top_k - 1
    order = (
        probabilities.argmax(axis=1)[:, None]
        if widest == 1
        else np.argsort(-probabilities, axis=1, kind="stable")[:, :widest]
    )
    confidences = rule.confidences(probabilities)
    abstain = options.abstain and model.catch_all is None  # else those texts have their label
    refused = (confidences < options.min_confidence) | (abstain & ~scores.in_scope)
    if model.thresholds:
        refused |= confidences < model.thresholds.for_labels(labels)[probabilities.argmax(axis=1)]
    chances, evidence = (np.take_along_axis(a, order, 1) for a in (probabilities, scores.passages))
    columns = order, chances, counts, confidences, refused, evidence
    likeliest = likeliest_tones(scores.tones) if model.head.tones else None
    rows = zip(scores.blank.tolist(), *(column.tolist() for column in columns), strict=True)
    for row, (blank, places, ranked, count, confidence, refuse, passages) in enumerate(rows):
        if blank:
            yield Prediction(None, None, "blank")
            continue
        given = 0 if refuse else count
        rest = range(given, min(given + options.top_k - 1, len(places)))
        others = tuple((labels[places[at]], ranked[at]) for at in rest) if rest else ()
        if refuse:
            yield Prediction(None, None, "abstained", others)
        else:
            chosen = [labels[at] for at in places[:count]]
            tones = (
                () if likeliest is None else (TONES[at] for at in likeliest[row, places[:count]])
            )
            yield Prediction(
                chosen[0] if rule.kind.is_single else chosen,
                confidence,
                "model",
                others,
                tones=dict(zip(chosen, tones, strict=False)),
                passages=dict(zip(chosen, map(readable, passages), strict=False)),
            )
