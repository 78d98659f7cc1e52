"""What is known of each label, as vectors: its examples, its name and its description."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from handful.core.examples import Examples
from handful.core.model import Encoder, Floats, Indices, unit

# The mean over these wordings is a little steadier than the bare name.
NAME_WORDINGS = ("{}", "topic: {}", "This is about {}.")


@dataclass(frozen=True)
class Points:
    vectors: Floats  # [n, d]
    targets: Indices  # [n], each vector's label

    def __len__(self) -> int:
        return len(self.targets)

    def select(self, rows: NDArray[np.bool_]) -> "Points":
        return Points(self.vectors[rows], self.targets[rows])


@dataclass(frozen=True)
class Support:
    """Every label has an example or a description. It has at most one name and one description."""

    label_count: int
    examples: Points
    names: Points
    descriptions: Points

    @property
    def counts(self) -> Indices:
        return np.bincount(self.examples.targets, minlength=self.label_count)

    def without(self, held_out: NDArray[np.bool_]) -> Self:
        return replace(self, examples=self.examples.select(~held_out))


def support_texts(examples: Examples) -> list[str]:
    """The examples, then the descriptions, then the wordings of each name."""
    described = [examples.descriptions[y] for y in examples.labels if y in examples.descriptions]
    worded = [w.format(name) for name in examples.names() if name for w in NAME_WORDINGS]
    return [*examples.texts, *described, *worded]


def encode_support(encoder: Encoder, examples: Examples) -> Support:
    names = [at for at, name in enumerate(examples.names()) if name]
    described = [at for at, y in enumerate(examples.labels) if y in examples.descriptions]
    encoded = encoder.encode(support_texts(examples))
    ends = [len(examples.texts), len(examples.texts) + len(described)]
    texts, descriptions, wordings = np.split(unit(encoded.vectors), ends)
    wordings = wordings.reshape(len(names), len(NAME_WORDINGS), encoded.vectors.shape[1])
    return Support(
        len(examples.labels),
        _points(texts, examples.targets),
        _points(wordings.mean(axis=1), names),
        _points(descriptions, described),
    )


def label_sums(points: Points, label_count: int, weights: Floats | None = None) -> Floats:
    """[N, d]: the weighted sum of each label's vectors."""
    sums = np.zeros((label_count, points.vectors.shape[1]), dtype=np.float32)
    weighted = points.vectors if weights is None else points.vectors * weights[:, None]
    np.add.at(sums, points.targets, weighted)
    return sums


def _points(vectors: Floats, targets: Sequence[int]) -> Points:
    return Points(vectors, np.array(targets, dtype=np.int64))
