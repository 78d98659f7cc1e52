"""The model's answers as a screen may show them: not for a person's rows, nor for blind ones."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from handful.core.answers import TONES, Tone
from handful.core.arrays import Floats, Indices, Mask
from handful.core.context import select
from handful.core.embedded import Embed
from handful.core.entities import readable
from handful.core.labels import parent_of
from handful.core.tones import likeliest_tones
from handful.learning.session import Solution
from handful.project.snapshot import Snapshot

DOUBTFUL = 0.6  # as a confidence


class Reading(NamedTuple):
    """For each label, where the model sees it in one row and in which tone, should it apply."""

    passages: dict[str, str]  # empty if the text is one passage
    tones: dict[str, Tone]


class Predictions:
    """The `hidden` rows are soon to be asked blind."""

    def __init__(
        self, dataset: Snapshot, solution: Solution | None, hidden: Sequence[int], embed: Embed
    ) -> None:
        self.solution, self._dataset, self._embed = solution, dataset, embed
        self._readings: dict[int, Reading] = {}
        self.blind = {*dataset.waiting, *hidden}
        count = len(dataset.texts)
        self.is_labelled: Mask = np.array([answer is not None for answer in dataset.answers], bool)
        self.labels: list[str] = []
        self.probabilities: Floats = np.zeros((count, 0))  # [T, N]
        self._answered: Mask = np.zeros(count, bool)
        self._chosen: Mask = np.zeros((count, 0), bool)
        self.confidences: Floats = np.zeros(count)
        if solution and len(solution.answered) == count:
            rule, self.labels = solution.model.head.rule, [*map(str, solution.model.labels)]
            self.probabilities, self._answered = solution.probabilities, solution.answered
            self._chosen = rule.chosen(self.probabilities) & self._answered[:, None]
            self.confidences = rule.confidences(self.probabilities)
        self.shown: Mask = self._answered & ~self.is_labelled  # [T]
        self.shown[[*self.blind]] = False

    @cached_property
    def chosen(self) -> Mask:
        """[T, N]: the labels of the rows that are `shown`."""
        return np.asarray(self._chosen & self.shown[:, None])

    @cached_property
    def doubtful(self) -> Mask:
        return np.asarray(self.shown & (self.confidences < DOUBTFUL))

    @property
    def counted(self) -> int:
        """How many rows have a label from a person or from the model."""
        return int((self._answered | self.is_labelled).sum())

    @cached_property
    def totals(self) -> dict[str, int]:
        """Count each label's predicted rows. A total gives no blind row away."""
        totals = self._chosen[~self.is_labelled].sum(axis=0).tolist()
        return dict(zip(self.labels, totals, strict=True))

    def total_of_family(self, parent: str) -> int:
        members = [at for at, label in enumerate(self.labels) if parent_of(label) == parent]
        return int((self._chosen[:, members].any(axis=1) & ~self.is_labelled).sum())

    def readings(self, places: Sequence[int] | Indices) -> dict[int, Reading]:
        """A live solve leaves out passages and tones, so they are found for these rows alone."""
        places = [int(place) for place in places if self._answered[place]]
        if self.solution and (new := [at for at in places if at not in self._readings]):
            model, texts = self.solution.model, self._dataset.texts
            self._readings |= dict.fromkeys(new, Reading({}, {}))
            is_cut = {at: len(model.preparation.passage_spans(texts[at])) > 1 for at in new}
            new = [at for at in new if is_cut[at] or model.head.tones]
            contexts = select(self._dataset.contexts, new)
            scores = model.scores([texts[at] for at in new], self._embed, contexts)
            for at, passages, tones in zip(new, scores.passages, scores.tones, strict=True):
                likeliest = likeliest_tones(tones).tolist() if tones.size else ()
                self._readings[at] = Reading(
                    dict(zip(self.labels, map(readable, passages), strict=True))
                    if is_cut[at]
                    else {},
                    {
                        label: TONES[tone]
                        for label, tone in zip(self.labels, likeliest, strict=False)
                    },
                )
        return {place: self._readings[place] for place in places}
