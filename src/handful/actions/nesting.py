"""Two questions, of which one's labels lie under the other's, as issues do under products."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from handful.core.dataset import Dataset
from handful.core.labels import Label
from handful.core.predictions import Prediction

# Among rows whose child has other rows: how many there must be, and how many must share its parent.
_FEWEST_ROWS, _NESTED = 8, 0.85

Parents = Mapping[Label, set[Label]]  # of each child that has been seen


def find_parents(upper: Dataset, lower: Dataset) -> Parents:
    """Each lower label's parents, if the rows that have both labels show that they nest."""
    if not (upper.kind.is_single and lower.kind.is_single):
        return {}
    seen: dict[Label, Counter[Label]] = defaultdict(Counter)
    parents = upper.training.examples.answers()
    for text, child in lower.training.examples.answers().items():
        if text in parents:
            seen[child.labels[0]][parents[text].labels[0]] += 1
    everyone = sum(seen.values(), Counter())
    further = sum(own.total() - 1 for own in seen.values())
    if len(seen) <= len(everyone) or further < _FEWEST_ROWS:
        return {}
    alike = sum(max(own.values()) - 1 for own in seen.values()) / further
    commonest = max(everyone.values()) / everyone.total()
    is_nested = alike >= max(_NESTED, (1 + commonest) / 2)
    return {child: {*own} for child, own in seen.items()} if is_nested else {}


def pair_up(
    upper: Sequence[Prediction], lower: Sequence[Prediction], parents: Parents
) -> tuple[list[Prediction], list[Prediction]]:
    """Each row gets the likeliest pair that can occur. Every label must be among its
    alternatives."""
    pairs = [_likeliest(*row, parents) for row in zip(upper, lower, strict=True)]
    return [pair[0] for pair in pairs], [pair[1] for pair in pairs]


def _likeliest(up: Prediction, low: Prediction, parents: Parents) -> tuple[Prediction, Prediction]:
    ups, lows = _chances(up), _chances(low)
    pairs = [
        (parent, child) for child in lows for parent in ups if parent in parents.get(child, ups)
    ]
    if not pairs:
        return up, low
    parent, child = max(pairs, key=lambda pair: ups[pair[0]] * lows[pair[1]])
    return _with_label(up, parent, ups), _with_label(low, child, lows)


def _chances(found: Prediction) -> dict[Label, float]:
    if not isinstance(found.label, Label):
        return {}
    return {found.label: found.confidence or 0.0, **dict(found.alternatives)}


def _with_label(found: Prediction, label: Label, chances: Mapping[Label, float]) -> Prediction:
    others = tuple(pair for pair in chances.items() if pair[0] != label)
    return replace(found, label=label, confidence=chances[label], alternatives=others)
