"""The anchors of the labels: their examples, names and descriptions as one set of weighted points.

A label's wordings are its name and its description. A wording does not look like a text, so its
vector lies apart from the texts' in a direction that all wordings share. That offset is removed,
and what is left says how one label differs from the others.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from handful.core.arrays import Floats, Indices, Mask, unit
from handful.heads.settings import HeadSettings
from handful.heads.support import Points, Support, label_sums

# The agreement with their examples at which names are fully trusted. It is what the least
# informative real names (sentiments and emotions) reach with many examples, rounded up.
_FULL_AGREEMENT = 0.25
# Wordings lie further apart than the texts that they describe, so they are shrunk by this factor.
_WORDING_SHRINKAGE = 0.2
# A smaller pool may be all of one label, so its mean is not taken for the mean of the texts.
_MIN_POOL_FOR_MEAN = 10


@dataclass(frozen=True)
class Anchors:
    """The weighted points from which the prototypes are made."""

    points: Points  # the examples, followed by the wordings
    weights: Floats  # [n], how many examples each point is worth
    counts: Indices  # [N], the number of examples of each label
    centre: Floats  # [d], the mean of the labels' positions, so that every label counts equally
    name_trust: float  # from 0 to 1, as the function `name_trust` gives it
    hints: Points | None = None  # a teacher's answers, which have a small weight in the regression

    @cached_property
    def examples(self) -> Points:
        return self.points.select(np.arange(len(self.points)) < self.counts.sum())

    @property
    def totals(self) -> Floats:
        """Return the total weight [N] of each label's points."""
        return np.bincount(self.points.targets, self.weights, len(self.counts)).astype("f4")

    @cached_property
    def means(self) -> Floats:
        return label_sums(self.points, len(self.counts), self.weights) / self.totals[:, None]


def anchors_of(
    support: Support, name_weight: float, description_weight: float, pool_mean: Floats | None = None
) -> Anchors:
    """Place the names and descriptions among the examples, and give each point its weight.

    While some label has no example, `pool_mean` shows where the texts lie better than the examples
    do. Otherwise it is ignored.
    """
    counts = support.counts
    has_examples = counts > 0
    if has_examples.all():
        pool_mean = None
    means = label_sums(support.examples, len(counts)) / np.maximum(counts, 1)[:, None].astype("f4")
    descriptions = _remove_offset(support.descriptions, means, has_examples, pool_mean)
    positions = _label_positions(means, descriptions, counts)
    is_placed = has_examples | np.isin(np.arange(support.label_count), descriptions.targets)

    # A label with neither an example nor a description is placed by its name alone.
    all_names = _remove_offset(support.names, positions, is_placed, pool_mean)
    names = all_names.select(is_placed[all_names.targets])
    lone_names = all_names.select(~is_placed[all_names.targets])
    if pool_mean is None and has_examples.any():
        lone_names = _shrink_towards(lone_names, means[has_examples].mean(axis=0))
    positions[lone_names.targets] = lone_names.vectors

    trust = name_trust(names, positions, counts) if is_placed.all() else 1.0
    parts = [
        (support.examples, 1.0),
        (names, name_weight * trust),
        (descriptions, description_weight),
        (lone_names, name_weight or description_weight),
    ]
    parts = [(points, weight) for points, weight in parts if weight > 0]
    vectors = np.concatenate([points.vectors for points, _ in parts])
    targets = np.concatenate([points.targets for points, _ in parts])
    weights = np.concatenate([np.full(len(points), weight, "f4") for points, weight in parts])
    return Anchors(Points(vectors, targets), weights, counts, positions.mean(axis=0), trust)


def anchors_for(support: Support, pool: Floats, settings: HeadSettings) -> Anchors:
    """Return the anchors with the weights in `settings`, given the pool's vectors [U, d]."""
    pool_mean = (
        pool.mean(axis=0) if settings.name_start and len(pool) >= _MIN_POOL_FOR_MEAN else None
    )
    return anchors_of(support, settings.name_weight, settings.description_weight, pool_mean)


def name_trust(names: Points, positions: Floats, counts: Indices) -> float:
    """Return how far the names differ from each other as their labels' texts do, from 0 to 1.

    Names such as "red" and "blue" for two teams are real words, but say nothing about the texts.
    """
    if len(names) < 2:
        return 0.0
    named_positions = positions[names.targets]
    cosines = unit(names.vectors - names.vectors.mean(axis=0)) * unit(
        named_positions - named_positions.mean(axis=0)
    )
    agreement = cosines.sum(axis=1).mean()
    shots = max(1.0, float(np.median(counts)))
    return float(np.clip(agreement / (_FULL_AGREEMENT * np.sqrt(shots / (shots + 3))), 0, 1) ** 2)


def _label_positions(means: Floats, descriptions: Points, counts: Indices) -> Floats:
    """Return each label's mean example [N, d], or its shrunk description if it has no example."""
    without_examples = descriptions.select(counts[descriptions.targets] == 0)
    positions = means.copy()
    if counts.any():
        without_examples = _shrink_towards(without_examples, means[counts > 0].mean(axis=0))
    positions[without_examples.targets] = without_examples.vectors
    return positions


def _shrink_towards(wordings: Points, mean: Floats) -> Points:
    return Points(mean + _WORDING_SHRINKAGE * (wordings.vectors - mean), wordings.targets)


def _remove_offset(
    wordings: Points, positions: Floats, is_placed: Mask, pool_mean: Floats | None
) -> Points:
    """Subtract the offset that wordings have from texts.

    If every label has a wording and `pool_mean` is given, the wordings are centred on it. Otherwise
    the offset is measured on the labels whose `positions` are known, which `is_placed` marks.
    """
    if pool_mean is not None and len(wordings) == len(positions):
        return Points(
            wordings.vectors - wordings.vectors.mean(axis=0) + pool_mean, wordings.targets
        )
    paired = wordings.select(is_placed[wordings.targets])
    if not len(paired):
        return wordings
    offset = (paired.vectors - positions[paired.targets]).mean(axis=0)
    return Points(wordings.vectors - offset, wordings.targets)
