"""Groups of texts as a person reads them: a name, a parent, a description and typical texts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from handful.core.arrays import Floats, Indices, unit
from handful.core.labels import under
from handful.heads.support import Points, label_sums
from handful.insight.grouping import Grouping

_FEWEST_FOR_PARENTS = 6  # With fewer groups than this, none gets a parent.
_FAMILY_COSINE = 0.25  # the least mean cosine between the groups of one family
# A group's cover is its cosine to a label's mean, as a share of that label's best cosine, plus a
# bonus for each of up to two examples in it. These were chosen on the suite, with labels withheld.
_COVERED, _EACH_EXAMPLE = 0.55, 0.3


@dataclass(frozen=True)
class Group:
    """A group of texts, proposed as a label.

    `words` tell it from the other groups, and `examples` are its most typical texts or passages.
    `size` counts the rows that have a text or a passage in it. `named_by` is the teacher that wrote
    its name and description, if one did.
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
        """The name with its parent, as a codebook writes it."""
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
    """Return the groups of these vectors that no label's `known` examples lie in or near."""

    def directions(points: Points) -> Floats:
        counts = np.bincount(points.targets)
        return unit(label_sums(points, len(counts)) / counts[:, None] - grouping.scorer.centre)

    cosines = directions(Points(vectors, grouping.groups)) @ directions(known).T
    scores = grouping.scorer.scores(known.vectors)
    mean_typicality = np.bincount(grouping.groups, grouping.typicality) / np.bincount(
        grouping.groups
    )
    nearest = scores.argmax(axis=1)
    examples_inside = np.bincount(
        nearest, scores.max(axis=1) > mean_typicality[nearest] / 2, len(cosines)
    )
    # A label that is near no group must not cover the one that it is least far from.
    best = cosines.max(axis=0).clip(max(float(np.median(cosines.max(axis=0))), 1e-6))
    cover = (cosines / best).max(axis=1) + _EACH_EXAMPLE * examples_inside.clip(0, 2)
    return [*map(int, np.flatnonzero(cover < _COVERED))]


def find_families(means: Floats) -> list[Indices]:
    """Cluster groups by their centred means [G, d], into families that could share a parent."""
    from scipy.cluster.hierarchy import fcluster, linkage

    if len(means) < _FEWEST_FOR_PARENTS:
        return [np.array([at]) for at in range(len(means))]
    numbers = fcluster(linkage(means, "average", "cosine"), 1 - _FAMILY_COSINE, "distance")
    return [np.flatnonzero(numbers == number) for number in np.unique(numbers)]


def describe(words: Sequence[str]) -> str:
    """Describe a group by its words alone, since a codebook is shared more freely than texts."""
    *first, last = words
    return f"About {', '.join(first)} or {last}." if first else f"About {last}."
