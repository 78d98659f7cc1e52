"""Groups of texts as a person reads them: a name, telling words and typical texts."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from handful.core.arrays import Floats, unit
from handful.core.entities import readable
from handful.heads.support import Points, label_sums
from handful.insight.grouping import Grouping
from handful.insight.words import terms_of

_WORDS, _EXAMPLES, _CANDIDATES, _READ = 6, 3, 20, 500
_LEAST_LIFT = 2.0  # how much commoner a telling word is in its group than in all texts
# A group is covered by its cosine to a label's mean, as a share of that label's best, and by each
# of up to two examples in it. Chosen on the suite, with whole labels withheld.
_COVERED, _EACH_EXAMPLE = 0.55, 0.3


@dataclass(frozen=True)
class Group:
    """A proposed label. `examples` are its most typical texts."""

    name: str
    size: int
    words: tuple[str, ...]
    examples: tuple[str, ...]


@dataclass(frozen=True)
class Discovery:
    """The groups, the largest first, and for each row a group's index or None."""

    groups: tuple[Group, ...]
    assignments: tuple[int | None, ...]


def uncovered(grouping: Grouping, vectors: Floats, known: Points) -> list[int]:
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


def named_groups(
    texts: Sequence[str],
    grouping: Grouping,
    wanted: Sequence[int],
    sizes: Sequence[int],
    read: Callable[[Sequence[str]], Floats],
) -> list[Group]:
    """`read` gives vectors for words, so that those nearest in meaning to a group come first."""
    members = [np.flatnonzero(grouping.groups == at) for at in range(len(sizes))]
    samples = [own[:: 1 + len(own) // _READ] for own in members]
    counts = [Counter(term for row in own for term in terms_of(texts[row])) for own in samples]
    overall: defaultdict[str, float] = defaultdict(float)
    for found, own, sample in zip(counts, members, samples, strict=True):
        for term, count in found.items():
            overall[term] += count * len(own) / len(sample) / len(texts)
    candidates = [_telling(counts[at], len(samples[at]), overall, len(sizes)) for at in wanted]
    terms = sorted({term for own in candidates for term in own})
    cosines = dict(zip(terms, grouping.scorer.scores(read(terms)) if terms else (), strict=True))
    groups: list[Group] = []
    for at, telling in zip(wanted, candidates, strict=True):
        merit = {
            t: weight**0.5 * (cosines[t][at] - cosines[t].mean()) for t, weight in telling.items()
        }
        words = distinct_terms(sorted(merit, key=lambda term: -merit[term]))
        typical = members[at][np.argsort(-grouping.typicality[members[at]], kind="stable")]
        longer = (" ".join(words[:n]) for n in (1, 2, 3))
        names = [*(name for name in longer if " " in name), *words, f"group {len(groups) + 1}"]
        name = next(name for name in names if name not in {group.name for group in groups})
        examples = tuple(readable(texts[row]) for row in typical[:_EXAMPLES])
        groups.append(Group(name, sizes[at], tuple(words), examples))
    return groups


def _telling(
    counts: Counter[str], size: int, overall: Mapping[str, float], groups: int
) -> dict[str, float]:
    least = min(_LEAST_LIFT, 1 + groups / 8)
    weights = Counter(
        {
            term: count / size * math.log(lift)
            for term, count in counts.items()
            if count >= min(2, size) and (lift := count / size / overall[term]) >= least
        }
    )
    return dict(weights.most_common(_CANDIDATES))


def distinct_terms(terms: Sequence[str]) -> list[str]:
    """Without those that repeat a word of an earlier one, or its plural."""
    kept: list[str] = []
    stems: set[str] = set()
    for term in terms:
        if stems.isdisjoint(own := {word.removesuffix("s")[:6] for word in term.split()}):
            kept.append(term)
            stems |= own
    return kept[:_WORDS]
