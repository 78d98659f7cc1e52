"""The block that scores a text passage by passage, and learns that from whole rows' labels.

A label applies to a text if it applies to some passage, so the passages' odds add up. The fit finds
out which passage that is, which is multiple-instance learning. Each label starts from the likeness
of its name, which self-training on the sheet's own passages has sharpened.
"""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from handful.core.arrays import Floats, Indices, Mask, unit
from handful.core.passages import Passages
from handful.heads.combiner import sigmoid_errors
from handful.heads.cosine import CosineScorer
from handful.heads.prior import Prior
from handful.heads.prototypes import solve_head
from handful.heads.settings import HeadSettings
from handful.heads.support import Points, Support

# These were chosen on the development sheets.
_NAME_SCALE, _DEFAULT_BIAS = 12.0, -2.2  # they turn a cosine with a name into a logit
# The priors' standard deviations.
_WEIGHT_SPREAD, _LABEL_BIAS_SPREAD, _SHARED_BIAS_SPREAD = 3.2, 1.4, 2.0
_STEPS = 15  # the most steps of L-BFGS
_SELF_TRAINING_ROUNDS = 2
_MIN_PASSAGES = 20  # with fewer, there is no self-training


@dataclass(frozen=True)
class PassageScorer:
    """A scorer of each passage, and through those of the whole text.

    A passage's score = unit(x @ projection) @ label_vectors.T + unit(x) @ weights + bias

    x is its vector less the centre. A text's logit is `weight` times the log-sum-exp of those.
    """

    kind: ClassVar[str] = "passages"

    centre: Floats  # [d]
    projection: Floats  # [d, d]
    label_vectors: Floats  # [N, d]
    weights: Floats  # [d, N]
    bias: Floats  # [N]
    weight: Floats  # [N]

    def scores(self, passages: Passages) -> Floats:
        """Return each passage's score [P, N]."""
        # The products are normalised afterwards, by lengths that `passages` caches.
        raw_length, centred_length, projected_length = passages.lengths(
            self.centre, self.projection
        )
        directions = np.hstack([self.projection @ self.label_vectors.T, self.weights])
        products = (
            passages.embedded.views[:, 0] @ directions / raw_length - self.centre @ directions
        )
        by_name, learned = np.split(products, 2, axis=1)
        scores = by_name / projected_length + learned / centred_length + self.bias
        return np.asarray(scores + passages.relevance[:, None])

    def logits(self, passages: Passages, scores: Floats) -> Floats:
        """Return each text's logits [T, N], from its passages' `scores`."""
        return self.weight * passages.log_sum_exp(scores)

    def scaled(self, scale: float) -> "PassageScorer":
        return replace(self, label_vectors=scale * self.label_vectors, weights=scale * self.weights)


def scorer_from_names(names: Floats, passages: Floats, settings: HeadSettings) -> PassageScorer:
    """Return a scorer of cosines, from each label's wording [N, d] and some passages' vectors.

    The row of a label without a name or a description is zero, and so are its scores.
    """
    label_count, width = names.shape
    worded = np.flatnonzero(names.any(axis=1))
    centre = (passages if len(passages) > 1 else names).mean(axis=0)
    projection: Floats = np.eye(width, dtype="f4")
    weights, label_vectors = np.zeros((2, label_count, width), "f4")
    if len(worded) > 1:
        weights[worded] = unit(names[worded] - names[worded].mean(axis=0))
    if len(worded) > 1 and len(passages) >= _MIN_PASSAGES:
        # The score is then the mean of the bare names' cosine and the self-trained one.
        trained = _self_train(names[worded], passages, settings)
        centre, projection = trained.centre, trained.projection
        label_vectors[worded], weights = trained.label_vectors / 2, weights / 2
    bias, weight = np.zeros(label_count, "f4"), np.ones(label_count, "f4")
    return PassageScorer(centre, projection, label_vectors, weights.T, bias, weight)


def _self_train(names: Floats, passages: Floats, settings: HeadSettings) -> CosineScorer:
    """Return prototypes that start from the names and learn from the unlabelled passages."""
    count = len(names)
    no_points = Points(names[:0], np.zeros(0, int))
    support = Support(count, no_points, Points(names, np.arange(count)), no_points)
    rounds = min(settings.pool_rounds, _SELF_TRAINING_ROUNDS)
    settings = replace(settings, pool_rounds=rounds, name_weight=HeadSettings.name_weight)
    return solve_head(support, passages, settings, Prior(np.full(count, 1 / count), strength=0.0))


@dataclass(frozen=True)
class Bags:
    """Labelled texts, each as the bag of its passages."""

    passages: Passages
    truth: Mask  # [T, N]
    vectors: Floats  # [P, d], centred and of length one
    # [P, N]: the names' scores, lowered if a passage is off the subject or another one is marked.
    offsets: Floats

    @classmethod
    def of(cls, start: PassageScorer, passages: Passages, truth: Mask, marks: Floats) -> "Bags":
        vectors = unit(passages.embedded.vectors() - start.centre)
        return cls(passages, truth, vectors, start.scaled(_NAME_SCALE).scores(passages) + marks)

    def select(self, texts: Indices) -> "Bags":
        places = self.passages.places_of(texts)
        passages = self.passages.select(texts)
        return Bags(passages, self.truth[texts], self.vectors[places], self.offsets[places])


def fit_passages(start: PassageScorer, bags: Bags) -> PassageScorer:
    """Return the scorer with the highest posterior, under a normal prior around `start`."""
    from scipy.optimize import minimize

    (width, label_count), passages = start.weights.shape, bags.passages

    def unpack(params: Floats) -> tuple[Floats, Floats]:
        """Return the weights and the bias, from parameters with standard normal priors."""
        weights = _WEIGHT_SPREAD * params[: width * label_count].reshape(width, label_count).astype(
            "f4"
        )
        bias = (
            _LABEL_BIAS_SPREAD * params[width * label_count : -1] + _SHARED_BIAS_SPREAD * params[-1]
        )
        return weights, (_DEFAULT_BIAS + bias).astype("f4")

    def loss_and_gradient(params: Floats) -> tuple[float, Floats]:
        weights, bias = unpack(params)
        scores = bags.vectors @ weights + bags.offsets
        totals = passages.log_sum_exp(scores)
        losses, errors = sigmoid_errors(totals + bias, bags.truth)
        passage_errors = np.exp(scores - totals[passages.owners]) * errors[passages.owners]
        gradient = np.r_[
            _WEIGHT_SPREAD * (bags.vectors.T @ passage_errors).ravel(),
            _LABEL_BIAS_SPREAD * errors.sum(axis=0),
            _SHARED_BIAS_SPREAD * errors.sum(),
        ]
        return float(losses.sum(dtype=float) + params @ params / 2), gradient + params

    params = np.zeros((width + 1) * label_count + 1)
    if len(passages):
        options = {"maxiter": _STEPS, "maxcor": 5}
        params = minimize(loss_and_gradient, params, jac=True, method="L-BFGS-B", options=options).x
    weights, bias = unpack(params)
    scorer = start.scaled(_NAME_SCALE)
    return replace(scorer, weights=scorer.weights + weights, bias=bias)
