"""Splitting texts into groups of one topic each, from their vectors and their words.

Each vector is first replaced by the mean of its neighbours, which draws a topic together, and
k-means splits those. The groups are then corrected as labels are: what varies within them is
played down, and each text goes to the nearest mean.
"""

import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from handful.core.arrays import Floats, Indices, Mask, unit, whitening
from handful.heads.cosine import CosineScorer
from handful.insight.words import has_meaning, words_in_order

# Chosen on the suite's unlabelled texts.
_DIMENSIONS, _WHITENING, _NEIGHBOURS, _SMOOTHINGS = 128, 0.1, 25, 3
_RIDGE, _CORRECTIONS = 0.004, 8
_COUNTS = (2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 20, 25, 30)
# A person merges two groups more easily than they split one, so more groups are favoured.
_FINENESS = 0.2
_FEWEST_TO_MERGE = 4
# Finding neighbours compares every pair, so the groups are found in a sample.
_SAMPLE = 6000
# The words that texts share count so much beside their vectors, in so many dimensions.
_WORDS_WEIGHT, _WORD_DIMENSIONS, _FEWEST_USES = 0.3, 50, 3


@dataclass(frozen=True)
class Grouping:
    groups: Indices  # [T], numbered from the largest
    typicality: Floats  # [T], the cosine to the mean of the text's own group
    scorer: CosineScorer  # of cosines to each group


def with_words(vectors: Floats, texts: Sequence[str]) -> Floats:
    """Beside each vector, the text's words by latent semantic analysis.

    An encoder also hears tone and style, so this draws the groups towards what is talked about.
    """
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.utils.extmath import randomized_svd

    words = [[*filter(has_meaning, words_in_order(text))] for text in texts]
    uses = Counter(word for own in words for word in {*own})
    if len(shared := [word for word in uses if uses[word] >= _FEWEST_USES]) <= _WORD_DIMENSIONS:
        return vectors
    counter = TfidfVectorizer(
        analyzer=list, vocabulary=sorted(shared), sublinear_tf=True, dtype=np.float32
    )
    weights = counter.fit_transform(words)
    left, sizes, _ = randomized_svd(weights, _WORD_DIMENSIONS, n_iter=3, random_state=0)
    topics = unit(left * sizes)
    if (is_wordless := ~topics.any(axis=1)).any():  # Such a text takes its nearest one's words.
        donors = np.flatnonzero(~is_wordless)[:_SAMPLE]
        for rows in np.array_split(np.flatnonzero(is_wordless), 1 + is_wordless.sum() // 1000):
            topics[rows] = topics[donors[(vectors[rows] @ vectors[donors].T).argmax(axis=1)]]
    parts = unit(vectors - vectors.mean(axis=0)), _WORDS_WEIGHT * (topics - topics.mean(axis=0))
    return unit(np.hstack(parts))


class Fineness(NamedTuple):
    """How many groups to choose, where their number is not given."""

    most: int
    alike: float  # the cosine of two groups' centred means from which they are merged


# Chosen on the development sheets. Passages repeat a few subjects in many words.
FOR_TEXTS, FOR_PASSAGES, FOR_PARTS = Fineness(30, 0.6), Fineness(20, 0.35), Fineness(5, 0.6)


def grouping_of(
    vectors: Floats,
    count: int | None,
    seed: int,
    fineness: Fineness = FOR_TEXTS,
    shaping: Mask | None = None,
) -> Grouping:
    """For unit vectors [T, d]. Only those that are `shaping` make the groups, if given."""
    rows = np.random.default_rng(seed).permutation(len(vectors))
    sample = vectors[(rows if shaping is None else rows[shaping[rows]])[:_SAMPLE]]
    most = count or max(2, min(fineness.most, round(len(sample) ** 0.5)))
    counts = [count] if count else [each for each in _COUNTS if each <= most]
    groups = _split(_smooth(sample, most), counts, seed)
    groups = groups if count else _merged(sample, groups, fineness.alike)
    for _ in range(_CORRECTIONS):
        scorer = _nearest_mean(sample, groups)
        groups = scorer.scores(sample).argmax(axis=1)
    parts = np.array_split(vectors, 1 + len(vectors) // _SAMPLE)
    cosines = np.concatenate([scorer.scores(part) for part in parts])
    sizes = np.bincount(cosines.argmax(axis=1))
    order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    scorer = replace(scorer, label_vectors=scorer.label_vectors[order])
    return Grouping(cosines[:, order].argmax(axis=1), cosines.max(axis=1), scorer)


def grouping_from(groups: Indices, vectors: Floats) -> Grouping:
    """For groups that were found in other vectors of the same texts."""
    scorer = _nearest_mean(vectors, groups)
    return Grouping(groups, scorer.scores(vectors)[np.arange(len(groups)), groups], scorer)


def _smooth(vectors: Floats, groups: int) -> Floats:
    centred = vectors - vectors.mean(axis=0)
    kept = min(_DIMENSIONS, max(2, len(vectors) // 8))
    variances, axes = np.linalg.eigh(centred.T @ centred)
    points = unit(centred @ axes[:, -kept:] / np.maximum(variances[-kept:], 1e-9) ** _WHITENING)
    near = int(np.clip(len(points) // (3 * groups), 1, _NEIGHBOURS))
    parts = np.array_split(points, 1 + len(points) // 1000)
    nearest = np.concatenate(
        [np.argpartition(-p @ points.T, near - 1)[:, :near].copy() for p in parts]
    )
    for _ in range(_SMOOTHINGS):
        points = unit(points[nearest].mean(axis=1))
    return points


def _split(points: Floats, counts: Sequence[int], seed: int) -> Indices:
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.metrics import silhouette_score

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        splits = [
            KMeans(min(k, len(points)), n_init=3, random_state=seed).fit_predict(points)
            for k in counts
        ]
    scored = slice(1500)
    merits = [
        silhouette_score(points[scored], each[scored])
        if 1 < len({*each[scored]}) < len(each[scored])
        else 0.0
        for each in splits
    ]
    chosen: Indices = splits[np.argmax(np.array(merits) * np.array(counts) ** _FINENESS)]
    return chosen


def _merged(vectors: Floats, groups: Indices, alike: float) -> Indices:
    """Join the two nearest groups, for as long as a person could hardly tell them apart."""
    centred = vectors - vectors.mean(axis=0)
    while len(numbers := np.unique(groups)) > _FEWEST_TO_MERGE:
        means = unit(np.array([centred[groups == number].mean(axis=0) for number in numbers]))
        cosines = means @ means.T - 2 * np.eye(len(means))
        if cosines.max() < alike:
            break
        one, other = numbers[[*np.unravel_index(cosines.argmax(), cosines.shape)]]
        groups = np.where(groups == other, one, groups)
    return groups


def _nearest_mean(vectors: Floats, groups: Indices) -> CosineScorer:
    centre, groups = vectors.mean(axis=0), np.unique(groups, return_inverse=True)[1]
    means = np.array([vectors[groups == group].mean(axis=0) for group in range(groups.max() + 1)])
    residuals = vectors - means[groups]
    scatter = residuals.T @ residuals / max(float(np.square(vectors - centre).sum()), 1e-6)
    projection = whitening(scatter + _RIDGE * np.eye(len(centre), dtype="f4"))
    return CosineScorer(centre, projection, unit((means - centre) @ projection))
