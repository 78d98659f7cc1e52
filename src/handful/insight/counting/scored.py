"""A sheet's rows, scored once, so that they can be counted in any way."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from handful.core.answers import TONES, Tone
from handful.core.arrays import Floats, Mask, Texts
from handful.core.labels import Label, parent_of
from handful.core.model import Scores
from handful.insight.counting.counts import Interval
from handful.insight.counting.evidence import Evidence
from handful.insight.counting.tally import TAILS, Tally
from handful.insight.teacher_checks import TeacherCheck


class Target(NamedTuple):
    """What can be counted: a label or a parent, or one tone of a label."""

    label: Label
    tone: Tone | None = None


class Scorer(NamedTuple):
    """The model that scored the rows, for the few further things that a report asks of it."""

    description: str  # its method, encoder and seed
    vectors: Callable[[Sequence[str]], Floats]
    scores: Callable[[Sequence[str]], Scores]
    without_context: Callable[[str], "Scored"]  # the same rows, with that context column blank


@dataclass(frozen=True)
class Scored:
    evidence: Evidence
    labels: Sequence[Label]  # of its columns
    rows: Sequence[int]  # the places of its rows: those that say something, or have a label
    texts: Sequence[str]  # of those rows
    passages: Texts  # [T, N]: for each label, the words that speak most for it
    blank: Sequence[int] = ()  # the places of the rows that are empty or say nothing
    waiting: int = 0  # for the audit's answer
    teacher: TeacherCheck | None = None
    context_columns: Sequence[str] = ()  # that the model read beside the texts
    set_aside: Counter[str] = field(default_factory=Counter)  # the rows of each blank text
    # The same rows with a column for each label and tone, if the question has tones.
    by_tone: "Scored | None" = None
    unsampled: int = 0  # the unlabelled rows that no audit could have drawn
    model: Scorer | None = None
    cautions: Sequence[str] = ()  # the warnings that any reader of these counts should see

    def without_audit(self) -> "Scored":
        by_tone = self.by_tone and self.by_tone.without_audit()
        return replace(self, evidence=self.evidence.without_audit(), by_tone=by_tone)

    @cached_property
    def targets(self) -> list[Target]:
        """The labels, their parents, and then any tones of each label."""
        toned = (Target(label, tone) for label in self.labels for tone in TONES if self.by_tone)
        return [*map(Target, self.columns), *toned]

    @cached_property
    def parents(self) -> list[str]:
        return [*filter(None, dict.fromkeys(map(parent_of, self.labels)))]

    @property
    def columns(self) -> list[Label]:
        return [*self.labels, *self.parents]

    @cached_property
    def under(self) -> Mask:
        """[N, P]: each parent's children. A label that is itself a parent counts among them."""
        tops = np.array([parent_of(label) or label for label in self.labels], object)
        return np.asarray(tops[:, None] == np.array(self.parents, object), bool)

    @cached_property
    def tally(self) -> Tally:
        """Without survey weights."""
        return Tally(self.evidence, np.ones(len(self.rows)), self.under)

    @cached_property
    def accuracy(self) -> Interval | None:
        """On the rows that the model labels. Only blind answers measure it."""
        e = self.evidence
        if not (e.blind.any() and e.unknown.any()) or e.unaudited.any():
            return None
        right = Tally(e.of_right_answers(), np.ones(len(self.rows)), np.zeros((1, 0), bool))
        shares = right.whole.figures.draws.ravel() / e.unknown.sum()
        return Interval(*np.round([shares.mean(), *np.percentile(shares, TAILS)], 4).tolist())
