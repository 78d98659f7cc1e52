"""What is known of a sheet's rows: the model's scores, people's labels, and the audit."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from handful.core.answers import AnswerKind
from handful.core.arrays import Floats, Indices, Mask


@dataclass(frozen=True)
class Evidence:
    """The scores and the labels of T rows.

    Rows that were labelled since the audit began are scored as if they had no label.
    """

    probabilities: Floats  # [T, N]
    chosen: Mask  # [T, N]: the model's labels
    confidences: Floats  # [T]
    truth: Mask  # [T, N]: a person's labels, in the rows that are `labelled`
    labelled: Mask  # [T]
    sample: Mask  # [T]: the rows that an audit drew
    frames: Indices  # [T]: the sampling frame that each row is in, or 0 if it is in none
    kind: AnswerKind
    vectors: Floats  # [T, d]
    seen: Mask | None = None  # [T]: the rows of the sample whose labels were not given blind
    confirmed: int = 0  # how many rows were confirmed in bulk, and count as unlabelled
    hidden: Mask | bool = False  # [T]: the rows that will be asked blind, and so are not quoted

    @cached_property
    def frame(self) -> Mask:
        """The rows that an audit could have drawn, and so speaks for."""
        return self.frames > 0

    @cached_property
    def audited(self) -> Mask:
        return self.sample & self.labelled & self.frame

    @cached_property
    def blind(self) -> Mask:
        """The audited rows that were labelled without sight of the prediction."""
        return self.audited if self.seen is None else self.audited & ~self.seen

    @cached_property
    def unknown(self) -> Mask:
        return ~self.labelled

    @cached_property
    def waiting(self) -> Mask:
        """The rows whose predictions must stay hidden, until a person has answered."""
        return self.sample & self.unknown

    @cached_property
    def unaudited(self) -> Mask:
        """The rows that have no label, and that no audit speaks for."""
        return self.unknown & ~self.frame

    @cached_property
    def carried(self) -> Mask:
        """Each row's labels [T, N]: a person's if it has them, and else the model's."""
        return np.where(self.labelled[:, None], self.truth, self.chosen)

    def answer_weights(self, weights: Floats) -> Floats:
        """Return each audited row's weight [T]. They sum to Kish's effective sample size.

        An answer stands for the other rows of its frame, and for its own survey weight.
        """
        others = np.bincount(self.frames, ~self.audited)
        answers = np.bincount(self.frames, self.audited)
        rows_per_answer = np.maximum(others, 1) / np.maximum(answers, 1)
        raw = rows_per_answer[self.frames] * self.audited * weights
        scaled: Floats = raw * raw.sum() / max(float(raw @ raw), 1e-300)
        return scaled

    def with_parents(self, under: Mask) -> Self:
        """Add a column for each parent. `under` [N, P] marks each parent's children."""
        if not under.size:
            return self
        children = under.astype("f4")
        if self.kind.is_single:
            any_child = (self.probabilities @ children).clip(0, 1)
        else:
            any_child = -np.expm1(np.log1p(-self.probabilities.clip(0, 1 - 1e-6)) @ children)
        return replace(
            self,
            probabilities=np.hstack([self.probabilities, any_child]),
            chosen=np.hstack([self.chosen, self.chosen @ children > 0]),
            truth=np.hstack([self.truth, self.truth @ children > 0]),
        )

    def without_audit(self) -> Self:
        return replace(self, frames=np.zeros_like(self.frames))

    def of_right_answers(self) -> Self:
        """Reduce the evidence to one column, which says whether the model's answer is right."""
        frames = self.frames
        if (self.blind != self.audited).any():
            # The latest blind rows were drawn from the unlabelled ones, and speak only for those.
            frames = frames * (self.blind | self.unknown)
        right = (self.chosen == self.truth).all(axis=1, keepdims=True) & self.labelled[:, None]
        return replace(
            self,
            probabilities=0.9 * self.confidences[:, None] + 0.05,  # The model may be overconfident.
            chosen=np.ones_like(right),
            truth=right,
            frames=frames,
            kind=AnswerKind.SEVERAL,
        )
