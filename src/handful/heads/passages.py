"""Scoring a text's labels passage by passage, and learning that from whole rows' labels.

A label applies to a text if some passage bears it, so the passages' odds add up. The fit finds out
which passage that is: this is multiple-instance learning. Each label starts from the likeness of
its name, which self-training on the sheet's own passages has sharpened.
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

# These were chosen on the development sheets. The first two are the usual scale of the cosines with
# the names, and the bias that goes with it. Then come the priors' standard deviations.
_NAME_SCALE, _USUAL_BIAS = 12.0, -2.2
_WEIGHT_SPREAD, _LABEL_BIAS_SPREAD, _SHARED_BIAS_SPREAD = 3.2, 1.4, 2.0
_STEPS, _SELF_TRAINING_ROUNDS, _FEWEST_PASSAGES = 15, 2, 20


@dataclass(frozen=True)
class PassageScorer:
    """A passage's score = unit(x @ projection) @ label_vectors.T + unit(x) @ weights + bias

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
        own, centred, projected = passages.lengths(self.centre, self.projection)
        directions = np.hstack([self.projection @ self.label_vectors.T, self.weights])
        products = passages.embedded.views[:, 0] @ directions / own - self.centre @ directions
        cosines, learned = np.split(products, 2, axis=1)
        scores = cosines / projected + learned / centred + self.bias + passages.relevance[:, None]
        return np.asarray(scores)

    def logits(self, passages: Passages, scores: Floats) -> Floats:
        return self.weight * passages.log_sum_exp(scores)

    def scaled(self, scale: float) -> "PassageScorer":
        return replace(self, label_vectors=scale * self.label_vectors, weights=scale * self.weights)


def scorer_from_names(names: Floats, seen: Floats, settings: HeadSettings) -> PassageScorer:
    """Return a scorer of cosines, from each label's wording [N, d] and some passages' vectors.

    The row of a label without a name or a description is zero, and so are its scores.
    """
    (count, width), worded = names.shape, np.flatnonzero(names.any(axis=1))
    centre = (seen if len(seen) > 1 else names).mean(axis=0)
    weights, label_vectors = np.zeros((2, count, width), "f4")
    solved = CosineScorer(centre, np.eye(width, dtype="f4"), label_vectors[worded])
    if len(worded) > 1:
        weights[worded] = unit(names[worded] - names[worded].mean(axis=0))
    if len(worded) > 1 and len(seen) >= _FEWEST_PASSAGES:
        none, named = Points(names[:0], worded[:0]), Points(names[worded], np.arange(len(worded)))
        equal = Prior(np.full(len(worded), 1 / len(worded)), 0.0)
        rounds = min(settings.pool_rounds, _SELF_TRAINING_ROUNDS)
        settings = replace(settings, pool_rounds=rounds, name_weight=HeadSettings.name_weight)
        solved = solve_head(Support(len(worded), none, named, none), seen, settings, equal)
        label_vectors[worded], weights = solved.label_vectors / 2, weights / 2
    zeros = np.zeros(count, "f4")
    return PassageScorer(
        solved.centre, solved.projection, label_vectors, weights.T, zeros, zeros + 1
    )


@dataclass(frozen=True)
class Bags:
    """Labelled texts, each as the bag of its passages."""

    passages: Passages
    truth: Mask  # [T, N]
    vectors: Floats  # [P, d], centred and of length one
    # [P, N]: the names' scores, lowered where a passage is off the subject or another is marked.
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
    """Return the most probable scorer, under a normal prior around the `start`."""
    from scipy.optimize import minimize

    (width, count), passages = start.weights.shape, bags.passages

    def unpack(point: Floats) -> tuple[Floats, Floats]:
        weights = _WEIGHT_SPREAD * point[: width * count].reshape(width, count).astype("f4")
        bias = _LABEL_BIAS_SPREAD * point[width * count : -1] + _SHARED_BIAS_SPREAD * point[-1]
        return weights, (_USUAL_BIAS + bias).astype("f4")

    def loss_and_slope(point: Floats) -> tuple[float, Floats]:
        weights, bias = unpack(point)
        scores = bags.vectors @ weights + bags.offsets
        totals = passages.log_sum_exp(scores)
        losses, errors = sigmoid_errors(totals + bias, bags.truth)
        blame = np.exp(scores - totals[passages.owners]) * errors[passages.owners]
        slope = np.r_[
            _WEIGHT_SPREAD * (bags.vectors.T @ blame).ravel(),
            _LABEL_BIAS_SPREAD * errors.sum(axis=0),
            _SHARED_BIAS_SPREAD * errors.sum(),
        ]
        return float(losses.sum(dtype=float) + point @ point / 2), slope + point

    point = np.zeros((width + 1) * count + 1)
    if len(passages):
        options = {"maxiter": _STEPS, "maxcor": 5}
        point = minimize(loss_and_slope, point, jac=True, method="L-BFGS-B", options=options).x
    weights, bias = unpack(point)
    scorer = start.scaled(_NAME_SCALE)
    return replace(scorer, weights=scorer.weights + weights, bias=bias)
