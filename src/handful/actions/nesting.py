"""Predictions for two questions where one's labels nest in the other's, as issues in products."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from handful.core.dataset import Dataset
from handful.core.labels import Label
from handful.core.predictions import Prediction

# Only a child label's rows after its first can show nesting. There must be so many of those in all,
# and this share of them must have their label's commonest parent.
_FEWEST_ROWS, _NESTED_SHARE = 8, 0.85

Parents = Mapping[Label, Sequence[Label]]  # Maps a child label to the parents it was given with.


def find_parents(upper: Dataset, lower: Dataset) -> Parents:
    """Map each lower label to its parents, if the rows with both labels show that they nest."""
    if not (upper.kind.is_single and lower.kind.is_single):
        return {}
    by_child: dict[Label, Counter[Label]] = defaultdict(Counter)
    upper_answers = upper.training.examples.answers()
    for text, child in lower.training.examples.answers().items():
        if text in upper_answers:
            by_child[child.labels[0]][upper_answers[text].labels[0]] += 1
    parent_counts = sum(by_child.values(), Counter())
    later_rows = sum(parents.total() - 1 for parents in by_child.values())
    if len(by_child) <= len(parent_counts) or later_rows < _FEWEST_ROWS:
        return {}
    agreement = sum(max(parents.values()) - 1 for parents in by_child.values()) / later_rows
    # If one parent has most rows, they would agree often by chance, so more is asked.
    commonest_share = max(parent_counts.values()) / parent_counts.total()
    if agreement < max(_NESTED_SHARE, (1 + commonest_share) / 2):
        return {}
    return {child: [*parents] for child, parents in by_child.items()}


def pair_up(
    upper: Sequence[Prediction],
    lower: Sequence[Prediction],
    parents: Parents,
    min_confidence: float,
) -> tuple[list[Prediction], list[Prediction]]:
    """Give each row the likeliest pair of labels that can occur together.

    Each prediction must have every other label among its alternatives. If the label that fits the
    pair is less probable than `min_confidence`, that question is left unanswered.
    """
    rows = zip(upper, lower, strict=True)
    pairs = [_likeliest_pair(*row, parents, min_confidence) for row in rows]
    return [pair[0] for pair in pairs], [pair[1] for pair in pairs]


def _likeliest_pair(
    upper: Prediction, lower: Prediction, parents: Parents, min_confidence: float
) -> tuple[Prediction, Prediction]:
    upper_chances, lower_chances = _chances(upper), _chances(lower)
    pairs = [
        (parent, child)
        for child in lower_chances
        for parent in parents.get(child, upper_chances)
        if parent in upper_chances
    ]
    if not pairs:
        return upper, lower
    parent, child = max(pairs, key=lambda pair: upper_chances[pair[0]] * lower_chances[pair[1]])
    return _with_label(upper, parent, min_confidence), _with_label(lower, child, min_confidence)


def _chances(prediction: Prediction) -> dict[Label, float]:
    if not isinstance(prediction.label, Label):
        return {}
    return {prediction.label: prediction.confidence or 0.0, **dict(prediction.alternatives)}


def _with_label(prediction: Prediction, label: Label, min_confidence: float) -> Prediction:
    if label == prediction.label:
        return prediction
    chances = _chances(prediction)
    if chances[label] < min_confidence:
        return Prediction(None, None, "abstained", tuple(chances.items()))
    others = tuple(pair for pair in chances.items() if pair[0] != label)
    return replace(prediction, label=label, confidence=chances[label], alternatives=others)
