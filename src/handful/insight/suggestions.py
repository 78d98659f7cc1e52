"""The rows most worth labelling next.

The texts are split into as many groups as rows are wanted, and each group gives its most typical
text. With a model, a text counts for more if it is far from every example and the model doubts it.
"""

import warnings

import numpy as np

from handful.core.arrays import Floats, unit

_CANDIDATES = 400


def typical_rows(vectors: Floats, doubt: Floats, count: int, seed: int) -> list[int]:
    """`vectors` has a row for each candidate, as `doubt` does, and then for each known text."""
    new, old = np.split(unit(vectors - vectors[: len(doubt)].mean(axis=0)), [len(doubt)])
    parts = np.array_split(new, 1 + len(new) // 1000)
    nearest = np.concatenate([(part @ old.T).max(axis=1, initial=0) for part in parts])
    return _typical(new, np.maximum(1 - nearest, 1e-6) * doubt, count, seed)


def _typical(vectors: Floats, weights: Floats, count: int, seed: int) -> list[int]:
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    means = KMeans(min(count, len(vectors)), n_init=1, max_iter=30, random_state=seed)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        groups = means.fit_predict(vectors, sample_weight=weights)
    merit = (vectors * unit(means.cluster_centers_)[groups]).sum(axis=1) * weights
    order = np.argsort(-np.bincount(groups, weights), kind="stable")
    members = (np.flatnonzero(groups == group) for group in order)
    return [int(own[merit[own].argmax()]) for own in members if len(own)]


def useful_rows(vectors: Floats, doubt: Floats, known: Floats, count: int) -> list[int]:
    """For one label at a time, where there is no time for k-means: each pick is the row that would
    do most for the doubtful rows around it, beside the `known` texts and the picks before it."""
    centre = vectors.mean(axis=0)
    points = unit(vectors - centre)
    cover = (points @ unit(known - centre).T).max(axis=1, initial=0)
    candidates = np.argsort(-doubt * (1 - cover), kind="stable")[:_CANDIDATES]
    likeness = points[candidates] @ points.T
    picks: list[int] = []
    for _ in range(min(count, len(candidates))):
        gains = (np.maximum(likeness - cover, 0) @ doubt) * doubt[candidates] + 1e-9
        gains[picks] = 0
        picks.append(int(gains.argmax()))
        cover = np.maximum(cover, likeness[picks[-1]])
    return [*map(int, candidates[picks])]
