"""From scores to answers: a rule for one label a row, one for several, and the scope."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np

from handful.core.answers import AnswerKind
from handful.core.arrays import Floats, Mask, sigmoid, softmax
from handful.core.embedded import Features
from handful.core.passages import Passages


class Scorer(Protocol):
    @property
    def kind(self) -> str:
        """Its name in a saved model."""

    @property
    def needs_states(self) -> bool: ...

    def logits(self, queries: Features) -> Floats:
        """[Q, N]. It is handed the queries, so that its label vectors may depend on them."""


class ByPassage(Protocol):
    """Scores each passage, and from those each text."""

    @property
    def kind(self) -> str: ...

    def scores(self, passages: Passages) -> Floats: ...

    def logits(self, passages: Passages, scores: Floats) -> Floats: ...


class ToneReader(Protocol):
    @property
    def kind(self) -> str: ...

    def probabilities(self, passages: Passages, scores: Floats, whole: Floats) -> Floats: ...


@dataclass(frozen=True)
class OneLabel:
    """The most probable label applies. Each method takes probabilities [Q, N]."""

    kind: ClassVar[AnswerKind] = AnswerKind.ONE

    def probabilities(self, logits: Floats) -> Floats:
        return softmax(logits)

    def chosen(self, probabilities: Floats) -> Mask:
        chosen: Mask = probabilities.argmax(axis=1)[:, None] == np.arange(probabilities.shape[1])
        return chosen

    def confidences(self, probabilities: Floats) -> Floats:
        best: Floats = probabilities.max(axis=1)
        return best

    def margins(self, probabilities: Floats) -> Floats:
        """[Q]: how far each text is from getting another answer."""
        return np.diff(np.partition(probabilities, -2, axis=1)[:, -2:], axis=1)[:, 0]


@dataclass(frozen=True)
class SeveralLabels:
    """Each label applies if its own probability reaches the threshold."""

    kind: ClassVar[AnswerKind] = AnswerKind.SEVERAL
    threshold: float
    calibration: tuple[float, ...] = ()  # a weight for each column of `evidence`; none in format 1

    def probabilities(self, logits: Floats) -> Floats:
        return sigmoid(logits)

    def chosen(self, probabilities: Floats) -> Mask:
        return probabilities >= self.threshold

    def confidences(self, probabilities: Floats) -> Floats:
        """The chance that a row's whole answer is right."""
        if self.calibration:
            return sigmoid(self.evidence(probabilities) @ self.calibration)
        chosen = self.chosen(probabilities)
        least = np.where(chosen, probabilities, 1).min(axis=1)
        found: Floats = np.where(chosen.any(axis=1), least, 1 - probabilities.max(axis=1))
        return found

    def evidence(self, probabilities: Floats) -> Floats:
        """[Q, 3]: the answer's log-odds if labels were independent, 1, and whether it is empty."""
        chosen = self.chosen(probabilities)
        joint = np.where(chosen, probabilities, 1 - probabilities).prod(axis=1).clip(1e-9, 1 - 1e-6)
        odds = np.log(joint / (1 - joint))
        return np.column_stack([odds, np.ones(len(odds)), ~chosen.any(axis=1)])

    def margins(self, probabilities: Floats) -> Floats:
        margins: Floats = np.abs(probabilities - self.threshold).min(axis=1)
        return margins


Rule = OneLabel | SeveralLabels


@dataclass(frozen=True)
class Scope:
    """Which texts fit some label: those whose best score reaches the threshold."""

    scorer: Scorer
    threshold: float
    other: int | None = None  # the label that receives the texts which do not
    sharpness: float = 1.0  # of the sigmoid that says how far a text belongs to that label
    picks_windows: bool = False  # whether a long text is judged by its windows that fit a label
    mix: Sequence[float] = ()  # a weight for each view, unless the head's weights apply

    def with_other(self, probabilities: Floats, nearness: Floats) -> Floats:
        if self.other is None:
            return probabilities
        outside = sigmoid(self.sharpness * (self.threshold - nearness))
        probabilities = probabilities * (1 - outside[:, None])
        probabilities[:, self.other] += outside
        return probabilities
