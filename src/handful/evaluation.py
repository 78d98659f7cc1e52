"""How well a model labels texts whose labels are known."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from handful.data.labels import Label, label_text
from handful.errors import HandfulError, counted, listed, warn
from handful.model import Floats, Model

_BINS = 10
_MOST_CONFUSIONS = 10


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
class Evaluation:
    rows: int
    accuracy: float
    macro_f1: float
    ece: float
    per_label: tuple[LabelFigures, ...]
    most_confused: tuple[Confusion, ...]


def evaluate(model: Model, texts: Sequence[str], labels: Sequence[Label | None]) -> Evaluation:
    """Score the rows that have both a text and a label."""
    rows = [(t, y) for t, y in zip(texts, labels, strict=True) if y is not None and t.strip()]
    if not rows:
        raise HandfulError("No test row has both a text and a label. Label some rows to test on.")
    if len(rows) < len(texts):
        warn(f"Left out {counted(len(texts) - len(rows), 'row')} with no text or no label.")
    if seen := len({text for text, _ in rows} & set(model.examples.texts)):
        warn(
            f"The test includes {counted(seen, 'text')} that the model was fitted on, so these "
            "figures are too high. Test on other rows."
        )
    probabilities = model.probabilities([text for text, _ in rows])
    return measure(probabilities, model.labels, [label for _, label in rows])


def measure(probabilities: Floats, labels: Sequence[Label], truth: Sequence[Label]) -> Evaluation:
    """Figures for probabilities [Q, N] whose columns follow `labels`."""
    from sklearn.metrics import precision_recall_fscore_support

    # A CSV file says "7" for the label that the model knows as 7.
    spelled = {label_text(label): label for label in labels}
    truth = [spelled.get(label_text(label), label) for label in truth]
    unknown = [label for label in dict.fromkeys(truth) if label not in spelled.values()]
    if unknown:
        warn(f"The model does not know these labels, so their rows are wrong: {listed(unknown)}.")

    names = [*labels, *unknown]
    index = {label: position for position, label in enumerate(names)}
    true, predicted = np.array([index[label] for label in truth]), probabilities.argmax(axis=1)
    right = true == predicted
    present = np.union1d(true, predicted)
    figures = precision_recall_fscore_support(true, predicted, labels=present, zero_division=0)
    mistakes = Counter(zip(true[~right], predicted[~right], strict=True))
    return Evaluation(
        rows=len(true),
        accuracy=float(right.mean()),
        macro_f1=float(figures[2].mean()),
        ece=calibration_error(probabilities.max(axis=1), right.astype(float)),
        per_label=tuple(
            LabelFigures(names[at], float(precision), float(recall), float(f1), int(support))
            for at, precision, recall, f1, support in zip(present, *figures, strict=True)
        ),
        most_confused=tuple(
            Confusion(names[label], names[prediction], count)
            for (label, prediction), count in mistakes.most_common(_MOST_CONFUSIONS)
        ),
    )


def calibration_error(confidence: Floats, right: Floats) -> float:
    """The mean gap between confidence and accuracy, over ten bins of equal width."""
    bins = np.minimum((confidence * _BINS).astype(int), _BINS - 1)
    return float(np.abs(np.bincount(bins, weights=confidence - right)).sum() / len(right))
