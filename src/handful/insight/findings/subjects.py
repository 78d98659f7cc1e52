"""Subjects that the latest period has, and the earlier ones had hardly at all.

A scan looks round each of the latest texts for a neighbourhood of mostly latest texts. If a subject
had only doubled, their number would be binomial. A neighbourhood is taken only if its number is too
unlikely for that, allowing for all the neighbourhoods that were scanned. Repeated texts count once.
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

_SIZES = (6, 8, 11, 15, 20, 28, 40, 56, 80, 120, 180, 270)  # of the neighbourhoods that are scanned
_MOST_SEEDS, _MOST_TEXTS, _MOST_SUBJECTS = 600, 20_000, 3
_TEXTS_READ, _CHARACTERS_READ = 2000, 2000  # when a subject's words are chosen
_RISK = 0.02
# A subject's rate must be so many times its earlier one, and be shown to be at least so many times.
_NEW_RATIO, _NULL_RATIO = 15.0, 2.0
_SMALLEST_SHARE = 0.02  # A subject must be in this share of the latest rows.
_REFINEMENTS, _MOST_WORDS = 3, 4
_MASK = re.compile(r"\[\w+\]")


def find_subjects(
    texts: Sequence[str], vectors: Floats, latest: Mask, earlier: Mask
) -> Iterator[tuple[Mask, tuple[str, ...]]]:
    """Yield each new subject's rows, in any period, and its telling words."""
    random = np.random.default_rng(0)
    vectors, worded = without_language(vectors, texts)
    rows, centre = _distinct_rows(texts, latest, earlier, random), vectors[latest | earlier].mean(0)
    for _ in range(_MOST_SUBJECTS):
        points, is_new = unit(vectors[rows] - centre), latest[rows]
        if min(is_new.sum(), (~is_new).sum()) < _SIZES[0]:
            return
        seeds = points[is_new][:_MOST_SEEDS]
        p_value, direction = min(
            (_least_likely(part, points, is_new) for part in np.array_split(seeds, 6)),
            key=lambda neighbourhood: neighbourhood[0],
        )
        if p_value * len(seeds) > _RISK:
            return
        for _ in range(_REFINEMENTS):
            members = _members(points @ direction, is_new)
            least = (points[members] @ direction).min() - 1e-6
            inside = (latest | earlier) & (unit(vectors - centre) @ direction >= least)
            new_members = members[is_new[members]]
            direction = unit(points[new_members].mean(axis=0))
        others = random.permutation(np.setdiff1d(rows, rows[members]))
        least_share = max(_SMALLEST_SHARE, _NEW_RATIO / 2 * inside[earlier].mean())
        is_large, old_points = inside[latest].mean() >= least_share, points[~is_new]
        # An old subject that has grown has texts as near to the earlier ones as most texts are.
        if is_large and _nearness(points[new_members], old_points) < _nearness(seeds, old_points):
            yield inside, _telling_words(worded, rows[new_members], others)
        rows = np.delete(rows, _with_rim(points @ direction, members))


def _distinct_rows(
    texts: Sequence[str], latest: Mask, earlier: Mask, random: np.random.Generator
) -> Indices:
    """Sample one row for each text of the two periods. A text that is in both counts as earlier."""
    earlier_rows = {texts[row]: row for row in np.flatnonzero(earlier).tolist()}
    latest_rows = {texts[row]: row for row in np.flatnonzero(latest).tolist()}
    new = [row for text, row in latest_rows.items() if text not in earlier_rows]
    samples = [random.permutation(rows)[:_MOST_TEXTS] for rows in (new, [*earlier_rows.values()])]
    return np.concatenate(samples).astype(int)


def _least_likely(seeds: Floats, points: Floats, is_new: Mask) -> tuple[float, Floats]:
    """Return the p-value and the seed of the most surprising neighbourhood that is new enough."""
    from scipy.special import bdtrc

    sizes = np.array([size for size in _SIZES if size < len(points)])
    nearest = np.argsort(-seeds @ points.T, axis=1)[:, 1 : sizes[-1] + 1]  # without the seed itself
    null_share = _NULL_RATIO * is_new.mean() / (1 + (_NULL_RATIO - 1) * is_new.mean())
    hits = is_new[nearest].cumsum(axis=1)[:, sizes - 1]
    p_values = np.where(
        _has_risen_enough(hits, sizes, is_new), bdtrc(hits - 1, sizes, null_share), 1.0
    )
    return float(p_values.min()), seeds[p_values.min(axis=1).argmin()]


def _nearness(points: Floats, others: Floats) -> float:
    """Return the median cosine of the points to their nearest neighbours among the others."""
    return float(np.median((points[:_MOST_SEEDS] @ others.T).max(axis=1)))


def _has_risen_enough(hits: Indices, sizes: Indices, is_new: Mask) -> Mask:
    return np.asarray(hits / is_new.sum() >= _NEW_RATIO * (sizes - hits) / (~is_new).sum())


def _members(cosines: Floats, is_new: Mask) -> Indices:
    """Return the nearest texts, as far out as they are likelier of a new subject than not."""
    order, usual_share = np.argsort(-cosines), is_new.mean()
    subject_share = 2 * _NEW_RATIO * usual_share / (2 * _NEW_RATIO * usual_share + 1 - usual_share)
    log_ratios = np.where(
        is_new[order],
        log(subject_share / usual_share),
        log((1 - subject_share) / (1 - usual_share)),
    ).cumsum()
    size = max(int(log_ratios.argmax()), int(is_new[order].argmax())) + 1
    return order[:size]


def _with_rim(cosines: Floats, members: Indices) -> Indices:
    """Add to a subject's texts half as many next to them, which would be found as another."""
    return np.union1d(members, np.argsort(-cosines)[: 3 * len(members) // 2])


def _telling_words(texts: Sequence[str], members: Indices, others: Indices) -> tuple[str, ...]:
    """Return the terms that are far commoner among the members than among the other rows."""
    members, others = members[:_TEXTS_READ], others[:_TEXTS_READ]

    def rates(rows: Indices) -> dict[str, float]:
        masked = (_MASK.sub(".", mask_personal(texts[row][:_CHARACTERS_READ])) for row in rows)
        counts = Counter(term for text in masked for term in terms_of(text))
        return {term: count / len(rows) for term, count in counts.items()}

    usual, least = rates(others), 1 / (len(others) + 1)
    merits = {
        term: rate * log(rate / (usual.get(term, 0) + least)) * (1.5 if " " in term else 1)
        for term, rate in rates(members).items()
        if rate * len(members) > 1.5 and rate > 3 * usual.get(term, 0)
    }
    return tuple(distinct_terms(sorted(merits, key=lambda term: -merits[term]))[:_MOST_WORDS])
