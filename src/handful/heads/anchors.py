"""Examples, names and descriptions as one set of weighted points: the anchors of the labels.

A name does not look like a text, so its vector lies apart from the texts' in a direction that all
names share. That offset is removed, and what is left says how this label differs from the others.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from handful.core.arrays import Floats, Indices, Mask, unit
from handful.heads.settings import HeadSettings
from handful.heads.support import Points, Support, label_sums

# What the least telling real names (sentiment, emotions) reach with many examples, rounded up.
_FULL_AGREEMENT = 0.25
# Wordings lie further apart than the texts that they describe, by about the inverse of this.
_WORDING_REACH = 0.2
# Fewer unlabelled texts than this may all be of one label.
_AMPLE_POOL = 10


@dataclass(frozen=True)
class Anchors:
    points: Points  # the examples first
    weights: Floats  # [n], how many examples each point is worth
    counts: Indices  # [N], the examples of each label
    centre: Floats  # [d], in which every label has the same share
    name_trust: float
    hints: Points | None = None  # a teacher's answers, which count only a little in the correction

    @cached_property
    def examples(self) -> Points:
        return self.points.select(np.arange(len(self.points)) < self.counts.sum())

    @property
    def totals(self) -> Floats:
        """[N], the weight of each label's points."""
        return np.bincount(self.points.targets, self.weights, len(self.counts)).astype("f4")

    @cached_property
    def means(self) -> Floats:
        return label_sums(self.points, len(self.counts), self.weights) / self.totals[:, None]


def anchors_of(
    support: Support, name_weight: float, description_weight: float, origin: Floats | None = None
) -> Anchors:
    """Place the names and descriptions among the examples, and weigh them.

    `origin` is the mean of the unlabelled texts. While some label has no example, it says better
    than the examples do where the texts lie.
    """
    counts, every = support.counts, np.arange(support.label_count)
    means = label_sums(support.examples, len(counts)) / np.maximum(counts, 1)[:, None].astype("f4")
    origin = None if counts.all() else origin
    descriptions = _move_among_texts(support.descriptions, means, counts > 0, origin)
    places = _places(means, descriptions, counts)
    placed = (counts > 0) | np.isin(every, descriptions.targets)
    names = _move_among_texts(support.names, places, placed, origin)
    alone, names = names.select(~placed[names.targets]), names.select(placed[names.targets])
    if origin is None and counts.any():
        alone = _shrink_to_mean(alone, means[counts > 0].mean(axis=0))
    places[alone.targets] = alone.vectors
    trust = name_trust(names, places, counts) if placed.all() else 1.0
    parts = [
        (support.examples, 1.0),
        (names, name_weight * trust),
        (descriptions, description_weight),
        (alone, name_weight or description_weight),
    ]
    parts = [(points, weight) for points, weight in parts if weight > 0]
    vectors = np.concatenate([points.vectors for points, _ in parts])
    targets = np.concatenate([points.targets for points, _ in parts])
    weights = np.concatenate([np.full(len(points), weight, "f4") for points, weight in parts])
    return Anchors(Points(vectors, targets), weights, counts, places.mean(axis=0), trust)


def anchors_for(support: Support, pool: Floats, settings: HeadSettings) -> Anchors:
    origin = pool.mean(axis=0) if settings.name_start and len(pool) >= _AMPLE_POOL else None
    return anchors_of(support, settings.name_weight, settings.description_weight, origin)


def name_trust(names: Points, places: Floats, counts: Indices) -> float:
    """From 0 to 1: whether the names differ from each other as their labels' texts do.

    Names such as "red" and "blue" for two teams are words, and still say nothing.
    """
    if len(names) < 2:
        return 0.0
    own = places[names.targets]
    cosines = unit(names.vectors - names.vectors.mean(axis=0)) * unit(own - own.mean(axis=0))
    agreement = cosines.sum(axis=1).mean()
    shots = max(1.0, float(np.median(counts)))
    return float(np.clip(agreement / (_FULL_AGREEMENT * np.sqrt(shots / (shots + 3))), 0, 1) ** 2)


def _places(means: Floats, descriptions: Points, counts: Indices) -> Floats:
    """[N, d]: where each label's texts lie, which is a guess for a label without examples."""
    untaught = descriptions.select(counts[descriptions.targets] == 0)
    places = means.copy()
    if counts.any():
        untaught = _shrink_to_mean(untaught, means[counts > 0].mean(axis=0))
    places[untaught.targets] = untaught.vectors
    return places


def _shrink_to_mean(wordings: Points, middle: Floats) -> Points:
    return Points(middle + _WORDING_REACH * (wordings.vectors - middle), wordings.targets)


def _move_among_texts(
    wordings: Points, places: Floats, known: Mask, origin: Floats | None
) -> Points:
    if origin is not None and len(wordings) == len(places):
        return Points(wordings.vectors - wordings.vectors.mean(axis=0) + origin, wordings.targets)
    paired = wordings.select(known[wordings.targets])
    if not len(paired):
        return wordings
    offset = (paired.vectors - places[paired.targets]).mean(axis=0)
    return Points(wordings.vectors - offset, wordings.targets)
