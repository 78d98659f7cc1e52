"""What is known of each label, as vectors: its examples, its name and its description."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from handful.data.examples import Examples
from handful.model import Encoder, Floats, Indices, unit, warn_of_cut_texts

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


def encode_support(encoder: Encoder, examples: Examples) -> Support:
    names = {at: name for at, name in enumerate(examples.names()) if name}
    described = {
        at: examples.descriptions[label]
        for at, label in enumerate(examples.labels)
        if label in examples.descriptions
    }
    worded = [wording.format(name) for name in names.values() for wording in NAME_WORDINGS]
    every_text = [*examples.texts, *described.values(), *worded]
    places = {text: at for at, text in enumerate(dict.fromkeys(every_text))}
    encoded = encoder.encode(list(places)).select(np.array([places[text] for text in every_text]))
    ends = [len(examples.texts), len(examples.texts) + len(described)]
    warn_of_cut_texts(encoded.cut[: ends[0]], encoder, "example")
    texts, descriptions, wordings = np.split(unit(encoded.vectors), ends)
    wordings = wordings.reshape(len(names), len(NAME_WORDINGS), encoded.vectors.shape[1])
    return Support(
        len(examples.labels),
        _points(texts, examples.targets),
        _points(wordings.mean(axis=1), list(names)),
        _points(descriptions, list(described)),
    )


def label_sums(points: Points, label_count: int, weights: Floats | None = None) -> Floats:
    """[N, d]: the weighted sum of each label's vectors."""
    sums = np.zeros((label_count, points.vectors.shape[1]), dtype=np.float32)
    weighted = points.vectors if weights is None else points.vectors * weights[:, None]
    np.add.at(sums, points.targets, weighted)
    return sums


def _points(vectors: Floats, targets: Sequence[int]) -> Points:
    return Points(vectors, np.array(targets, dtype=np.int64))
