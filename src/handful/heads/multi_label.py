"""The head for several labels a row, in which each label gets its own yes or no.

Three blocks score each label: a ridge regression that starts from the likeness of its name,
prototypes as for one label a row, and the passages. Held-out examples weigh the blocks, and set a
threshold at which rows get as many labels as the examples have.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from handful.core.arrays import Floats, Indices, Mask, sigmoid
from handful.core.context import ContextScorer
from handful.core.decisions import SeveralLabels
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

_ENOUGH = 1000  # only about this many examples are held out
# The combiner's prior, without and with passages, as fitted on the development sheets.
_DEFAULT = Combination({"regression": 6.0, "prototypes": 6.0}, -4.5)
_DEFAULT_WITH_PASSAGES = Combination({"regression": 4.2, "prototypes": 2.6, "passages": 0.6}, -2.7)
_BIAS_SPREAD = 1.8
# The prior's precisions for the three weights of a row's confidence.
_CONFIDENCE_PRECISIONS = np.array([4.0, 1.0, 1.0])
_CERTAIN = 10.0  # the logit of a label that always applies

# The rest are for a fit without any example.
_NAMES_SCALE = 15.0  # turns a passage's cosine with a name into a logit
# One estimate of a row's number of labels is this times the square root of its number of words, as
# on the development sheets. The other counts the labels whose logit is above the second number,
# which is also the threshold if there is no pool.
_LABELS_PER_ROOT_WORD, _LIKELY_LOGIT = 0.42, 2.6
# Whatever those estimates say, a label applies if its logit is above this.
_HIGHEST_THRESHOLD = 3.5


def spare_texts(examples: Examples) -> list[str]:
    """Return the texts that can be held out while every label keeps one example."""
    rows = zip(examples.targets, examples.texts, strict=True)
    # The last example of each label is kept. An audit's rows are sorted first, because counts need
    # their out-of-fold scores.
    kept_by_label = dict(sorted(rows, key=lambda row: examples.selections.get(row[1]) != "random"))
    kept = {*kept_by_label.values()}
    return [text for text in dict.fromkeys(examples.texts + examples.untagged) if text not in kept]


@dataclass(frozen=True)
class _Rows:
    """The distinct labelled texts in the order of their keys, divided into folds."""

    texts: Sequence[str]
    truth: Mask  # [T, N]
    of_examples: Indices  # the row of each example, which is one pair of a text and a label
    folds: Sequence[Indices]

    @classmethod
    def of(cls, examples: Examples, spare: Collection[str]) -> "_Rows":
        """Collect the rows, and deal the `spare` ones into folds."""
        texts = sorted({*examples.texts, *examples.untagged}, key=text_key)
        row_of = {text: row for row, text in enumerate(texts)}
        of_examples = np.array([row_of[text] for text in examples.texts], int)
        truth = np.zeros((len(texts), len(examples.labels)), bool)
        truth[of_examples, np.array(examples.targets, int)] = True
        spare_rows = np.array(sorted(row_of[text] for text in spare), int)
        spare_rows = spare_rows[spare_rows < MOST_EXAMPLES]
        fold_count = min(FOLDS, max(1, FOLDS * _ENOUGH // max(1, len(spare_rows))))
        folds = [spare_rows[number::FOLDS] for number in range(fold_count)]
        return cls(texts, truth, of_examples, folds)

    @property
    def held_out(self) -> Indices:
        return np.concatenate(self.folds)

    @property
    def is_varying(self) -> Mask:
        """Mark the labels to be scored. A label that two or more rows all have always applies."""
        return np.asarray(self.truth.sum(axis=0) < max(2, len(self.truth)))


def fit_multi_label(
    given: HeadInput,
    calibration: Calibration,
    settings: HeadSettings,
    unseen: Collection[str] | None = None,
) -> Head:
    """Fit the head, with the scope and the mix of the `calibration`.

    If the encoder was trained on the examples, only the `unseen` ones are held out.
    """
    examples, mix = given.examples, calibration.mix
    calibration = _with_passage_start(calibration, given, settings)
    start = calibration.passage_start
    if start and not examples.texts and (given.pool_passages or not examples.untagged):
        return _head_from_names(given, start, calibration)
    rows = _Rows.of(examples, spare_texts(examples) if unseen is None else unseen)
    held_out, is_varying = rows.held_out, rows.is_varying
    truth = rows.truth[held_out]

    support, features = support_of(examples, given.embedded, mix), given.features(rows.texts, mix)
    regression, leave_one_out = fit_regression(
        features.select(np.arange(min(len(rows.texts), MOST_EXAMPLES))),
        rows.truth[:MOST_EXAMPLES].astype("f4"),
        name_features(given, support),
    )
    prototypes, cosines = _prototype_block(support, features.vectors, rows, settings)
    blocks = {"regression": leave_one_out[held_out], "prototypes": cosines}
    default, passages = _DEFAULT, None
    fold_passages: Sequence[PassageScorer] = ()
    if start:
        passages, fold_passages, blocks["passages"] = _passage_block(given, start, rows)
        default = _DEFAULT_WITH_PASSAGES
    varying = {name: scores[:, is_varying] for name, scores in blocks.items()}
    fitted = combine(
        varying, truth[:, is_varying], default, bias_spread=_BIAS_SPREAD, is_single=False
    )
    logits = np.where(is_varying, fitted.logits(blocks), _CERTAIN)
    context, context_logits = _context_block(given, rows, logits)
    logits += context_logits
    rule, right = _fit_rule(logits, rows)

    label_vectors = fitted.weights["prototypes"] * prototypes.label_vectors * is_varying[:, None]
    bias = np.where(is_varying, fitted.bias, _CERTAIN)
    tone_fit = None
    if passages:
        weight = fitted.weights["passages"] * is_varying
        passages = replace(passages, weight=weight.astype("f4"))
        tone_fit = tone_fit_for(given, rows.texts)
    keys = [text_key(rows.texts[row]) for row in held_out]
    fold_texts = [[rows.texts[row] for row in fold] for fold in rows.folds]
    return Head(
        replace(prototypes, label_vectors=label_vectors.astype("f4"), bias=bias.astype("f4")),
        calibration.scope,
        mix,
        rule,
        estimate_from(right),
        blocks={"regression": regression.scaled(fitted.weights["regression"] * is_varying)},
        context=context,
        passages=passages,
        tones=tone_fit.fit(passages) if tone_fit and passages else None,
        # Rows with the same text may differ in their context, and so in their probabilities.
        held_out={} if context else dict(zip(keys, sigmoid(logits), strict=True)),
        held_out_tones=partial(tone_fit.held_out, fold_texts, fold_passages) if tone_fit else None,
        calibration=calibration,
    )


def _with_passage_start(
    calibration: Calibration, given: HeadInput, settings: HeadSettings
) -> Calibration:
    """Add the passage scorer that the labels' wordings give, unless it is there and still valid."""
    if given.passages is None:
        return replace(calibration, passage_start=None)
    # Passages are compared in the encoder's output alone, which shows the topic best.
    wordings = wording_vectors(support_of(given.examples, given.embedded))
    if calibration.wordings is not None and np.array_equal(wordings, calibration.wordings):
        return calibration
    start = scorer_from_names(wordings, given.seen_passages.embedded.vectors(), settings)
    return replace(calibration, passage_start=start, wordings=wordings)


def _prototype_block(
    support: Support, vectors: Floats, rows: _Rows, settings: HeadSettings
) -> tuple[CosineScorer, Floats]:
    """Return the prototypes and their out-of-fold cosines. `vectors` are those of the rows."""

    def cosines(fold: Indices) -> Floats:
        training = support.without(np.isin(rows.of_examples, fold))
        scorer = _solve_prototypes(training, np.delete(vectors, fold, 0), settings)
        return scorer.scores(vectors[fold])

    out_of_fold = np.concatenate(one_to_a_core(cosines, rows.folds))
    return _solve_prototypes(support, vectors, settings), out_of_fold


def _passage_block(
    given: HeadInput, start: PassageScorer, rows: _Rows
) -> tuple[PassageScorer, Sequence[PassageScorer], Floats]:
    """Return the passage scorer, a scorer fitted without each fold, and the out-of-fold logits."""
    passages, marks = given.marked_passages(rows.texts[:MOST_EXAMPLES])
    bags = Bags.of(start, passages, rows.truth[:MOST_EXAMPLES], marks)

    def fit_without(fold: Indices) -> PassageScorer:
        return fit_passages(start, bags.select(np.delete(np.arange(len(passages)), fold)))

    *fold_scorers, scorer = one_to_a_core(fit_without, [*rows.folds, np.zeros(0, int)])
    logits: list[Floats] = [np.zeros((0, rows.truth.shape[1]), "f4")]
    for fold_scorer, fold in zip(fold_scorers, rows.folds, strict=True):
        if len(fold):
            held_out = passages.select(fold)
            logits.append(fold_scorer.logits(held_out, fold_scorer.scores(held_out)))
    return scorer, fold_scorers, np.concatenate(logits)


def _context_block(
    given: HeadInput, rows: _Rows, logits: Floats
) -> tuple[ContextScorer | None, Floats | float]:
    """Fit the context on the examples alone. `logits` are those of the held-out rows."""
    index_of = {text: at for at, (text, _) in enumerate(given.examples.rows())}
    held_out = np.array([index_of[rows.texts[row]] for row in rows.held_out], int)
    return context_block(given, held_out, logits, np.ones(len(held_out), bool), logits[:0])


def _fit_rule(logits: Floats, rows: _Rows) -> tuple[SeveralLabels, Mask]:
    """Return the rule for these out-of-fold logits, and mark the rows that it gets wholly right."""
    truth, is_varying = rows.truth[rows.held_out], rows.is_varying
    threshold = _threshold(logits[:, is_varying].ravel(), truth[:, is_varying].ravel())
    rule, probabilities = SeveralLabels(float(sigmoid(np.array(threshold)))), sigmoid(logits)
    right = (rule.chosen(probabilities) == truth).all(axis=1)
    # The fewer examples have no label, the lower is the prior confidence in an empty answer.
    untagged = (~rows.truth.any(axis=1)).sum()
    empty_log_odds = math.log(min(1.0, 2 * (untagged + 0.5) / (len(rows.truth) + 1)))
    return with_confidence(rule, probabilities, right, (1.0, 0.0, empty_log_odds)), right


def with_confidence(
    rule: SeveralLabels, probabilities: Floats, right: Mask, prior_mean: Sequence[float]
) -> SeveralLabels:
    """Calibrate the rule's confidence on rows whose whole answers are known to be `right` or not.

    It is a logistic regression on `rule.evidence`, with a normal prior around `prior_mean`.
    """
    from scipy.optimize import minimize

    inputs = rule.evidence(probabilities)

    def loss_and_gradient(weights: Floats) -> tuple[float, Floats]:
        losses, errors = sigmoid_errors(inputs @ weights, right)
        shrinkage = _CONFIDENCE_PRECISIONS * (weights - prior_mean)
        return float(
            losses.sum() + shrinkage @ (weights - prior_mean) / 2
        ), errors @ inputs + shrinkage

    bounds = [(0.1, None), (None, None), (None, None)]
    weights = minimize(loss_and_gradient, prior_mean, jac=True, method="L-BFGS-B", bounds=bounds).x
    return replace(rule, calibration=tuple(weights.tolist()))


def _head_from_names(given: HeadInput, start: PassageScorer, calibration: Calibration) -> Head:
    """Return a head without examples, which scores passages by their likeness to the names."""
    label_count, width = start.label_vectors.shape
    scorer, threshold, context = start.scaled(_NAMES_SCALE), _LIKELY_LOGIT, None
    if pool := given.pool_passages:
        logits = scorer.logits(pool, scorer.scores(pool))
        threshold = _pool_threshold(logits, given.pool_facts.words)
        no_rows = np.zeros(0, int)
        context, _ = context_block(
            given, no_rows, logits[:0], np.zeros(0, bool), logits - threshold
        )
    scorer = replace(scorer, bias=np.full(label_count, -threshold, "f4"))
    tone_fit = tone_fit_for(given, ())
    return Head(
        LinearScorer(np.zeros((label_count, width), "f4"), np.zeros(label_count, "f4")),
        calibration.scope,
        calibration.mix,
        SeveralLabels(0.5, (1.0, 0.0, -2.0)),
        context=context,
        passages=scorer,
        tones=tone_fit.fit(scorer) if tone_fit else None,
        calibration=calibration,
    )


def _pool_threshold(logits: Floats, mean_words: float) -> float:
    """Return the threshold at which the pool's texts get as many labels as they seem to have."""
    by_length = max(1.0, _LABELS_PER_ROOT_WORD * mean_words**0.5)
    by_logits = max(1.0, float((logits > _LIKELY_LOGIT).sum(axis=1).mean()))
    share = min(0.5, (by_length * by_logits) ** 0.5 / logits.shape[1])
    return min(_HIGHEST_THRESHOLD, float(np.quantile(logits, 1 - share)))


def _solve_prototypes(support: Support, texts: Floats, settings: HeadSettings) -> CosineScorer:
    anchors = anchors_of(support, settings.name_weight, settings.description_weight)
    centre = texts.mean(axis=0) if len(texts) > 1 else anchors.centre
    # Fully centred, two labels would be opposites, and no text could be near both.
    centre = centre * support.label_count / (support.label_count + 1)
    centred = replace(anchors, centre=centre.astype("f4"))
    return whitened_means(centred, settings.ridge)


def _threshold(logits: Floats, truth: Mask) -> float:
    """Return the threshold that as many of the `logits` exceed as there are true labels."""
    positives, ordered = int(truth.sum()), np.sort(logits)[::-1]
    if not 0 < positives < len(logits):
        return 0.0
    return float(ordered[positives - 1 : positives + 1].mean())
