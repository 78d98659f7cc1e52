"""The head for several labels a row: each label gets its own yes or no.

A ridge regression scores each label, starting from the likeness of its name. Label vectors, solved
as for one label a row, give a second opinion. Held-out examples weigh the two, and set a threshold
at which a row gets as many labels as the examples have.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from handful.core.arrays import Floats, Indices, Mask, sigmoid, unit
from handful.core.decisions import SeveralLabels
from handful.core.embedded import Features, text_key
from handful.core.examples import Examples
from handful.core.machine import one_to_a_core
from handful.core.model import Estimate
from handful.heads.anchors import anchors_of
from handful.heads.cosine import CosineScorer
from handful.heads.estimate import estimate_from
from handful.heads.head_input import HeadInput
from handful.heads.instant import solve_head
from handful.heads.prior import Prior
from handful.heads.regression import MOST_EXAMPLES, fit_regression
from handful.heads.settings import HeadSettings
from handful.heads.solver import whitened_means
from handful.heads.support import Support, support_of

Truth = Mask  # [texts, labels]

_FOLDS, _ENOUGH = 5, 1000
_RIDGE_FACTOR = 4.0
# A logit's weights for the regression, the cosine and 1, where held-out examples say little, and
# how firmly each is held. They were fitted on the development sheets.
_USUAL_WEIGHTS, _PRECISIONS = (6.0, 6.0, -4.5), (0.1, 0.1, 0.3)
_NAMES_SCALE = 15.0
# With no example at all, the labels that a row is taken to have.
_USUAL_LABELS = 1.2
_CERTAIN = 10.0


def spare_texts(examples: Examples) -> list[str]:
    """The texts that can be held out: every label keeps an example that is not among them."""
    needed = set(dict(zip(examples.targets, examples.texts, strict=True)).values())
    return [
        text for text in dict.fromkeys(examples.texts + examples.untagged) if text not in needed
    ]


def fit_multi_label(
    given: HeadInput,
    mix: tuple[float, ...],
    settings: HeadSettings,
    unseen: Collection[str] | None = None,
) -> tuple[CosineScorer, SeveralLabels, Estimate | None]:
    """The scorer, the rule that chooses labels by its scores, and the accuracy to expect.

    If the encoder was trained on the examples, `unseen` are the spare ones that it was not.
    """
    examples, support = given.examples, support_of(given.examples, given.embedded, mix)
    if given.pool and not examples.texts:
        return *_from_names(support, given.pool.vectors(mix), settings), None
    spare = spare_texts(examples) if unseen is None else unseen
    texts = sorted({*examples.texts, *examples.untagged}, key=text_key)
    row_of = {text: row for row, text in enumerate(texts)}
    rows = np.array([row_of[text] for text in examples.texts], dtype=int)
    truth = np.zeros((len(texts), support.label_count), dtype=bool)
    truth[rows, support.examples.targets] = True
    features = given.features(texts, mix)
    fitted = features.select(np.arange(min(len(texts), MOST_EXAMPLES)))
    regression = fit_regression(fitted, truth[:MOST_EXAMPLES].astype("f4"), _names(given, support))

    held = np.array(sorted(row_of[text] for text in spare), dtype=int)
    held = held[held < MOST_EXAMPLES]
    folds = [held[fold::_FOLDS] for fold in range(_FOLDS)]
    folds = folds[: max(1, _FOLDS * _ENOUGH // max(1, len(held)))]

    def cosines(fold: Indices) -> Floats:
        rest = np.delete(features.vectors, fold, 0)
        scorer = _solve_label_vectors(support.without(np.isin(rows, fold)), rest, settings)
        return scorer.scores(features.vectors[fold])

    held, held_cosines = np.concatenate(folds), np.concatenate(one_to_a_core(cosines, folds))
    evidence = np.stack([regression.left_out[held], held_cosines, np.ones_like(held_cosines)], -1)
    varying = truth.sum(axis=0) < max(2, len(truth))  # a label of every example always applies
    outcomes = truth[held][:, varying].ravel()
    weights = _logistic(evidence[:, varying].reshape(-1, 3), outcomes, _USUAL_WEIGHTS, _PRECISIONS)
    weights = [max(0.5, weights[0]), max(0.5, weights[1]), weights[2]]
    scorer = _solve_label_vectors(support, features.vectors, settings)
    scorer = replace(
        scorer,
        label_vectors=weights[1] * scorer.label_vectors * varying[:, None],
        bias=np.where(varying, weights[2], _CERTAIN).astype("f4"),
    )
    logits = np.where(varying, evidence @ weights, _CERTAIN)
    rule = SeveralLabels(float(sigmoid(np.array(_cut(logits[:, varying].ravel(), outcomes)))))
    right = (rule.chosen(sigmoid(logits)) == truth[held]).all(axis=1)
    # An empty answer starts as unlikely as examples without a label are rare.
    empty = math.log(min(1.0, 2 * ((~truth.any(axis=1)).sum() + 0.5) / (len(truth) + 1)))
    return (
        regression.scaled(weights[0] * varying).added_to(scorer),
        with_confidence(rule, sigmoid(logits), right, (1.0, 0.0, empty)),
        estimate_from(right),
    )


def _names(given: HeadInput, support: Support) -> Features:
    """A row for each label: its description or its name, or zeros."""
    vectors = np.zeros((support.label_count, support.names.vectors.shape[1]), "f4")
    for wordings in (support.descriptions, support.names):
        vectors[wordings.targets] += wordings.vectors
    grams = given.count_grams([name or "" for name in given.examples.names()])
    return Features(unit(vectors), grams=grams)


def with_confidence(
    rule: SeveralLabels, probabilities: Floats, right: Mask, usual: Sequence[float]
) -> SeveralLabels:
    """Calibrate the confidence on rows whose whole answers are known to be `right` or not."""
    found = _logistic(rule.evidence(probabilities), right, usual, [4.0, 1.0, 1.0])
    return replace(rule, calibration=(max(0.1, found[0]), *found[1:]))


def _from_names(
    support: Support, pool: Floats, settings: HeadSettings
) -> tuple[CosineScorer, SeveralLabels]:
    """The threshold gives the unlabelled texts a usual number of labels."""
    equal = Prior(np.full(support.label_count, 1 / support.label_count), 0.0)
    scorer = solve_head(support, pool, settings, equal)
    cut = np.quantile(scorer.scores(pool), 1 - min(0.5, _USUAL_LABELS / support.label_count))
    bias = np.full(support.label_count, -_NAMES_SCALE * cut, "f4")
    return replace(scorer.scaled(_NAMES_SCALE), bias=bias), SeveralLabels(0.5, (1.0, 0.0, -2.0))


def _solve_label_vectors(support: Support, texts: Floats, settings: HeadSettings) -> CosineScorer:
    anchors = anchors_of(support, settings.name_weight, settings.description_weight)
    centre = texts.mean(axis=0) if len(texts) > 1 else anchors.centre
    # Fully centred, two labels would be opposites, and no text could be near both.
    centre = centre * support.label_count / (support.label_count + 1)
    centred = replace(anchors, centre=centre.astype("f4"))
    return whitened_means(centred, _RIDGE_FACTOR * settings.ridge)


def _logistic(
    inputs: Floats, outcomes: Mask, usual: Sequence[float], precisions: Sequence[float]
) -> list[float]:
    """Logistic regression by Newton's method, with a Gaussian prior around `usual`."""
    weights, precision = np.array(usual), np.diag(precisions)
    longest = np.maximum(1, np.abs(weights) / 5)
    for _ in range(40):
        probabilities = sigmoid(inputs @ weights)
        slope = inputs.T @ (probabilities - outcomes) + precision @ (weights - usual)
        curve = (inputs.T * (probabilities * (1 - probabilities))) @ inputs + precision
        step = np.linalg.solve(curve, slope)
        weights = weights - step / max(1.0, float(np.abs(step / longest).max()))
    return [*map(float, weights)]


def _cut(margins: Floats, outcomes: Truth) -> float:
    """The margin above which held-out rows get as many labels as they have. Where the positives
    and negatives are well apart, it lies midway between them."""
    positives, ordered = int(outcomes.sum()), np.sort(margins)[::-1]
    if not 0 < positives < len(margins):
        return 0.0
    return float(ordered[positives - 1 : positives + 1].mean())
