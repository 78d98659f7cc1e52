"""Examples, names and descriptions as one set of weighted points: the anchors of the labels.

A name does not look like a text, so its vector lies apart from the texts' in a direction that all
names share. That offset is removed, and what is left says how this label differs from the others.
"""

from dataclasses import dataclass

import numpy as np

from handful.core.arrays import Floats, Indices, Mask, unit
from handful.heads.support import Points, Support, label_sums

# Measured with names dealt to the wrong tasks: their mean agreement with the examples of N labels
# is zero, with this standard deviation over the root of N - 1.
_CHANCE_AGREEMENT = 0.075
# What the least telling real names (sentiment, emotions) reach with many examples, rounded up.
_FULL_AGREEMENT = 0.25
# Descriptions lie further apart than the texts that they describe, by about the inverse of this.
_DESCRIPTION_REACH = 0.2


@dataclass(frozen=True)
class Anchors:
    points: Points  # the examples first
    weights: Floats  # [n], how many examples each point is worth
    counts: Indices  # [N], the examples of each label
    centre: Floats  # [d], in which every label has the same share
    name_trust: float

    @property
    def examples(self) -> Points:
        return self.points.select(np.arange(len(self.points)) < self.counts.sum())

    @property
    def totals(self) -> Floats:
        """[N], the weight of each label's points."""
        return np.bincount(self.points.targets, self.weights, len(self.counts)).astype("f4")

    @property
    def means(self) -> Floats:
        return label_sums(self.points, len(self.counts), self.weights) / self.totals[:, None]


def anchors_of(support: Support, name_weight: float, description_weight: float) -> Anchors:
    counts = support.counts
    means = label_sums(support.examples, len(counts)) / np.maximum(counts, 1)[:, None].astype("f4")
    descriptions = _moved_among_texts(support.descriptions, means, counts > 0)
    places = _places(means, descriptions, counts)
    names = _moved_among_texts(support.names, places, np.ones(len(counts), dtype=bool))
    trust = name_trust(names, places, counts)
    parts = [
        (support.examples, 1.0),
        (names, name_weight * trust),
        (descriptions, description_weight),
    ]
    parts = [(points, weight) for points, weight in parts if weight > 0]
    return Anchors(
        Points(
            np.concatenate([points.vectors for points, _ in parts]),
            np.concatenate([points.targets for points, _ in parts]),
        ),
        np.concatenate([np.full(len(points), weight, "f4") for points, weight in parts]),
        counts,
        places.mean(axis=0),
        trust,
    )


def name_trust(names: Points, places: Floats, counts: Indices) -> float:
    """From 0 to 1: whether the names differ from each other as their labels' texts do.

    Names such as "red" and "blue" for two teams are words, and still say nothing. A few labels give
    little evidence either way, so the names get the benefit of two standard deviations of doubt.
    """
    if len(names) < 2:
        return 0.0
    own = places[names.targets]
    cosines = unit(names.vectors - names.vectors.mean(axis=0)) * unit(own - own.mean(axis=0))
    agreement = cosines.sum(axis=1).mean() + 2 * _CHANCE_AGREEMENT / np.sqrt(len(names) - 1)
    shots = max(1.0, float(np.median(counts)))
    return float(np.clip(agreement / (_FULL_AGREEMENT * np.sqrt(shots / (shots + 3))), 0, 1) ** 2)


def _places(means: Floats, descriptions: Points, counts: Indices) -> Floats:
    """[N, d]: where each label's texts lie, which is a guess for a label without examples."""
    untaught = descriptions.select(counts[descriptions.targets] == 0)
    if not counts.any():
        return untaught.vectors
    places, middle = means.copy(), means[counts > 0].mean(axis=0)
    places[untaught.targets] = middle + _DESCRIPTION_REACH * (untaught.vectors - middle)
    return places


def _moved_among_texts(wordings: Points, places: Floats, known: Mask) -> Points:
    paired = wordings.select(known[wordings.targets])
    if not len(paired):
        return wordings
    offset = (paired.vectors - places[paired.targets]).mean(axis=0)
    return Points(wordings.vectors - offset, wordings.targets)
