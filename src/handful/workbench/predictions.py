"""The model's predictions, with those that the page must not show masked out."""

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
from handful.core.model import Model
from handful.core.tones import likeliest_tones
from handful.learning.session import Solution
from handful.project.snapshot import Snapshot

_DOUBTFUL = 0.6  # the confidence below which Review lists a row as doubtful


class RowDetails(NamedTuple):
    """For one row, the passage and the tone that each label would have if it applied."""

    passages: dict[str, str]  # empty if the text is one passage
    tones: dict[str, Tone]


class Predictions:
    """The predictions for T rows and N labels.

    A prediction is `shown` only if no person has labelled its row, and the row is not `blind`. A
    blind row waits for an audit's answer, or is among the `hidden` rows that soon will.
    """

    def __init__(
        self, dataset: Snapshot, solution: Solution | None, hidden: Sequence[int], embed: Embed
    ) -> None:
        self.solution, self._dataset, self._embed = solution, dataset, embed
        self._details: dict[int, RowDetails] = {}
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
        """A mask [T, N] of the predicted labels, which is false for rows that are not `shown`."""
        return np.asarray(self._chosen & self.shown[:, None])

    @cached_property
    def doubtful(self) -> Mask:
        return np.asarray(self.shown & (self.confidences < _DOUBTFUL))

    @property
    def counted(self) -> int:
        """The number of rows that have a label from a person or from the model."""
        return int((self._answered | self.is_labelled).sum())

    @cached_property
    def totals(self) -> dict[str, int]:
        """Map each label to its number of predicted rows.

        Blind rows are included, because a total does not reveal any one row's prediction.
        """
        totals = self._chosen[~self.is_labelled].sum(axis=0).tolist()
        return dict(zip(self.labels, totals, strict=True))

    def total_of_family(self, parent: str) -> int:
        """Count the rows that are predicted to have any label under this parent."""
        members = [at for at, label in enumerate(self.labels) if parent_of(label) == parent]
        return int((self._chosen[:, members].any(axis=1) & ~self.is_labelled).sum())

    def details(self, places: Sequence[int] | Indices) -> dict[int, RowDetails]:
        """Return the passages and tones of those of these rows that have a prediction.

        A live solve leaves them out, so they are computed here for the rows that need them.
        """
        places = [int(place) for place in places if self._answered[place]]
        missing = [place for place in places if place not in self._details]
        if self.solution and missing:
            self._details |= self._find_details(self.solution.model, missing)
        return {place: self._details[place] for place in places}

    def _find_details(self, model: Model, places: list[int]) -> dict[int, RowDetails]:
        texts = self._dataset.texts
        with_passages = {at for at in places if len(model.preparation.passage_spans(texts[at])) > 1}
        scored = [at for at in places if at in with_passages or model.head.tones]
        contexts = select(self._dataset.contexts, scored)
        scores = model.scores([texts[at] for at in scored], self._embed, contexts)
        details = {at: RowDetails({}, {}) for at in places}
        for at, passages, tones in zip(scored, scores.passages, scores.tones, strict=True):
            if at in with_passages:
                details[at].passages.update(zip(self.labels, map(readable, passages), strict=True))
            if tones.size:
                likeliest = [TONES[tone] for tone in likeliest_tones(tones).tolist()]
                details[at].tones.update(zip(self.labels, likeliest, strict=True))
        return details
