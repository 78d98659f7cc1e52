"""Splitting texts into groups of one topic each, from their vectors and their words.

Each vector is first replaced by the mean of its neighbours, which draws a topic together, and
k-means splits those. The groups are then refined as a nearest-mean classifier is fitted: the
variation within them is whitened away, and each text goes to the nearest mean.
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

# These were chosen on the suite's unlabelled texts.
_DIMENSIONS, _WHITENING, _NEIGHBOURS, _SMOOTHINGS = 128, 0.1, 25, 3
_RIDGE, _REFINEMENTS = 0.004, 8
_GROUP_COUNTS = (2, 3, 4, 5, 6, 7, 8, 10, 12, 14, 16, 20, 25, 30)
# A person merges two groups more easily than they split one, so more groups are favoured.
_FINENESS = 0.2
_FEWEST_TO_MERGE = 4
# Finding neighbours compares every pair, so the groups are found in a sample.
_SAMPLE_SIZE = 6000
# The weight and the size of the word features, and how many texts must share a word.
_WORDS_WEIGHT, _WORD_DIMENSIONS, _FEWEST_USES = 0.3, 50, 3


@dataclass(frozen=True)
class Grouping:
    groups: Indices  # [T], numbered from the largest
    typicality: Floats  # [T], the cosine to the mean of the text's own group
    scorer: CosineScorer  # gives a vector's cosine to each group


def with_words(vectors: Floats, texts: Sequence[str]) -> Floats:
    """Append to each vector the features of its text's words, from latent semantic analysis.

    An encoder also captures tone and style, so the words draw the groups towards the subject.
    """
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.utils.extmath import randomized_svd

    words = [[*filter(has_meaning, words_in_order(text))] for text in texts]
    uses = Counter(word for text_words in words for word in {*text_words})
    shared = [word for word in uses if uses[word] >= _FEWEST_USES]
    if len(shared) <= _WORD_DIMENSIONS:
        return vectors
    vectorizer = TfidfVectorizer(
        analyzer=list, vocabulary=sorted(shared), sublinear_tf=True, dtype=np.float32
    )
    weights = vectorizer.fit_transform(words)
    left, singular_values, _ = randomized_svd(weights, _WORD_DIMENSIONS, n_iter=3, random_state=0)
    topics = unit(left * singular_values)
    is_wordless = ~topics.any(axis=1)
    if is_wordless.any():  # A text with no shared word takes the features of the nearest text.
        donors = np.flatnonzero(~is_wordless)[:_SAMPLE_SIZE]
        for rows in np.array_split(np.flatnonzero(is_wordless), 1 + is_wordless.sum() // 1000):
            topics[rows] = topics[donors[(vectors[rows] @ vectors[donors].T).argmax(axis=1)]]
    parts = unit(vectors - vectors.mean(axis=0)), _WORDS_WEIGHT * (topics - topics.mean(axis=0))
    return unit(np.hstack(parts))


class Fineness(NamedTuple):
    """The limits on the number of groups, where the user does not give that number."""

    most: int
    alike: float  # Two groups are merged if the cosine of their centred means reaches this.


# These were chosen on the development sheets. Passages repeat a few subjects in many wordings.
FOR_TEXTS, FOR_PASSAGES, FOR_PARTS = Fineness(30, 0.6), Fineness(20, 0.35), Fineness(5, 0.6)


def grouping_of(
    vectors: Floats,
    count: int | None,
    seed: int,
    fineness: Fineness = FOR_TEXTS,
    shaping: Mask | None = None,
) -> Grouping:
    """Cluster unit vectors [T, d] into `count` groups, or into as many as suit them.

    If a `shaping` mask is given, the groups are found among its rows, and the rest only join them.
    """
    rows = np.random.default_rng(seed).permutation(len(vectors))
    if shaping is not None:
        rows = rows[shaping[rows]]
    sample = vectors[rows[:_SAMPLE_SIZE]]
    most = count or max(2, min(fineness.most, round(len(sample) ** 0.5)))
    counts = [count] if count else [each for each in _GROUP_COUNTS if each <= most]
    groups = _best_k_means(_smooth(sample, most), counts, seed)
    if not count:
        groups = _merged(sample, groups, fineness.alike)
    for _ in range(_REFINEMENTS):
        scorer = _nearest_mean(sample, groups)
        groups = scorer.scores(sample).argmax(axis=1)
    parts = np.array_split(vectors, 1 + len(vectors) // _SAMPLE_SIZE)
    cosines = np.concatenate([scorer.scores(part) for part in parts])
    sizes = np.bincount(cosines.argmax(axis=1))
    order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    scorer = replace(scorer, label_vectors=scorer.label_vectors[order])
    return Grouping(cosines[:, order].argmax(axis=1), cosines.max(axis=1), scorer)


def grouping_from(groups: Indices, vectors: Floats) -> Grouping:
    """Build a grouping from `groups` that were found in other vectors of the same texts."""
    scorer = _nearest_mean(vectors, groups)
    return Grouping(groups, scorer.scores(vectors)[np.arange(len(groups)), groups], scorer)


def _smooth(vectors: Floats, groups: int) -> Floats:
    """Reduce the vectors by PCA, and repeatedly replace each by the mean of its neighbours."""
    centred = vectors - vectors.mean(axis=0)
    dimensions = min(_DIMENSIONS, max(2, len(vectors) // 8))
    variances, axes = np.linalg.eigh(centred.T @ centred)
    scales = np.maximum(variances[-dimensions:], 1e-9) ** _WHITENING
    points = unit(centred @ axes[:, -dimensions:] / scales)
    neighbours = int(np.clip(len(points) // (3 * groups), 1, _NEIGHBOURS))
    parts = np.array_split(points, 1 + len(points) // 1000)
    nearest = np.concatenate(
        [np.argpartition(-part @ points.T, neighbours - 1)[:, :neighbours].copy() for part in parts]
    )
    for _ in range(_SMOOTHINGS):
        points = unit(points[nearest].mean(axis=1))
    return points


def _best_k_means(points: Floats, counts: Sequence[int], seed: int) -> Indices:
    """Run k-means for each of the `counts`, and choose among the results by their silhouettes."""
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.metrics import silhouette_score

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        splits = [
            KMeans(min(k, len(points)), n_init=3, random_state=seed).fit_predict(points)
            for k in counts
        ]

    def silhouette(groups: Indices) -> float:
        sample = groups[:1500]
        if not 1 < len({*sample}) < len(sample):
            return 0.0
        return float(silhouette_score(points[: len(sample)], sample))

    silhouettes = np.array([silhouette(groups) for groups in splits])
    chosen: Indices = splits[np.argmax(silhouettes * np.array(counts) ** _FINENESS)]
    return chosen


def _merged(vectors: Floats, groups: Indices, alike: float) -> Indices:
    """Merge the two nearest groups, for as long as the cosine of their means reaches `alike`."""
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
    """Fit a classifier that whitens the scatter within the groups, and scores by cosine."""
    centre, groups = vectors.mean(axis=0), np.unique(groups, return_inverse=True)[1]
    means = np.array([vectors[groups == group].mean(axis=0) for group in range(groups.max() + 1)])
    residuals = vectors - means[groups]
    scatter = residuals.T @ residuals / max(float(np.square(vectors - centre).sum()), 1e-6)
    projection = whitening(scatter + _RIDGE * np.eye(len(centre), dtype="f4"))
    return CosineScorer(centre, projection, unit((means - centre) @ projection))
