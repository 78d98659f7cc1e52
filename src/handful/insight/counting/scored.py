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
    """The model that scored the rows, with the few calls that a report makes on it."""

    description: str  # its method, encoder and seed
    vectors: Callable[[Sequence[str]], Floats]
    scores: Callable[[Sequence[str]], Scores]
    without_context: Callable[[str], "Scored"]  # scores the rows with that context column blank


@dataclass(frozen=True)
class Scored:
    """The evidence on a sheet's rows, with their labels, texts and places in the sheet."""

    evidence: Evidence
    labels: Sequence[Label]  # one for each column of the evidence
    rows: Sequence[int]  # the places in the sheet of the rows that say something or have a label
    texts: Sequence[str]  # one for each of those rows
    passages: Texts  # [T, N]: for each label, the words that speak most for it
    blank: Sequence[int] = ()  # the places of the rows that are empty or say nothing
    waiting: int = 0  # how many rows of the audit have no answer yet
    teacher: TeacherCheck | None = None
    context_columns: Sequence[str] = ()  # the columns that the model read beside the texts
    set_aside: Counter[str] = field(default_factory=Counter)  # how many rows have each blank text
    # The same rows with a column for each label and tone, if the question has tones.
    by_tone: "Scored | None" = None
    unsampled: int = 0  # how many unlabelled rows no audit could have drawn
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
        """The labels and then their parents, as in the columns of a tally."""
        return [*self.labels, *self.parents]

    @cached_property
    def under(self) -> Mask:
        """A mask [N, P] of each parent's children. A label that is the parent counts among them."""
        tops = np.array([parent_of(label) or label for label in self.labels], object)
        return np.asarray(tops[:, None] == np.array(self.parents, object), bool)

    @cached_property
    def tally(self) -> Tally:
        """The tally without survey weights."""
        return Tally(self.evidence, np.ones(len(self.rows)), self.under)

    @cached_property
    def accuracy(self) -> Interval | None:
        """The accuracy on the rows that the model labels, measured on blind answers alone."""
        evidence = self.evidence
        if not (evidence.blind.any() and evidence.unknown.any()) or evidence.unaudited.any():
            return None
        right = Tally(evidence.of_right_answers(), np.ones(len(self.rows)), np.zeros((1, 0), bool))
        shares = right.whole.figures.draws.ravel() / evidence.unknown.sum()
        return Interval(*np.round([shares.mean(), *np.percentile(shares, TAILS)], 4).tolist())
