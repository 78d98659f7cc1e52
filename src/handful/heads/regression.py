"""Ridge regression on a text's vector and on its spelling.

Prototypes say what a label's texts are usually about. With more examples, a regression adds the
exceptions, and the words that an encoder passes over.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from handful.core.arrays import Floats, unit, whitening
from handful.core.embedded import Features
from handful.core.grams import Sparse
from handful.heads.head_input import HeadInput
from handful.heads.support import Support

# These were chosen on the development sheets, for vectors and spellings that have length one.
_RIDGE = 1.0
_CONSTANT = 0.1  # the square of the constant feature, which gives the intercept
# A label's weights are shrunk towards these multiples of its name's vector and of its spelling.
_NAME_BY_MEANING, _NAME_BY_SPELLING = 0.9, 0.8
# Time grows with the cube of the examples, so a regression learns from no more than this.
MOST_EXAMPLES = 4000


@dataclass(frozen=True)
class RidgeScorer:
    """A linear scorer of a text's vector v and of its spelling g.

    logits = unit(v) @ weights + (g @ gram_weights) / √(g @ rarity²) + bias

    g holds the counts of a text's letter n-grams.
    """

    kind: ClassVar[str] = "ridge"
    needs_states: ClassVar[bool] = False
    needs_grams: ClassVar[bool] = True

    weights: Floats  # [d, N]
    gram_weights: Floats  # [BUCKETS, N]
    rarity: Floats  # [BUCKETS], the inverse document frequency of each n-gram
    bias: Floats  # [N]

    def logits(self, queries: Features) -> Floats:
        spelling = queries.grams @ self.gram_weights / _lengths(queries.grams, self.rarity)
        logits: Floats = unit(queries.vectors) @ self.weights + spelling + self.bias
        return logits

    def scaled(self, scale: float | Floats) -> "RidgeScorer":
        """Scale by one factor for all labels, or by one for each."""
        parts = self.weights, self.gram_weights, self.bias
        weights, gram_weights, bias = ((scale * part).astype("f4") for part in parts)
        return RidgeScorer(weights, gram_weights, self.rarity, bias)


def fit_regression(
    examples: Features, targets: Floats, names: Features
) -> tuple[RidgeScorer, Floats]:
    """Fit `targets` [n, N], and return the scorer and each example's leave-one-out scores.

    Where the examples say little, a label scores a text by its likeness to the label's row of
    `names`. That row is zero for a label without a name.
    """
    vectors, grams = examples.vectors, examples.grams
    # Without any example, the names are all that shows where the vectors lie.
    sample = vectors if len(vectors) else names.vectors
    centre = sample.mean(axis=0)
    spread = max(float(np.sqrt(np.square(sample - centre).sum(axis=1).mean())), 1e-2)
    document_counts = np.asarray((grams > 0).sum(axis=0))
    rarity = (np.log((len(vectors) + 1) / (document_counts + 1)) + 1).astype("f4")
    spelling = grams.toarray() * rarity / _lengths(grams, rarity)
    constant = np.full((len(vectors), 1), _CONSTANT**0.5)
    inputs = np.hstack([(vectors - centre) / spread, spelling, constant], dtype="f4")
    prior_mean = np.zeros((inputs.shape[1], targets.shape[1]), "f4")
    is_named = names.vectors.any(axis=1, keepdims=True)
    meanings = unit(names.vectors - names.vectors.sum(axis=0) / max(1, is_named.sum())) * is_named
    spellings = names.grams.toarray() * rarity / _lengths(names.grams, rarity)
    prior_mean[:-1] = np.hstack([_NAME_BY_MEANING * meanings, _NAME_BY_SPELLING * spellings]).T

    inverse_root = whitening(inputs @ inputs.T + _RIDGE * np.eye(len(inputs), dtype="f4"))
    dual = inverse_root @ (inverse_root.T @ (targets - inputs @ prior_mean).astype("f4"))
    by_meaning, by_spelling, bias = np.split(prior_mean + inputs.T @ dual, [len(centre), -1])
    scorer = RidgeScorer(
        by_meaning / spread,
        by_spelling * rarity[:, None],
        rarity,
        _CONSTANT**0.5 * bias[0] - centre @ by_meaning / spread,
    )
    return scorer, targets - dual / np.square(inverse_root).sum(axis=1, keepdims=True)


def name_features(given: HeadInput, support: Support) -> Features:
    """Return the vector of each label's wordings, and the n-gram counts of its name."""
    grams = given.count_grams([name or "" for name in given.examples.names()])
    return Features(wording_vectors(support), grams=grams)


def wording_vectors(support: Support) -> Floats:
    """Return the unit sum [N, d] of each label's description and name, or zeros for neither."""
    vectors = np.zeros((support.label_count, support.names.vectors.shape[1]), "f4")
    for wordings in (support.descriptions, support.names):
        vectors[wordings.targets] += wordings.vectors
    return unit(vectors)


def _lengths(grams: Sparse, rarity: Floats) -> Floats:
    """Return the length [T, 1] of each text's weighted n-grams.

    Its square is linear in the counts, so that an exported model can sum it token by token.
    """
    lengths: Floats = np.sqrt(grams @ rarity**2).clip(1e-6)[:, None]
    return lengths
