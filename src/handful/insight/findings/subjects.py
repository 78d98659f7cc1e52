"""Subjects that the latest period has, and the earlier ones had hardly at all.

A scan looks round each of the latest texts for a neighbourhood of mostly latest texts. Had a
subject only doubled, their number would be binomial, and a neighbourhood is taken only if it is too
unlikely for all that were looked at. Repeated texts count once.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from math import log

import numpy as np

from handful.core.arrays import Floats, Indices, Mask, unit
from handful.core.personal import mask_personal
from handful.insight.units import without_language
from handful.insight.words import distinct_terms, terms_of

_SIZES = (6, 8, 11, 15, 20, 28, 40, 56, 80, 120, 180, 270)
_CENTRES, _MOST_EARLIER, _MOST_SUBJECTS, _READ = 600, 20_000, 3, 2000
_RISK = 0.02
_NEW = 15.0  # how many times its earlier rate a subject must have
_RISEN = 2.0  # and how many times it must be shown to have
_SMALLEST = 0.02  # of the latest rows
_REFINEMENTS, _WORDS = 3, 4
_MASK = re.compile(r"\[\w+\]")


def find_subjects(
    texts: Sequence[str], vectors: Floats, latest: Mask, earlier: Mask
) -> Iterator[tuple[Mask, tuple[str, ...]]]:
    """For each, its rows in any period, and its telling words."""
    random, (vectors, worded) = np.random.default_rng(0), without_language(vectors, texts)
    before, now = ({texts[r]: r for r in np.flatnonzero(own).tolist()} for own in (earlier, latest))
    old, new = [*before.values()], [row for text, row in now.items() if text not in before]
    rows = np.concatenate([random.permutation(own)[:_MOST_EARLIER] for own in (new, old)])
    rows, centre = rows.astype(int), vectors[latest | earlier].mean(axis=0)
    for _ in range(_MOST_SUBJECTS):
        points, is_new = unit(vectors[rows] - centre), latest[rows]
        if min(is_new.sum(), (~is_new).sum()) < _SIZES[0]:
            return
        seeds = points[is_new][:_CENTRES]
        chance, direction = min(
            (_least_likely(part, points, is_new) for part in np.array_split(seeds, 6)),
            key=lambda found: found[0],
        )
        if chance * len(seeds) > _RISK:
            return
        for _ in range(_REFINEMENTS):
            members = _widest(points @ direction, is_new)
            least = (points[members] @ direction).min() - 1e-6
            inside = (latest | earlier) & (unit(vectors - centre) @ direction >= least)
            direction = unit(points[members][is_new[members]].mean(axis=0))
        others = random.permutation(np.setdiff1d(rows, rows[members]))
        is_large = inside[latest].mean() >= max(_SMALLEST, _NEW / 2 * inside[earlier].mean())
        own, old_points = points[members][is_new[members]], points[~is_new]
        # An old subject that has grown has texts as near to the earlier ones as most texts are.
        if is_large and _nearness(own, old_points) < _nearness(seeds, old_points):
            yield inside, _telling_words(worded, rows[members][is_new[members]], others[:_READ])
        rows = np.delete(rows, _rim(points @ direction, members))


def _least_likely(seeds: Floats, points: Floats, is_new: Mask) -> tuple[float, Floats]:
    """The chance of the most surprising neighbourhood that is new enough, and its centre."""
    from scipy.special import bdtrc

    sizes = np.array([size for size in _SIZES if size < len(points)])
    nearest = np.argsort(-seeds @ points.T, axis=1)[:, 1 : sizes[-1] + 1]  # without the seed itself
    risen = _RISEN * is_new.mean() / (1 + (_RISEN - 1) * is_new.mean())
    hits = is_new[nearest].cumsum(axis=1)[:, sizes - 1]
    chances = np.where(_is_new(hits, sizes, is_new), bdtrc(hits - 1, sizes, risen), 1.0)
    return float(chances.min()), seeds[chances.min(axis=1).argmin()]


def _nearness(points: Floats, others: Floats) -> float:
    return float(np.median((points[:_CENTRES] @ others.T).max(axis=1)))


def _is_new(hits: Indices, sizes: Indices, is_new: Mask) -> Mask:
    return np.asarray(hits / is_new.sum() >= _NEW * (sizes - hits) / (~is_new).sum())


def _widest(cosines: Floats, is_new: Mask) -> Indices:
    """The nearest texts, as far out as they are likelier of a new subject than of the rest."""
    order, usual = np.argsort(-cosines), is_new.mean()
    pure = 2 * _NEW * usual / (2 * _NEW * usual + 1 - usual)
    evidence = np.where(is_new[order], log(pure / usual), log((1 - pure) / (1 - usual))).cumsum()
    size = max(int(evidence.argmax()), int(is_new[order].argmax())) + 1
    return order[:size]


def _rim(cosines: Floats, members: Indices) -> Indices:
    """A subject's texts and half as many next to them, which would be found as another."""
    return np.union1d(members, np.argsort(-cosines)[: 3 * len(members) // 2])


def _telling_words(texts: Sequence[str], own: Indices, others: Indices) -> tuple[str, ...]:
    def rates(rows: Indices) -> dict[str, float]:
        masked = (_MASK.sub(".", mask_personal(texts[row][:_READ])) for row in rows)
        found = Counter(term for text in masked for term in terms_of(text))
        return {term: count / len(rows) for term, count in found.items()}

    usual, least = rates(others), 1 / (len(others) + 1)
    merits = {
        term: rate * log(rate / (usual.get(term, 0) + least)) * (1 + (" " in term) / 2)
        for term, rate in rates(own[:_READ]).items()
        if rate * len(own[:_READ]) > 1.5 and rate > 3 * usual.get(term, 0)
    }
    return tuple(distinct_terms(sorted(merits, key=lambda term: -merits[term]))[:_WORDS])
