"""Groups of texts as a person reads them: a name, a parent, a description and typical texts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from handful.core.arrays import Floats, Indices, unit
from handful.core.labels import under
from handful.heads.support import Points, label_sums
from handful.insight.grouping import Grouping

_FEWEST_FOR_PARENTS, _KIN = 6, 0.25  # groups in all, and the mean cosine within a family
# A group is covered by its cosine to a label's mean, as a share of that label's best, and by each
# of up to two examples in it. Chosen on the suite, with whole labels withheld.
_COVERED, _EACH_EXAMPLE = 0.55, 0.3


@dataclass(frozen=True)
class Group:
    """A proposed label. `words` tell it from the others, and `examples` are its most typical texts
    or passages. `size` counts the rows that have one in it.

    `named_by` is the teacher that wrote its name and description, if one did.
    """

    name: str
    size: int
    words: tuple[str, ...]
    examples: tuple[str, ...]
    description: str = ""
    parent: str | None = None
    named_by: str | None = None

    @property
    def label(self) -> str:
        """As a codebook writes it."""
        return str(under(self.parent, self.name))


@dataclass(frozen=True)
class Discovery:
    """The groups, the largest first, and for each row its main group's index or None.

    If the groups are `of_passages`, a row is usually in several of them.
    """

    groups: tuple[Group, ...]
    assignments: tuple[int | None, ...]
    of_passages: bool = False


def find_uncovered(grouping: Grouping, vectors: Floats, known: Points) -> list[int]:
    """The groups of these vectors that no label's examples lie in or near."""

    def directions(points: Points) -> Floats:
        counts = np.bincount(points.targets)
        return unit(label_sums(points, len(counts)) / counts[:, None] - grouping.scorer.centre)

    cosines = directions(Points(vectors, grouping.groups)) @ directions(known).T
    scores = grouping.scorer.scores(known.vectors)
    usual = np.bincount(grouping.groups, grouping.typicality) / np.bincount(grouping.groups)
    nearest = scores.argmax(axis=1)
    inside = np.bincount(nearest, scores.max(axis=1) > usual[nearest] / 2, len(cosines))
    # A label that is near no group must not cover the one that it is least far from.
    best = cosines.max(axis=0).clip(max(float(np.median(cosines.max(axis=0))), 1e-6))
    cover = (cosines / best).max(axis=1) + _EACH_EXAMPLE * inside.clip(0, 2)
    return [*map(int, np.flatnonzero(cover < _COVERED))]


def find_families(means: Floats) -> list[Indices]:
    """Of the groups with these centred means [G, d], those that belong under one parent."""
    from scipy.cluster.hierarchy import fcluster, linkage

    if len(means) < _FEWEST_FOR_PARENTS:
        return [np.array([at]) for at in range(len(means))]
    numbers = fcluster(linkage(means, "average", "cosine"), 1 - _KIN, "distance")
    return [np.flatnonzero(numbers == number) for number in np.unique(numbers)]


def describe(words: Sequence[str]) -> str:
    """It quotes no text, since a codebook is passed on more freely than the rows are."""
    *first, last = words
    return f"About {', '.join(first)} or {last}." if first else f"About {last}."
