"""Metrics that compare predicted probabilities with the true labels."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from handful.core.answers import Answer
from handful.core.arrays import Floats, Indices, Mask
from handful.core.decisions import SeveralLabels
from handful.core.errors import listed
from handful.core.labels import Label, label_text
from handful.core.notices import warn
from handful.core.spelling import spelling_key
from handful.insight.agreement import agreement_of, agreement_of_masks

_BINS = 10
_LEAST_CONFIDENCES = (0.0, 0.3, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)


@dataclass(frozen=True)
class LabelFigures:
    label: Label
    precision: float
    recall: float
    f1: float
    support: int


@dataclass(frozen=True)
class Confusion:
    label: Label
    prediction: Label
    count: int


@dataclass(frozen=True)
class Coverage:
    """The share of rows that reach a confidence, and the accuracy on those rows."""

    min_confidence: float
    answered: float
    accuracy: float


@dataclass(frozen=True)
class Bin:
    """One bin of the reliability plot, with its rows' mean confidence and their accuracy."""

    confidence: float
    accuracy: float
    rows: int


@dataclass(frozen=True)
class Evaluation:
    rows: int
    accuracy: float
    macro_f1: float
    ece: float
    per_label: tuple[LabelFigures, ...]
    most_confused: tuple[Confusion, ...]  # every confused pair, the commonest first
    coverage: tuple[Coverage, ...]
    reliability: tuple[Bin, ...]
    kappa: float | None = field(kw_only=True)
    alpha: float | None = field(kw_only=True)


@dataclass(frozen=True)
class MultiLabelEvaluation(Evaluation):
    """Accuracy is the share of rows with exactly the right labels."""

    micro_f1: float
    hamming_loss: float


def measure_multi_label(
    probabilities: Floats,
    rule: SeveralLabels,
    labels: Sequence[Label],
    truth: Sequence[Sequence[Label]],
) -> MultiLabelEvaluation:
    """Evaluate probabilities [Q, N] whose columns follow `labels`, with several labels a row."""
    from sklearn.metrics import f1_score, precision_recall_fscore_support

    names, places = _index_labels(labels, [label for row in truth for label in row])
    true = np.zeros((len(truth), len(names)), dtype=bool)
    true[np.repeat(np.arange(len(truth)), [len(row) for row in truth]), places] = True
    probabilities = np.pad(probabilities, [(0, 0), (0, len(names) - len(labels))])
    chosen = rule.chosen(probabilities)
    present = np.flatnonzero((true | chosen).any(axis=0))
    figures = precision_recall_fscore_support(true, chosen, average=None, zero_division=0)
    per_label = _per_label(names, present, [column[present] for column in figures])
    swaps = (true & ~chosen).T.astype(int) @ (chosen & ~true)
    confidences, right = rule.confidences(probabilities), (true == chosen).all(axis=1)
    mistakes = Counter({(a, b): int(swaps[a, b]) for a, b in np.argwhere(swaps)})
    agreement = agreement_of_masks(true, chosen)
    return MultiLabelEvaluation(
        kappa=agreement.kappa,
        alpha=agreement.alpha,
        rows=len(true),
        accuracy=float(right.mean()),
        macro_f1=float(np.mean([label.f1 for label in per_label] or [0])),
        ece=calibration_error(probabilities.ravel(), true.ravel().astype(float)),
        per_label=per_label,
        most_confused=_confusions(names, mistakes),
        coverage=_coverage(confidences, right),
        reliability=_reliability(confidences, right),
        micro_f1=float(f1_score(true, chosen, average="micro", zero_division=0)),
        hamming_loss=float((true != chosen).mean()),
    )


def measure(probabilities: Floats, labels: Sequence[Label], truth: Sequence[Label]) -> Evaluation:
    """Evaluate probabilities [Q, N] whose columns follow `labels`, with one label a row."""
    from sklearn.metrics import precision_recall_fscore_support

    names, true = _index_labels(labels, truth)
    predicted = probabilities.argmax(axis=1)
    right, confidences = true == predicted, probabilities.max(axis=1)
    present = np.union1d(true, predicted)
    figures = precision_recall_fscore_support(
        true, predicted, labels=present, average=None, zero_division=0
    )
    mistakes = Counter(zip(true[~right], predicted[~right], strict=True))
    agreement = agreement_of(*([Answer((y,)) for y in side.tolist()] for side in (true, predicted)))
    return Evaluation(
        kappa=agreement.kappa,
        alpha=agreement.alpha,
        rows=len(true),
        accuracy=float(right.mean()),
        macro_f1=float(figures[2].mean()),
        ece=calibration_error(confidences, right.astype(float)),
        per_label=_per_label(names, present, figures),
        most_confused=_confusions(names, mistakes),
        coverage=_coverage(confidences, right),
        reliability=_reliability(confidences, right),
    )


def _index_labels(labels: Sequence[Label], truth: Sequence[Label]) -> tuple[list[Label], Indices]:
    """Return the model's labels followed by those that it lacks, and each true label's index."""
    # A CSV file says "7" for the label that the model knows as 7, and may say it in another case.
    index = {key(y): at for key in (spelling_key, label_text) for at, y in enumerate(labels)}
    names, places = list(labels), []
    for label in truth:
        key = label_text(label) if label_text(label) in index else spelling_key(label)
        if key not in index:
            index[key] = len(names)
            names.append(label)
        places.append(index[key])
    if unknown := names[len(labels) :]:
        warn(f"The model does not know these labels, so their rows are wrong: {listed(unknown)}.")
    return names, np.array(places, dtype=int)


def _per_label(names: Sequence[Label], present: Indices, figures: Any) -> tuple[LabelFigures, ...]:
    return tuple(
        LabelFigures(names[at], float(precision), float(recall), float(f1), int(support))
        for at, precision, recall, f1, support in zip(present, *figures, strict=True)
    )


def _confusions(names: Sequence[Label], mistakes: Counter[Any]) -> tuple[Confusion, ...]:
    pairs = mistakes.most_common()
    return tuple(Confusion(names[label], names[other], count) for (label, other), count in pairs)


def _coverage(confidence: Floats, right: Mask) -> tuple[Coverage, ...]:
    kept = {least: confidence >= least for least in _LEAST_CONFIDENCES}
    return tuple(
        Coverage(least, float(rows.mean()), float(right[rows].mean()))
        for least, rows in kept.items()
        if rows.any()
    )


def _reliability(confidence: Floats, right: Mask) -> tuple[Bin, ...]:
    bins = _bins(confidence)
    return tuple(
        Bin(float(confidence[rows].mean()), float(right[rows].mean()), int(rows.sum()))
        for rows in bins == np.unique(bins)[:, None]
    )


def _bins(confidence: Floats) -> Indices:
    bins: Indices = np.minimum((confidence * _BINS).astype(int), _BINS - 1)
    return bins


def calibration_error(confidence: Floats, right: Floats) -> float:
    """Return the mean gap between confidence and accuracy, over ten bins of equal width."""
    gaps = np.bincount(_bins(confidence), weights=confidence - right)
    return float(np.abs(gaps).sum() / len(right))
