"""The head for several labels a row: each label gets its own yes or no.

Label vectors are solved as for one label a row. Held-out examples then set each label's threshold:
a label whose examples are all alike needs a high cosine, and a loose or common one a low one.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from handful.core.arrays import Floats, Mask, sigmoid
from handful.core.decisions import SeveralLabels
from handful.core.embedded import Embedded
from handful.core.examples import Examples
from handful.core.model import Estimate
from handful.heads.anchors import anchors_of
from handful.heads.cosine import CosineScorer
from handful.heads.estimate import estimate_from
from handful.heads.instant import solve_head
from handful.heads.settings import HeadSettings
from handful.heads.solver import whitened_means
from handful.heads.support import NO_POOL, Support, support_of

Truth = Mask  # [texts, labels]

_FOLDS, _ENOUGH = 5, 1000
# Chosen on the training split of GoEmotions. A threshold lies this far from a label's negatives to
# its positives.
_THRESHOLD = 0.7
_RIDGE_FACTOR = 4.0
# Where held-out examples say little: the cosine of a positive, and the scale of the logits.
_USUAL_POSITIVE, _USUAL_SCALE = 0.3, 15.0
# With no example at all, the labels that a row is taken to have.
_USUAL_LABELS = 1.2
_CERTAIN = 10.0


def spare_texts(examples: Examples) -> list[str]:
    """Those that can be held out, since every label keeps one example that is not among them."""
    needed = set(dict(zip(examples.targets, examples.texts, strict=True)).values())
    return [
        text for text in dict.fromkeys(examples.texts + examples.untagged) if text not in needed
    ]


def fit_multi_label(
    examples: Examples,
    embedded: Embedded,
    mix: tuple[float, ...],
    settings: HeadSettings,
    unseen: Collection[str],
    pool: Floats = NO_POOL,
) -> tuple[CosineScorer, SeveralLabels, Estimate | None]:
    """`unseen` are the spare texts that the encoder was not trained on."""
    support = support_of(examples, embedded, mix)
    if len(pool) and not examples.texts:
        return *_from_names(support, pool, settings), None
    row_of = {t: row for row, t in enumerate(dict.fromkeys(examples.texts + examples.untagged))}
    rows = np.array([row_of[text] for text in examples.texts], dtype=int)
    texts = embedded.of(row_of).vectors(mix)
    truth = np.zeros((len(texts), support.label_count), dtype=bool)
    truth[rows, support.examples.targets] = True

    spare = np.array([row_of[text] for text in unseen], dtype=int)
    folds = [spare[fold::_FOLDS] for fold in range(_FOLDS)]
    folds = folds[: max(1, _FOLDS * _ENOUGH // max(1, len(spare)))]
    cosines = np.concatenate(
        [
            _solved(
                support.without(np.isin(rows, held)), np.delete(texts, held, 0), settings
            ).scores(texts[held])
            for held in folds
        ]
    )
    held_truth = truth[np.concatenate(folds)]
    thresholds = _thresholds(cosines, held_truth, truth, settings)
    varying = truth.sum(axis=0) < max(2, len(truth))  # a label of every example always applies
    margins, outcomes = (cosines - thresholds)[:, varying].ravel(), held_truth[:, varying].ravel()
    inputs = np.column_stack([margins, np.ones(len(margins))])
    scale, shift = _logistic(inputs, outcomes, [_USUAL_SCALE, 0.0], [0.02, 0.3])
    scale = max(1.0, scale)
    scorer = _solved(support, texts, settings)
    scorer = replace(
        scorer,
        label_vectors=scale * scorer.label_vectors * varying[:, None],
        bias=np.where(varying, shift - scale * thresholds, _CERTAIN).astype("f4"),
    )
    cut = _cut(margins, outcomes)
    right = ((cosines - thresholds >= cut) == held_truth)[:, varying].all(axis=1)
    rule = SeveralLabels(float(sigmoid(np.array(scale * cut + shift))))
    held = sigmoid(np.where(varying, scale * (cosines - thresholds) + shift, _CERTAIN))
    # An empty answer starts as unlikely as examples without a label are rare.
    empty = math.log(min(1.0, 2 * ((~truth.any(axis=1)).sum() + 0.5) / (len(truth) + 1)))
    return scorer, with_confidence(rule, held, right, (1.0, 0.0, empty)), estimate_from(right)


def with_confidence(
    rule: SeveralLabels, probabilities: Floats, right: Mask, usual: Sequence[float]
) -> SeveralLabels:
    """Calibrated on rows whose whole answers are known to be `right` or not."""
    found = _logistic(rule.evidence(probabilities), right, usual, [4.0, 1.0, 1.0])
    return replace(rule, calibration=(max(0.1, found[0]), *found[1:]))


def _from_names(
    support: Support, pool: Floats, settings: HeadSettings
) -> tuple[CosineScorer, SeveralLabels]:
    """The threshold gives the unlabelled texts a usual number of labels."""
    scorer = solve_head(support, pool, settings)
    cut = np.quantile(scorer.scores(pool), 1 - min(0.5, _USUAL_LABELS / support.label_count))
    bias = np.full(support.label_count, -_USUAL_SCALE * cut, "f4")
    return replace(scorer.scaled(_USUAL_SCALE), bias=bias), SeveralLabels(0.5, (1.0, 0.0, -2.0))


def _solved(support: Support, texts: Floats, settings: HeadSettings) -> CosineScorer:
    anchors = anchors_of(support, settings.name_weight, settings.description_weight)
    centre = texts.mean(axis=0) if len(texts) > 1 else anchors.centre
    # Fully centred, two labels would be opposites, and no text could be near both.
    centre = centre * support.label_count / (support.label_count + 1)
    return whitened_means(
        replace(anchors, centre=centre.astype("f4")), _RIDGE_FACTOR * settings.ridge
    )


def _thresholds(cosines: Floats, held: Truth, truth: Truth, settings: HeadSettings) -> Floats:
    def means(where: Truth, usual: float) -> Floats:
        overall = (cosines[where].sum() + usual) / (where.sum() + 1)
        sums = (cosines * where).sum(axis=0) + settings.threshold_prior * overall
        shrunk: Floats = sums / (where.sum(axis=0) + settings.threshold_prior)
        return shrunk

    counts = np.maximum(truth.sum(axis=0), 1)
    commonness = np.clip(np.log(counts / counts.mean()), -0.5, 1)
    thresholds: Floats = _THRESHOLD * means(held, _USUAL_POSITIVE) + (1 - _THRESHOLD) * means(
        ~held, 0.0
    )
    thresholds -= settings.commonness * commonness
    return thresholds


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
