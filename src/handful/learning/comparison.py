"""How an updated model compares with the one before it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from handful.core.arrays import Floats, Mask
from handful.core.dataset import Dataset
from handful.core.embedded import Embed, text_key
from handful.core.errors import HandfulError
from handful.core.examples import Example
from handful.core.model import Model
from handful.core.spelling import as_known
from handful.heads.estimate import estimate_from
from handful.learning.evaluate import shared_with_examples

_FEWEST_ROWS = 8
_CLEAR_LOSS = 2.0  # in standard errors


@dataclass(frozen=True)
class Accuracies:
    """The shares of the same rows that two models get right, neither having learned them."""

    rows: int
    before: float
    after: float
    is_clearly_worse: bool = False


@dataclass(frozen=True)
class Comparison:
    """Each part is None where it cannot be measured."""

    test: Accuracies | None = None  # on rows that were given for the purpose
    earlier: Accuracies | None = None  # on the earlier examples, held out in turn
    added: Accuracies | None = None  # on the added ones, likewise


def compare_models(old: Model, new: Model, test: Dataset | None, embed: Embed) -> Comparison:
    on_test = _on_test(old, new, test, embed) if test else None
    if old.labels != new.labels:  # the two answer different questions
        return Comparison(on_test)
    held_out, learned = new.head.held_out, old.examples.answers()
    rows = [Example(text, answer) for text, answer in new.examples.answers().items()]
    keys = dict(
        zip(rows, map(text_key, new.preparation.first_pieces(r.text for r in rows)), strict=True)
    )
    rows = [row for row in rows if keys[row] in held_out]

    def held_out_right(rows: Sequence[Example]) -> Mask:
        return _are_right(new, np.array([held_out[keys[row]] for row in rows]), rows)

    added, on_added, on_earlier = [row for row in rows if row.text not in learned], None, None
    if len(added) >= _FEWEST_ROWS:
        on_added = _paired(are_right(old, added, embed), held_out_right(added))
    # The old estimate rests on the examples that nobody sought out, so the new figure must too.
    sought = {
        text
        for text, how in old.examples.selections.items()
        if how in ("correction", "checked", "bulk")
    }
    earlier = [
        row for row in rows if learned.get(row.text) == row.answer and row.text not in sought
    ]
    if (before := old.head.estimate) and before.examples == len(earlier):
        after = estimate_from(held_out_right(earlier)) or before
        on_earlier = Accuracies(
            len(earlier), before.accuracy, after.accuracy, after.high < before.low
        )
    return Comparison(on_test, on_earlier, on_added)


def are_right(model: Model, rows: Sequence[Example], embed: Embed) -> Mask:
    """Return whether the model gives each row its whole answer."""
    scores = model.scores([row.text for row in rows], embed, [row.context for row in rows])
    return _are_right(model, scores.probabilities, rows)


def _are_right(model: Model, probabilities: Floats, rows: Sequence[Example]) -> Mask:
    chosen = (
        {model.labels[at] for at in np.flatnonzero(marks)}
        for marks in model.head.rule.chosen(probabilities)
    )
    truth = ({as_known(label, model.labels) for label in row.answer.labels} for row in rows)
    return np.array([given == true for given, true in zip(chosen, truth, strict=True)], bool)


def _on_test(old: Model, new: Model, test: Dataset, embed: Embed) -> Accuracies:
    texts = [row.text for row in test.labelled]
    learned = {*shared_with_examples(old, texts), *shared_with_examples(new, texts)}
    answerable = zip(test.labelled, new.answers(texts), strict=True)
    if not (rows := [row for row, allowed in answerable if allowed and row.text not in learned]):
        raise HandfulError(
            "The test has no labelled row that is new to both models, so nothing was changed. Test "
            "on other rows."
        )
    return _paired(are_right(old, rows, embed), are_right(new, rows, embed))


def _paired(before: Mask, after: Mask) -> Accuracies:
    """Compare by McNemar's test."""
    lost, gained = int((before & ~after).sum()), int((after & ~before).sum())
    is_worse = lost - gained > _CLEAR_LOSS * (lost + gained) ** 0.5
    return Accuracies(len(before), float(before.mean()), float(after.mean()), is_worse)
