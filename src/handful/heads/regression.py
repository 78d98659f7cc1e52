"""Ridge regression on a text's vector and on its spelling.

Label vectors say what a label's texts are usually about. With more examples, a regression adds
the exceptions, and the words that an encoder passes over.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from handful.core.arrays import Floats, unit, whitening
from handful.core.embedded import Features
from handful.core.grams import Sparse
from handful.heads.head_input import HeadInput
from handful.heads.support import Support

# Chosen on the development sheets. Both kinds of feature have length one.
_RIDGE, _CONSTANT = 1.0, 0.1
_NAME_BY_MEANING, _NAME_BY_SPELLING = 0.9, 0.8
# Time grows with the cube of the examples, so a regression learns from no more than this.
MOST_EXAMPLES = 4000


@dataclass(frozen=True)
class RidgeScorer:
    """logits = unit(v) @ weights + (g @ gram_weights) / √(g @ rarity²) + bias

    g holds the counts of a text's letter n-grams.
    """

    kind: ClassVar[str] = "ridge"
    needs_states: ClassVar[bool] = False
    needs_grams: ClassVar[bool] = True

    weights: Floats  # [d, N]
    gram_weights: Floats  # [BUCKETS, N]
    rarity: Floats  # [BUCKETS]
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
    examples: Features, targets: Floats, names: Features | None = None
) -> tuple[RidgeScorer, Floats]:
    """Fit `targets` [n, N]. Also return each example's scores from a fit on all the others.

    Where the examples say little, a label scores a text by its likeness to the label's row of
    `names`. That row is zero for a label without a name.
    """
    vectors, grams = examples.vectors, examples.grams
    centre = vectors.mean(axis=0)
    spread = max(float(np.sqrt(np.square(vectors - centre).sum(axis=1).mean())), 1e-2)
    present = np.asarray((grams > 0).sum(axis=0))
    rarity = (np.log((len(vectors) + 1) / (present + 1)) + 1).astype("f4")
    spelling = grams.toarray() * rarity / _lengths(grams, rarity)
    constant = np.full((len(vectors), 1), _CONSTANT**0.5)
    inputs = np.hstack([(vectors - centre) / spread, spelling, constant], dtype="f4")
    start = np.zeros((inputs.shape[1], targets.shape[1]), "f4")
    if names is not None:
        named = names.vectors.any(axis=1, keepdims=True)
        meanings = unit(names.vectors - names.vectors.sum(axis=0) / max(1, named.sum())) * named
        spellings = names.grams.toarray() * rarity / _lengths(names.grams, rarity)
        start[:-1] = np.hstack([_NAME_BY_MEANING * meanings, _NAME_BY_SPELLING * spellings]).T

    root = whitening(inputs @ inputs.T + _RIDGE * np.eye(len(inputs), dtype="f4"))
    dual = root @ (root.T @ (targets - inputs @ start).astype("f4"))
    by_meaning, by_spelling, bias = np.split(start + inputs.T @ dual, [len(centre), -1])
    scorer = RidgeScorer(
        by_meaning / spread,
        by_spelling * rarity[:, None],
        rarity,
        _CONSTANT**0.5 * bias[0] - centre @ by_meaning / spread,
    )
    return scorer, targets - dual / np.square(root).sum(axis=1, keepdims=True)


def name_features(given: HeadInput, support: Support) -> Features:
    grams = given.count_grams([name or "" for name in given.examples.names()])
    return Features(wording_vectors(support), grams=grams)


def wording_vectors(support: Support) -> Floats:
    """Return a row for each label: its description and its name, or zeros."""
    vectors = np.zeros((support.label_count, support.names.vectors.shape[1]), "f4")
    for wordings in (support.descriptions, support.names):
        vectors[wordings.targets] += wordings.vectors
    return unit(vectors)


def _lengths(grams: Sparse, rarity: Floats) -> Floats:
    """[T, 1]. They are summed token by token, so that an exported model can look them up."""
    lengths: Floats = np.sqrt(grams @ rarity**2).clip(1e-6)[:, None]
    return lengths
