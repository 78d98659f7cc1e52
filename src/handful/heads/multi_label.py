"""The head for several labels a row: each label gets its own yes or no.

A ridge regression scores each label, starting from the likeness of its name. Label vectors, solved
as for one label a row, give a second opinion, and the passages a third. Held-out examples weigh
them, and set a threshold at which a row gets as many labels as the examples have.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from handful.core.arrays import Floats, Indices, Mask, sigmoid
from handful.core.decisions import Scope, SeveralLabels
from handful.core.embedded import text_key
from handful.core.examples import Examples
from handful.core.machine import one_to_a_core
from handful.core.model import Head
from handful.heads.anchors import anchors_of
from handful.heads.calibration import Calibration
from handful.heads.combiner import Combination, combine, sigmoid_errors
from handful.heads.context import context_block
from handful.heads.cosine import CosineScorer
from handful.heads.estimate import estimate_from
from handful.heads.head_input import HeadInput
from handful.heads.held_out import FOLDS
from handful.heads.linear import LinearScorer
from handful.heads.passages import Bags, PassageScorer, fit_passages, scorer_from_names
from handful.heads.regression import MOST_EXAMPLES, fit_regression, name_features, wording_vectors
from handful.heads.settings import HeadSettings
from handful.heads.solver import whitened_means
from handful.heads.support import Support, support_of
from handful.heads.tones import tone_fit_for

Truth = Mask  # [texts, labels]

_ENOUGH = 1000
# The combination where held-out examples say little, as fitted on the development sheets.
_USUAL, _BIAS_SPREAD = Combination({"regression": 6.0, "prototypes": 6.0}, -4.5), 1.8
_USUAL_WITH_PASSAGES = Combination({"regression": 4.2, "prototypes": 2.6, "passages": 0.6}, -2.7)
# The prior's precisions for the three weights of a row's confidence.
_CONFIDENCE_PRECISIONS = np.array([4.0, 1.0, 1.0])
_NAMES_SCALE = 15.0
# With no example at all, a row's labels are taken to grow with the root of its words, as they do on
# the development sheets.
_LABELS_A_ROOT_WORD = 0.42
# That is one estimate. The other is how many labels' passages add up to this score.
_USUAL_CUT = 2.6
# Whatever those estimates say, a label applies where its passages add up to this.
_HIGHEST_CUT = 3.5
_CERTAIN = 10.0


def spare_texts(examples: Examples) -> list[str]:
    """The texts that can be held out: every label keeps an example that is not among them."""
    # The last one of each label is kept. An audit's rows come first, since counts need them held
    # out.
    rows = zip(examples.targets, examples.texts, strict=True)
    needed = {
        *dict(sorted(rows, key=lambda row: examples.selections.get(row[1]) != "random")).values()
    }
    return [
        text for text in dict.fromkeys(examples.texts + examples.untagged) if text not in needed
    ]


def fit_multi_label(
    given: HeadInput,
    calibration: Calibration,
    settings: HeadSettings,
    unseen: Collection[str] | None = None,
) -> Head:
    """If the encoder was trained on the examples, `unseen` are the spare ones that it was not."""
    scope, mix = calibration.scope, calibration.mix
    examples, support = given.examples, support_of(given.examples, given.embedded, mix)
    names = name_features(given, support)
    calibration = _with_passage_start(calibration, given, settings)
    start = calibration.passage_start
    if start and given.pool_passages and not examples.texts:
        return replace(_from_names(given, start, scope, mix), calibration=calibration)
    spare = spare_texts(examples) if unseen is None else unseen
    texts = sorted({*examples.texts, *examples.untagged}, key=text_key)
    row_of = {text: row for row, text in enumerate(texts)}
    rows = np.array([row_of[text] for text in examples.texts], dtype=int)
    truth = np.zeros((len(texts), support.label_count), dtype=bool)
    truth[rows, support.examples.targets] = True
    features = given.features(texts, mix)
    fitted = features.select(np.arange(min(len(texts), MOST_EXAMPLES)))
    regression, left_out = fit_regression(fitted, truth[:MOST_EXAMPLES].astype("f4"), names)

    held = np.array(sorted(row_of[text] for text in spare), dtype=int)
    held = held[held < MOST_EXAMPLES]
    folds = [held[fold::FOLDS] for fold in range(FOLDS)]
    folds = folds[: max(1, FOLDS * _ENOUGH // max(1, len(held)))]

    def cosines(fold: Indices) -> Floats:
        rest = np.delete(features.vectors, fold, 0)
        scorer = _solve_label_vectors(support.without(np.isin(rows, fold)), rest, settings)
        return scorer.scores(features.vectors[fold])

    held, held_cosines = np.concatenate(folds), np.concatenate(one_to_a_core(cosines, folds))
    blocks, usual, by_passage = (
        {"regression": left_out[held], "prototypes": held_cosines},
        _USUAL,
        None,
    )
    without_fold: Sequence[PassageScorer] = ()
    if start and texts:
        (*without_fold, by_passage), blocks["passages"] = _passage_block(
            given, start, texts, truth, folds
        )
        usual = _USUAL_WITH_PASSAGES
    varying = truth.sum(axis=0) < max(2, len(truth))  # a label of every example always applies
    telling, outcomes = {name: s[:, varying] for name, s in blocks.items()}, truth[held][:, varying]
    weighed = combine(telling, outcomes, usual, bias_spread=_BIAS_SPREAD, is_single=False)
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
    if start:  # Without any text to learn from, the passages only show where a label is.
        weight = (weighed.weights.get("passages", 0) * varying).astype("f4")
        by_passage = replace(by_passage or start.scaled(_NAMES_SCALE), weight=weight)
    tones = tone_fit_for(given, texts) if by_passage else None
    keys = [] if context else [text_key(texts[row]) for row in held]
    held_texts = ([texts[row] for row in fold] for fold in folds)
    return Head(
        scorer,
        scope,
        mix,
        with_confidence(rule, sigmoid(logits), right, (1.0, 0.0, empty)),
        estimate_from(right),
        blocks={"regression": regression.scaled(weighed.weights["regression"] * varying)},
        context=context,
        passages=by_passage,
        tones=tones.fit(by_passage) if tones and by_passage else None,
        held_out=dict(zip(keys, sigmoid(logits), strict=False)),
        held_out_tones=partial(tones.held_out, [*held_texts], without_fold) if tones else None,
        calibration=calibration,
    )


def _with_passage_start(
    calibration: Calibration, given: HeadInput, settings: HeadSettings
) -> Calibration:
    """A quick solve keeps the start that it has, while the labels' wordings are the same."""
    if given.passages is None:
        return replace(calibration, passage_start=None)
    # Passages are compared in the encoder's own view, which hears the topic best.
    wordings = wording_vectors(support_of(given.examples, given.embedded))
    if calibration.wordings is not None and np.array_equal(wordings, calibration.wordings):
        return calibration
    start = scorer_from_names(wordings, given.seen_passages.embedded.vectors(), settings)
    return replace(calibration, passage_start=start, wordings=wordings)


def _passage_block(
    given: HeadInput,
    start: PassageScorer,
    texts: Sequence[str],
    truth: Truth,
    folds: Sequence[Indices],
) -> tuple[Sequence[PassageScorer], Floats]:
    """Return a scorer without each fold and one of all the examples, with the folds' logits."""
    passages, marks = given.marked_passages(texts[:MOST_EXAMPLES])
    bags, every = Bags.of(start, passages, truth[:MOST_EXAMPLES], marks), np.arange(len(passages))
    fits = one_to_a_core(
        lambda fold: fit_passages(start, bags.select(np.delete(every, fold))), [*folds, every[:0]]
    )
    held = [passages.select(fold) for fold in folds]
    logits = [
        fit.logits(own, fit.scores(own)) for fit, own in zip(fits, held, strict=False) if len(own)
    ]
    return fits, np.concatenate([np.zeros((0, truth.shape[1]), "f4"), *logits])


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
    given: HeadInput, start: PassageScorer, scope: Scope, mix: tuple[float, ...]
) -> Head:
    """Set the threshold at which the unlabelled texts get as many labels as they seem to have."""
    passages, scorer = given.pool_passages, start.scaled(_NAMES_SCALE)
    assert passages is not None
    logits, (count, width) = (
        scorer.logits(passages, scorer.scores(passages)),
        start.label_vectors.shape,
    )
    by_length = max(1.0, _LABELS_A_ROOT_WORD * given.pool_facts.words**0.5)
    by_passages = max(1.0, float((logits > _USUAL_CUT).sum(axis=1).mean()))
    share = min(0.5, (by_length * by_passages) ** 0.5 / count)
    cut = min(_HIGHEST_CUT, float(np.quantile(logits, 1 - share)))
    scorer = replace(scorer, bias=np.full(count, -cut, "f4"))
    none = np.zeros(0, int)
    context, _ = context_block(given, none, logits[:0], none > 0, logits - cut)
    return Head(
        LinearScorer(np.zeros((count, width), "f4"), np.zeros(count, "f4")),
        scope,
        mix,
        SeveralLabels(0.5, (1.0, 0.0, -2.0)),
        context=context,
        passages=scorer,
        tones=tones.fit(scorer) if (tones := tone_fit_for(given, ())) else None,
    )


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
