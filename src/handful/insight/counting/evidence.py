"""What is known of a sheet's rows: the model's scores, people's labels, and the audit."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from handful.core.answers import AnswerKind
from handful.core.arrays import Floats, Indices, Mask


@dataclass(frozen=True)
class Evidence:
    """T rows. Those that were labelled since the audit began are scored as if they had no label."""

    probabilities: Floats  # [T, N]
    chosen: Mask  # [T, N]
    confidences: Floats  # [T]
    truth: Mask  # [T, N], where `labelled`
    labelled: Mask  # [T]
    sample: Mask  # [T]
    frames: Indices  # [T]: the number of the sample that each row could be drawn for, or 0
    kind: AnswerKind
    vectors: Floats  # [T, d]
    seen: Mask | None = None  # [T]: those of the sample whose labels were not given blind
    confirmed: int = 0  # how many rows were confirmed in bulk, and count as unlabelled
    hidden: Mask | bool = False  # [T]: rows that will be asked blind, and so are not quoted

    @cached_property
    def frame(self) -> Mask:
        return self.frames > 0

    @cached_property
    def audited(self) -> Mask:
        return self.sample & self.labelled & self.frame

    @cached_property
    def blind(self) -> Mask:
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
        return self.unknown & ~self.frame

    @cached_property
    def carried(self) -> Mask:
        """[T, N]: a person's labels, or else the model's."""
        return np.where(self.labelled[:, None], self.truth, self.chosen)

    def answer_weights(self, weights: Floats) -> Floats:
        """[T]: what each audited row is worth. They sum to Kish's effective sample size.

        An answer stands for the other rows of its frame, and for its own survey weight.
        """
        others, answers = (np.bincount(self.frames, own) for own in (~self.audited, self.audited))
        own = (np.maximum(others, 1) / np.maximum(answers, 1))[self.frames] * self.audited * weights
        scaled: Floats = own * own.sum() / max(float(own @ own), 1e-300)
        return scaled

    def with_parents(self, under: Mask) -> Self:
        """With a further column for each parent. `under` [N, P] marks each one's children."""
        if not under.size:
            return self
        children = under.astype("f4")
        if self.kind.is_single:
            either = (self.probabilities @ children).clip(0, 1)
        else:
            either = -np.expm1(np.log1p(-self.probabilities.clip(0, 1 - 1e-6)) @ children)
        return replace(
            self,
            probabilities=np.hstack([self.probabilities, either]),
            chosen=np.hstack([self.chosen, self.chosen @ children > 0]),
            truth=np.hstack([self.truth, self.truth @ children > 0]),
        )

    def without_audit(self) -> Self:
        return replace(self, frames=np.zeros_like(self.frames))

    def of_right_answers(self) -> Self:
        """With one column, which says whether the model's whole answer is right."""
        frames = self.frames
        if (self.blind != self.audited).any():  # the latest blind rows came from unlabelled ones
            frames = frames * (self.blind | self.unknown)
        right = (self.chosen == self.truth).all(axis=1, keepdims=True) & self.labelled[:, None]
        return replace(
            self,
            probabilities=0.9 * self.confidences[:, None] + 0.05,  # it may be too sure
            chosen=np.ones_like(right),
            truth=right,
            frames=frames,
            kind=AnswerKind.SEVERAL,
        )
