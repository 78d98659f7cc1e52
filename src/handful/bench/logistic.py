"""The peers' head: logistic regression (C = 100) on an encoder's vectors."""

from collections.abc import Sequence

import numpy as np

from handful.core.arrays import Floats, softmax
from handful.core.labels import Label, ordered


def fit_logistic(vectors: Floats, answers: Sequence[Label]) -> Floats:
    """Return weights of shape [labels, width + 1], in which the last column is the bias."""
    from sklearn.linear_model import LogisticRegression

    labels = ordered(answers)
    head = LogisticRegression(C=100, max_iter=1000).fit(vectors, [*map(labels.index, answers)])
    weights = np.column_stack([head.coef_, head.intercept_])
    if len(labels) == 2:  # scikit-learn then gives only the second label's row.
        return np.vstack([np.zeros_like(weights), weights])
    return weights


def logistic_probabilities(vectors: Floats, weights: Floats) -> Floats:
    return softmax(vectors @ weights[:, :-1].T + weights[:, -1])
