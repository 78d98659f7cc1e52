"""Setting a model's confidence and its threshold on a labelled random sample."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from numbers import Real

import numpy as np

from handful.core.arrays import Floats, Mask
from handful.core.context import Context, select
from handful.core.dataset import Dataset
from handful.core.decisions import SeveralLabels
from handful.core.embedded import Embed, embed_uncached
from handful.core.errors import HandfulError, counted, listed, option, quoted
from handful.core.examples import Example
from handful.core.labels import Label, label_text
from handful.core.model import Cascade, Model, Predictor, Thresholds
from handful.core.notices import note, warn
from handful.core.spelling import as_known
from handful.heads.held_out import HeldOut
from handful.heads.multi_label import with_confidence
from handful.heads.precision import fewest_rows, least_confidence, precision_bound
from handful.insight.counting.unfinished import describe_bias
from handful.learning.evaluate import answerable_rows, shared_with_examples
from handful.learning.predict import probabilities

# The shares of rows answered at each step of the curve.
_COVERAGES = (0.1, 0.25, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0)
_NEVER = 2.0  # a threshold that no confidence reaches


@dataclass(frozen=True)
class PrecisionStep:
    """The result of answering the sample's rows whose confidence is at least `min_confidence`.

    `assured` is the precision that new rows reach nine times in ten.
    """

    min_confidence: float
    answered: float
    precision: float
    assured: float


@dataclass(frozen=True)
class LabelPrecision:
    """The precision of the sample's rows that get one label.

    If `min_confidence` is None, the model never gives this label.
    """

    label: Label
    min_confidence: float | None
    answers: int
    precision: float | None
    assured: float


@dataclass(frozen=True)
class Calibrated:
    """The outcome of a calibration.

    `chosen` is the step that answers most rows at the target precision, and `labels` gives each
    label's precision at that step.
    """

    rows: int
    target_precision: float
    chosen: PrecisionStep
    curve: tuple[PrecisionStep, ...]
    labels: tuple[LabelPrecision, ...]


def calibrate_model(
    saved: Predictor,
    sample: Dataset,
    target: float,
    embed: Embed = embed_uncached,
    for_each_label: bool = False,
) -> tuple[Predictor, Calibrated]:
    """Scale the confidence, and find the lowest threshold that assures the `target` precision.

    With `for_each_label`, every label has a threshold of its own, and reaches the target.
    """
    if for_each_label and not saved.last.examples.kind.is_single:
        raise HandfulError(
            "With several labels a row, a row is answered whole or not at all. Leave out "
            f"{option('each_label', True)}."
        )
    if not isinstance(target, Real) or not 0 < target < 1:
        raise HandfulError(
            f"The target precision is {target!r}. Give a number between 0 and 1, such as 0.95."
        )
    rows = _usable_rows(saved.last, sample, target)
    texts, contexts = [row.text for row in rows], [row.context for row in rows]
    spelled = cache(lambda label: as_known(label, saved.labels))
    truth = [{*map(spelled, row.answer.labels)} for row in rows]
    last = replace(saved.last, thresholds=None)
    embed = last.encoded(texts, embed)
    # A cascade's two models have scales of their own, and several labels have no one true label.
    can_scale = isinstance(saved, Model) and last.examples.kind.is_single
    scale = _best_scale(last, texts, contexts, truth, embed) if can_scale else 1.0
    thresholds = Thresholds(float(target), 0.0, scale, len(texts))
    last = replace(last, thresholds=thresholds)

    scores, rule = probabilities(_with_last(saved, last), texts, embed, contexts), last.head.rule
    chosen = rule.chosen(scores)
    predicted = [{last.labels[at] for at in np.flatnonzero(row)} for row in chosen]
    right = np.array([one == other for one, other in zip(predicted, truth, strict=True)])
    if isinstance(rule, SeveralLabels):
        rule = with_confidence(rule, scores, right, rule.calibration or (1.0, 0.0, 0.0))
    confidences = rule.confidences(scores)
    curve = _precision_curve(confidences, right)
    if for_each_label:
        thresholds = _thresholds_by_label(thresholds, last.labels, confidences, right, chosen)
    elif (least := least_confidence(confidences, right, target)) is not None:
        thresholds = replace(thresholds, min_confidence=least)
    else:
        raise _out_of_reach(curve, target, len(texts))

    limits = thresholds.for_labels(last.labels)
    answered = confidences >= limits[scores.argmax(axis=1)]
    labels = tuple(
        _label_precision(label, float(limit), [label in truth[at] for at in np.flatnonzero(marks)])
        for label, limit, marks in zip(last.labels, limits, chosen.T & answered, strict=True)
    )
    last = replace(last, head=replace(last.head, rule=rule), thresholds=thresholds)
    step = _step(answered, right, float(limits.min()))
    return _with_last(saved, last), Calibrated(len(texts), target, step, curve, labels)


def random_sample(saved: Predictor, dataset: Dataset, embed: Embed = embed_uncached) -> Dataset:
    """Return the audit's rows or, without one, all rows. Refuse rows that would mislead."""
    is_picked = any(how not in ("random", "unknown") for how in dataset.selections.values())
    if dataset.audit.again or (not dataset.audit.sample and is_picked):
        raise HandfulError(
            "There is no finished audit, and only that is a random sample. Run `handful audit` "
            "first."
        )
    if not (rows := dataset.audit.sample):
        return dataset
    note(f"Using the audit's {counted(len(rows), 'row')}, since only those were drawn at random.")
    sample = Dataset.of(
        [dataset.texts[at] for at in rows],
        [dataset.answers[at] for at in rows],
        contexts=select(dataset.contexts, rows),
    )
    if (waiting := np.array([answer is None for answer in sample.answers])).any():
        confidences = saved.last.head.rule.confidences(
            probabilities(saved, sample.texts, embed, sample.contexts)
        )
        if bias := describe_bias(np.array(rows), waiting, confidences):
            raise HandfulError(
                f"{bias} Label the other {int(waiting.sum()):,}, and calibrate again."
            )
    return sample


def _thresholds_by_label(
    start: Thresholds, labels: Sequence[Label], confidences: Floats, right: Mask, chosen: Mask
) -> Thresholds:
    """Find a threshold for each label. A label that an update adds later gets the strictest."""
    target = start.target_precision
    least_by_label = {
        label_text(label): least_confidence(confidences[rows], right[rows], target)
        for label, rows in zip(labels, chosen.T, strict=True)
        if rows.any()
    }
    if not (
        reached := {label: least for label, least in least_by_label.items() if least is not None}
    ):
        raise HandfulError(
            f"No label is sure to reach a precision of {target:.1%}, so nothing was changed. "
            f"That takes {fewest_rows(target):,} right answers or more for a label. Lower the "
            "target, or label a larger sample."
        )
    if never := [label for label in map(label_text, labels) if label not in reached]:
        warn(
            f"The sample cannot assure the target for {listed(never)}, so the model abstains in "
            "their place. Lower the target, or label a larger sample."
        )
    by_label = reached | dict.fromkeys(never, _NEVER)
    return replace(start, min_confidence=max(reached.values()), by_label=by_label)


def _label_precision(label: Label, least: float, right: Sequence[bool]) -> LabelPrecision:
    assured = float(precision_bound(np.array(sum(right)), np.array(len(right))))
    precision = sum(right) / len(right) if right else None
    return LabelPrecision(label, least if least <= 1 else None, len(right), precision, assured)


def _usable_rows(model: Model, sample: Dataset, target: float) -> list[Example]:
    """Return the sample's labelled rows. Refuse too few, or any that the model has learned."""
    rows = answerable_rows(model, sample)
    if seen := shared_with_examples(model, [row.text for row in rows]):
        raise HandfulError(
            f"The model learned from {counted(len(seen), 'row')} of the sample, such as "
            f"{quoted(seen[0])}, and would look too good on them. Remove them, or give other rows."
        )
    if len(rows) < (needed := fewest_rows(target)):
        raise HandfulError(
            f"A sample of {counted(len(rows), 'labelled row')} is too small to show a precision of "
            f"{target:.1%}: that takes {needed:,} with no mistake. Label about {4 * needed:,}, or "
            "lower the target."
        )
    if len(rows) < 3 * needed:
        warn(
            f"The sample is small for this target. With {5 * needed:,} rows, more could be "
            "answered."
        )
    return rows


def _best_scale(
    model: Model,
    texts: Sequence[str],
    contexts: Sequence[Context],
    truth: Sequence[set[Label]],
    embed: Embed,
) -> float:
    """Return the factor that calibrates the logits. Rows of a catch-all label have no part."""
    index_of = {label: at for at, label in enumerate(model.labels)}
    targets = np.array([index_of.get(next(iter(labels)), -1) for labels in truth])
    rows = np.flatnonzero((targets >= 0) & (targets != model.head.scope.other))
    logits, context = model.logits(texts, embed)[0], model.head.context
    if context:
        logits += context.logits(contexts)
    return HeldOut(logits[rows], targets[rows], rows).best_scale(1.0)


def _with_last(saved: Predictor, last: Model) -> Predictor:
    """Replace the model or, in a cascade, its last model."""
    return replace(saved, last=last) if isinstance(saved, Cascade) else last


def _precision_curve(confidences: Floats, right: Mask) -> tuple[PrecisionStep, ...]:
    quantiles = np.quantile(confidences, 1 - np.array(_COVERAGES), method="lower")
    levels = dict.fromkeys(quantiles.tolist())
    return tuple(_step(confidences >= level, right, level) for level in levels)


def _step(answered: Mask, right: Mask, least: float) -> PrecisionStep:
    assured = precision_bound(np.array(right[answered].sum()), np.array(answered.sum()))
    return PrecisionStep(
        least, float(answered.mean()), float(right[answered].mean()), float(assured)
    )


def _out_of_reach(curve: Sequence[PrecisionStep], target: float, rows: int) -> HandfulError:
    best = max(curve, key=lambda step: step.assured)
    is_reached = max(step.precision for step in curve) > target
    remedy = "label a larger sample" if is_reached else "give the model more examples"
    return HandfulError(
        f"A precision of {target:.1%} is out of reach on these {rows:,} rows, so nothing was "
        f"changed. The most that they assure is {math.floor(100 * best.assured)}%, with "
        f"{best.answered:.0%} of rows answered. Lower the target, or {remedy}."
    )
