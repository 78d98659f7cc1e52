"""The head for several labels a row: each label gets its own yes or no.

Label vectors are solved as for one label a row. Held-out examples then set each label's threshold:
a label whose examples are all alike needs a high cosine, and a loose or common one a low one.
"""

from collections.abc import Collection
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
from handful.heads.instant import HeadSettings
from handful.heads.solver import whitened_means
from handful.heads.support import Support, support_of

Truth = Mask  # [texts, labels]

_FOLDS, _ENOUGH = 5, 1000
# Chosen on the training split of GoEmotions. A threshold lies this far from a label's negatives to
# its positives, and falls by up to this much for a label that is commoner than the others.
_THRESHOLD, _COMMONNESS = 0.7, 0.1
_RIDGE_FACTOR = 4.0
# Where held-out examples say little: the cosine of a positive, and the scale of the logits.
_USUAL_POSITIVE, _USUAL_SCALE, _PRIOR_EXAMPLES = 0.3, 15.0, 1.5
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
) -> tuple[CosineScorer, SeveralLabels, Estimate | None]:
    """`unseen` are the spare texts that the encoder was not trained on."""
    support = support_of(examples, embedded, mix)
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
    thresholds = _thresholds(cosines, held_truth, truth)
    varying = truth.sum(axis=0) < max(2, len(truth))  # a label of every example always applies
    margins, outcomes = (cosines - thresholds)[:, varying].ravel(), held_truth[:, varying].ravel()
    scale, shift = _platt(margins, outcomes)
    scorer = _solved(support, texts, settings)
    scorer = replace(
        scorer,
        label_vectors=scale * scorer.label_vectors * varying[:, None],
        bias=np.where(varying, shift - scale * thresholds, _CERTAIN).astype("f4"),
    )
    cut = _cut(margins, outcomes)
    right = ((cosines - thresholds >= cut) == held_truth)[:, varying].all(axis=1)
    return (
        scorer,
        SeveralLabels(float(sigmoid(np.array(scale * cut + shift)))),
        estimate_from(right),
    )


def _solved(support: Support, texts: Floats, settings: HeadSettings) -> CosineScorer:
    anchors = anchors_of(support, settings.name_weight, settings.description_weight)
    centre = texts.mean(axis=0) if len(texts) > 1 else anchors.centre
    # Fully centred, two labels would be opposites, and no text could be near both.
    centre = centre * support.label_count / (support.label_count + 1)
    return whitened_means(
        replace(anchors, centre=centre.astype("f4")), _RIDGE_FACTOR * settings.ridge
    )


def _thresholds(cosines: Floats, held: Truth, truth: Truth) -> Floats:
    def means(where: Truth, usual: float) -> Floats:
        overall = (cosines[where].sum() + usual) / (where.sum() + 1)
        sums = (cosines * where).sum(axis=0) + _PRIOR_EXAMPLES * overall
        shrunk: Floats = sums / (where.sum(axis=0) + _PRIOR_EXAMPLES)
        return shrunk

    counts = np.maximum(truth.sum(axis=0), 1)
    commonness = np.clip(np.log(counts / counts.mean()), -0.5, 1)
    thresholds: Floats = _THRESHOLD * means(held, _USUAL_POSITIVE) + (1 - _THRESHOLD) * means(
        ~held, 0.0
    )
    thresholds -= _COMMONNESS * commonness
    return thresholds


def _platt(margins: Floats, outcomes: Truth) -> tuple[float, float]:
    """Logistic regression from margin to outcome, by Newton's method with a weak prior."""
    inputs = np.column_stack([margins, np.ones(len(margins))])
    usual, precision = np.array([_USUAL_SCALE, 0.0]), np.diag([0.02, 0.3])
    weights = usual
    for _ in range(40):
        probabilities = sigmoid(inputs @ weights)
        slope = inputs.T @ (probabilities - outcomes) + precision @ (weights - usual)
        curve = (inputs.T * (probabilities * (1 - probabilities))) @ inputs + precision
        step = np.linalg.solve(curve, slope)
        weights = weights - step / max(1.0, float(np.abs(step / [3, 1]).max()))
    return max(1.0, float(weights[0])), float(weights[1])


def _cut(margins: Floats, outcomes: Truth) -> float:
    """The margin above which held-out rows get as many labels as they have. Where the positives
    and negatives are well apart, it lies midway between them."""
    positives, ordered = int(outcomes.sum()), np.sort(margins)[::-1]
    if not 0 < positives < len(margins):
        return 0.0
    return float(ordered[positives - 1 : positives + 1].mean())
