"""From a model's probabilities to its answers."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Literal

import numpy as np

from handful.core.answers import TONES, Tone
from handful.core.arrays import Floats, Indices, Mask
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
    """Yield the prediction for each text that was scored."""
    probabilities, labels, rule = scores.probabilities, model.labels, model.head.rule
    counts = rule.chosen(probabilities).sum(axis=1)
    order = _likeliest_labels(probabilities, int(counts.max(initial=0)) + options.top_k - 1)
    confidences = rule.confidences(probabilities)
    abstentions = _abstentions(model, scores, confidences, options)
    chances, evidence = (np.take_along_axis(a, order, 1) for a in (probabilities, scores.passages))
    columns = order, chances, counts, confidences, abstentions, evidence
    tone_indices = likeliest_tones(scores.tones) if model.head.tones else None
    rows = zip(scores.blank.tolist(), *(column.tolist() for column in columns), strict=True)
    for row, (blank, places, ranked, count, confidence, abstains, passages) in enumerate(rows):
        if blank:
            yield Prediction(None, None, "blank")
            continue
        given = 0 if abstains else count
        rest = range(given, min(given + options.top_k - 1, len(places)))
        alternatives = tuple((labels[places[at]], ranked[at]) for at in rest) if rest else ()
        if abstains:
            yield Prediction(None, None, "abstained", alternatives)
            continue
        chosen = [labels[at] for at in places[:count]]
        tones = {}
        if tone_indices is not None:
            tones = {labels[at]: TONES[tone_indices[row, at]] for at in places[:count]}
        yield Prediction(
            chosen[0] if rule.kind.is_single else chosen,
            confidence,
            "model",
            alternatives,
            tones=tones,
            passages=dict(zip(chosen, map(readable, passages), strict=False)),
        )


def _likeliest_labels(probabilities: Floats, count: int) -> Indices:
    """Return the indices [Q, count] of each text's most probable labels, in order."""
    if count == 1:
        best: Indices = probabilities.argmax(axis=1)
        return best[:, None]
    return np.argsort(-probabilities, axis=1, kind="stable")[:, :count]


def _abstentions(
    model: Model, scores: Scores, confidences: Floats, options: PredictOptions
) -> Mask:
    """Return a mask [Q] of the texts that are too doubtful, or too far out of scope, to answer."""
    abstains = confidences < options.min_confidence
    if options.abstain and model.catch_all is None:  # A catch-all is the answer out of scope.
        abstains |= ~scores.in_scope
    if model.thresholds:
        thresholds = model.thresholds.for_labels(model.labels)
        abstains |= confidences < thresholds[scores.probabilities.argmax(axis=1)]
    return abstains
