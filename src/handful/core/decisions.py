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
    """A part of a head that gives each of Q queries a logit for each of N labels."""

    @property
    def kind(self) -> str:
        """The name by which a saved model knows this kind of scorer."""

    @property
    def needs_states(self) -> bool: ...

    def logits(self, queries: Features) -> Floats:
        """Return logits [Q, N]. A scorer's label vectors may depend on the queries."""


class ByPassage(Protocol):
    """A part of a head that scores each passage, and pools those into each text's logits."""

    @property
    def kind(self) -> str: ...

    def scores(self, passages: Passages) -> Floats: ...

    def logits(self, passages: Passages, scores: Floats) -> Floats: ...


class ToneReader(Protocol):
    """A part of a head that gives the probability of each tone, for each text and label."""

    @property
    def kind(self) -> str: ...

    def probabilities(self, passages: Passages, scores: Floats, whole: Floats) -> Floats: ...


@dataclass(frozen=True)
class OneLabel:
    """The rule that the most probable label applies. Its methods take probabilities [Q, N]."""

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
        """Return each text's lead of its most probable label over the next one [Q]."""
        return np.diff(np.partition(probabilities, -2, axis=1)[:, -2:], axis=1)[:, 0]


@dataclass(frozen=True)
class SeveralLabels:
    """The rule that each label applies if its own probability reaches the threshold."""

    kind: ClassVar[AnswerKind] = AnswerKind.SEVERAL
    threshold: float
    # A weight for each column of `evidence`. Format 1 has none.
    calibration: tuple[float, ...] = ()

    def probabilities(self, logits: Floats) -> Floats:
        return sigmoid(logits)

    def chosen(self, probabilities: Floats) -> Mask:
        return probabilities >= self.threshold

    def confidences(self, probabilities: Floats) -> Floats:
        """Return the probability that each row's whole answer is right."""
        if self.calibration:
            return sigmoid(self.evidence(probabilities) @ self.calibration)
        chosen = self.chosen(probabilities)
        weakest = np.where(chosen, probabilities, 1).min(axis=1)
        confidences: Floats = np.where(chosen.any(axis=1), weakest, 1 - probabilities.max(axis=1))
        return confidences

    def evidence(self, probabilities: Floats) -> Floats:
        """Return the features [Q, 3] from which a confidence is calibrated.

        They are the answer's log-odds if the labels were independent, a constant 1, and whether the
        answer is empty.
        """
        chosen = self.chosen(probabilities)
        joint = np.where(chosen, probabilities, 1 - probabilities).prod(axis=1).clip(1e-9, 1 - 1e-6)
        log_odds = np.log(joint / (1 - joint))
        return np.column_stack([log_odds, np.ones(len(log_odds)), ~chosen.any(axis=1)])

    def margins(self, probabilities: Floats) -> Floats:
        """Return each text's least distance between a label's probability and the threshold."""
        margins: Floats = np.abs(probabilities - self.threshold).min(axis=1)
        return margins


Rule = OneLabel | SeveralLabels


@dataclass(frozen=True)
class Scope:
    """The test of whether a text fits any label: its best score must reach the threshold."""

    scorer: Scorer
    threshold: float
    other: int | None = None  # The catch-all label, which gets the texts that fit no other.
    sharpness: float = 1.0  # The slope of the sigmoid that moves probability to the catch-all.
    picks_windows: bool = False  # Whether a long text is judged by its windows that fit a label.
    mix: Sequence[float] = ()  # A weight for each view. If empty, the head's weights apply.

    def with_other(self, probabilities: Floats, nearness: Floats) -> Floats:
        """Move probability to the catch-all label, as far as each text is out of scope."""
        if self.other is None:
            return probabilities
        outside = sigmoid(self.sharpness * (self.threshold - nearness))
        probabilities = probabilities * (1 - outside[:, None])
        probabilities[:, self.other] += outside
        return probabilities
