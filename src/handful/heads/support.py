"""The support of a fit: the vectors of each label's examples, name and description."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from handful.core.arrays import Floats, Indices, Mask
from handful.core.embedded import Embedded
from handful.core.examples import NAME_WORDINGS, Examples

NO_POOL: Floats = np.zeros((0, 0), np.float32)


@dataclass(frozen=True)
class Points:
    """Vectors, each with the index of a label."""

    vectors: Floats  # [n, d]
    targets: Indices  # [n]

    def __len__(self) -> int:
        return len(self.targets)

    def select(self, rows: Mask) -> "Points":
        return Points(self.vectors[rows], self.targets[rows])


@dataclass(frozen=True)
class Support:
    """The vectors that define the labels.

    Every label has an example, a name or a description. It has at most one name and one
    description.
    """

    label_count: int
    examples: Points
    names: Points
    descriptions: Points
    hints: Points = field(default_factory=lambda: _points(NO_POOL, ()))  # a teacher's answers

    @property
    def counts(self) -> Indices:
        """Return the number of examples [N] of each label."""
        return np.bincount(self.examples.targets, minlength=self.label_count)

    def without(self, held_out: Mask) -> Self:
        return replace(self, examples=self.examples.select(~held_out))


def support_of(examples: Examples, embedded: Embedded, mix: Sequence[float] = ()) -> Support:
    """Look up each label's vectors in `embedded`, which holds `examples.all_texts()`."""
    names = [at for at, name in enumerate(examples.names()) if name]
    described = [at for at, y in enumerate(examples.labels) if y in examples.descriptions]
    hints = examples.hints if examples.kind.is_single else {}
    vectors = embedded.of([*examples.texts, *hints, *examples.wordings()]).vectors(mix)
    ends = np.cumsum([len(examples.texts), len(hints), len(described)])
    texts, hinted, descriptions, wordings = np.split(vectors, ends)
    wordings = wordings.reshape(len(names), len(NAME_WORDINGS), vectors.shape[1])
    return Support(
        len(examples.labels),
        _points(texts, examples.targets),
        _points(wordings.mean(axis=1), names),
        _points(descriptions, described),
        _points(hinted, [target for (target,) in hints.values()]),
    )


def label_sums(points: Points, label_count: int, weights: Floats | None = None) -> Floats:
    """Return the weighted sum [N, d] of each label's vectors."""
    sums = np.zeros((label_count, points.vectors.shape[1]), dtype=np.float32)
    weighted = points.vectors if weights is None else points.vectors * weights[:, None]
    np.add.at(sums, points.targets, weighted)
    return sums


def _points(vectors: Floats, targets: Sequence[int]) -> Points:
    return Points(vectors, np.array(targets, dtype=np.int64))
