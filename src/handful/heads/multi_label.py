"""The head for several labels a row: each label gets its own yes or no.

A ridge regression scores each label, starting from the likeness of its name. Label vectors, solved
as for one label a row, give a second opinion. Held-out examples weigh the two, and set a threshold
at which a row gets as many labels as the examples have.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from handful.core.arrays import Floats, Indices, Mask, sigmoid
from handful.core.decisions import Scope, SeveralLabels
from handful.core.embedded import text_key
from handful.core.examples import Examples
from handful.core.machine import one_to_a_core
from handful.core.model import Head
from handful.heads.anchors import anchors_of
from handful.heads.combiner import Combination, combine, sigmoid_errors
from handful.heads.context import context_block
from handful.heads.cosine import CosineScorer
from handful.heads.estimate import estimate_from
from handful.heads.head_input import HeadInput
from handful.heads.held_out import FOLDS
from handful.heads.prior import Prior
from handful.heads.prototypes import solve_head
from handful.heads.regression import MOST_EXAMPLES, fit_regression, name_features
from handful.heads.settings import HeadSettings
from handful.heads.solver import whitened_means
from handful.heads.support import Support, support_of

Truth = Mask  # [texts, labels]

_ENOUGH = 1000
# The combination where held-out examples say little, as fitted on the development sheets.
_USUAL, _BIAS_SPREAD = Combination({"regression": 6.0, "prototypes": 6.0}, -4.5), 1.8
# The prior's precisions for the three weights of a row's confidence.
_CONFIDENCE_PRECISIONS = np.array([4.0, 1.0, 1.0])
_NAMES_SCALE = 15.0
# With no example at all, a row's labels are taken to grow with the root of its words, as they do on
# the development sheets.
_FEWEST_LABELS, _LABELS_A_ROOT_WORD = 1.3, 0.42
_CERTAIN = 10.0


def spare_texts(examples: Examples) -> list[str]:
    """The texts that can be held out: every label keeps an example that is not among them."""
    needed = set(dict(zip(examples.targets, examples.texts, strict=True)).values())
    return [
        text for text in dict.fromkeys(examples.texts + examples.untagged) if text not in needed
    ]


def fit_multi_label(
    given: HeadInput,
    scope: Scope,
    mix: tuple[float, ...],
    settings: HeadSettings,
    unseen: Collection[str] | None = None,
) -> Head:
    """If the encoder was trained on the examples, `unseen` are the spare ones that it was not."""
    examples, support = given.examples, support_of(given.examples, given.embedded, mix)
    if given.pool and not examples.texts:
        pool = given.pool.vectors(mix)
        scorer, rule = _from_names(support, pool, given.pool_facts.words, settings)
        logits = scorer.scores(pool)
        context, _ = context_block(given, np.zeros(0, int), logits[:0], np.zeros(0, bool), logits)
        return Head(scorer, scope, mix, rule, context=context)
    spare = spare_texts(examples) if unseen is None else unseen
    texts = sorted({*examples.texts, *examples.untagged}, key=text_key)
    row_of = {text: row for row, text in enumerate(texts)}
    rows = np.array([row_of[text] for text in examples.texts], dtype=int)
    truth = np.zeros((len(texts), support.label_count), dtype=bool)
    truth[rows, support.examples.targets] = True
    features = given.features(texts, mix)
    fitted = features.select(np.arange(min(len(texts), MOST_EXAMPLES)))
    targets, names = truth[:MOST_EXAMPLES].astype("f4"), name_features(given, support)
    regression, left_out = fit_regression(fitted, targets, names)

    held = np.array(sorted(row_of[text] for text in spare), dtype=int)
    held = held[held < MOST_EXAMPLES]
    folds = [held[fold::FOLDS] for fold in range(FOLDS)]
    folds = folds[: max(1, FOLDS * _ENOUGH // max(1, len(held)))]

    def cosines(fold: Indices) -> Floats:
        rest = np.delete(features.vectors, fold, 0)
        scorer = _solve_label_vectors(support.without(np.isin(rows, fold)), rest, settings)
        return scorer.scores(features.vectors[fold])

    held, held_cosines = np.concatenate(folds), np.concatenate(one_to_a_core(cosines, folds))
    blocks = {"regression": left_out[held], "prototypes": held_cosines}
    varying = truth.sum(axis=0) < max(2, len(truth))  # a label of every example always applies
    telling, outcomes = {name: s[:, varying] for name, s in blocks.items()}, truth[held][:, varying]
    weighed = combine(telling, outcomes, _USUAL, bias_spread=_BIAS_SPREAD, is_single=False)
    scorer = _solve_label_vectors(support, features.vectors, settings)
    scorer = replace(
        scorer,
        label_vectors=(
            weighed.weights["prototypes"] * scorer.label_vectors * varying[:, None]
        ).astype("f4"),
        bias=np.where(varying, weighed.bias, _CERTAIN).astype("f4"),
    )
    logits = np.where(varying, weighed.logits(blocks), _CERTAIN)
    place_of = {text: at for at, (text, _) in enumerate(examples.rows())}
    places, judges = np.array([place_of[texts[row]] for row in held], int), np.ones(len(held), bool)
    context, from_context = context_block(given, places, logits, judges, logits[:0])
    logits += from_context
    cut = _cut(logits[:, varying].ravel(), outcomes.ravel())
    rule = SeveralLabels(float(sigmoid(np.array(cut))))
    right = (rule.chosen(sigmoid(logits)) == truth[held]).all(axis=1)
    # An empty answer starts as unlikely as examples without a label are rare.
    empty = math.log(min(1.0, 2 * ((~truth.any(axis=1)).sum() + 0.5) / (len(truth) + 1)))
    return Head(
        scorer,
        scope,
        mix,
        with_confidence(rule, sigmoid(logits), right, (1.0, 0.0, empty)),
        estimate_from(right),
        blocks={"regression": regression.scaled(weighed.weights["regression"] * varying)},
        context=context,
    )


def with_confidence(
    rule: SeveralLabels, probabilities: Floats, right: Mask, usual: Sequence[float]
) -> SeveralLabels:
    """Calibrate the confidence on rows whose whole answers are known to be `right` or not."""
    from scipy.optimize import minimize

    inputs = rule.evidence(probabilities)

    def loss_and_slope(weights: Floats) -> tuple[float, Floats]:
        losses, errors = sigmoid_errors(inputs @ weights, right)
        pull = _CONFIDENCE_PRECISIONS * (weights - usual)
        return float(losses.sum() + pull @ (weights - usual) / 2), errors @ inputs + pull

    bounds = [(0.1, None), (None, None), (None, None)]
    weights = minimize(loss_and_slope, usual, jac=True, method="L-BFGS-B", bounds=bounds).x
    return replace(rule, calibration=tuple(weights.tolist()))


def _from_names(
    support: Support, pool: Floats, words: float, settings: HeadSettings
) -> tuple[CosineScorer, SeveralLabels]:
    """Set the threshold that gives the unlabelled texts as many labels as their length suggests."""
    equal = Prior(np.full(support.label_count, 1 / support.label_count), 0.0)
    scorer = solve_head(support, pool, settings, equal)
    labels_a_row = max(_FEWEST_LABELS, _LABELS_A_ROOT_WORD * words**0.5)
    cut = np.quantile(scorer.scores(pool), 1 - min(0.5, labels_a_row / support.label_count))
    bias = np.full(support.label_count, -_NAMES_SCALE * cut, "f4")
    return replace(scorer.scaled(_NAMES_SCALE), bias=bias), SeveralLabels(0.5, (1.0, 0.0, -2.0))


def _solve_label_vectors(support: Support, texts: Floats, settings: HeadSettings) -> CosineScorer:
    anchors = anchors_of(support, settings.name_weight, settings.description_weight)
    centre = texts.mean(axis=0) if len(texts) > 1 else anchors.centre
    # Fully centred, two labels would be opposites, and no text could be near both.
    centre = centre * support.label_count / (support.label_count + 1)
    centred = replace(anchors, centre=centre.astype("f4"))
    return whitened_means(centred, settings.ridge)


def _cut(margins: Floats, outcomes: Truth) -> float:
    """The margin above which held-out rows get as many labels as they have. Where the positives
    and negatives are well apart, it lies midway between them."""
    positives, ordered = int(outcomes.sum()), np.sort(margins)[::-1]
    if not 0 < positives < len(margins):
        return 0.0
    return float(ordered[positives - 1 : positives + 1].mean())
