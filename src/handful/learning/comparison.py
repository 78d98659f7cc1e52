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

_MIN_ROWS = 8
_CLEAR_LOSS = 2.0  # in standard errors


@dataclass(frozen=True)
class Accuracies:
    """The accuracies of the old and the new model on the same rows, which neither has learned."""

    rows: int
    before: float
    after: float
    is_clearly_worse: bool = False


@dataclass(frozen=True)
class Comparison:
    """The two models' accuracies on three sets of rows. Each is None if it cannot be measured."""

    test: Accuracies | None = None  # on the test rows that the user gave
    earlier: Accuracies | None = None  # on the earlier examples, out of fold
    added: Accuracies | None = None  # on the added examples, out of fold for the new model


def compare_models(old: Model, new: Model, test: Dataset | None, embed: Embed) -> Comparison:
    on_test = _compare_on_test(old, new, test, embed) if test else None
    if old.labels != new.labels:
        # The two models answer different questions, so their examples cannot compare them.
        return Comparison(on_test)
    right = _out_of_fold_right(new)
    learned = old.examples.answers()

    on_added = None
    added = [row for row in right if row.text not in learned]
    if len(added) >= _MIN_ROWS:
        new_right = np.array([right[row] for row in added])
        on_added = _compare_paired(are_right(old, added, embed), new_right)

    # The old estimate rests on the examples that nobody sought out, so the new figure must too.
    selections = old.examples.selections
    earlier = [
        row
        for row in right
        if learned.get(row.text) == row.answer
        and selections.get(row.text) not in ("correction", "checked", "bulk")
    ]
    on_earlier = None
    if (before := old.head.estimate) and before.examples == len(earlier):
        after = estimate_from(np.array([right[row] for row in earlier])) or before
        is_worse = after.high < before.low
        on_earlier = Accuracies(len(earlier), before.accuracy, after.accuracy, is_worse)
    return Comparison(on_test, on_earlier, on_added)


def _out_of_fold_right(model: Model) -> dict[Example, bool]:
    """Map each example that the fit held out to whether its out-of-fold answer was right."""
    answers, held_out = model.examples.answers(), model.head.held_out
    keys = map(text_key, model.preparation.first_pieces(answers))
    probabilities = {
        Example(text, answer): held_out[key]
        for (text, answer), key in zip(answers.items(), keys, strict=True)
        if key in held_out
    }
    if not probabilities:
        return {}
    right = _are_right(model, np.array([*probabilities.values()]), [*probabilities])
    return dict(zip(probabilities, right.tolist(), strict=True))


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
    return np.array(
        [predicted == true for predicted, true in zip(chosen, truth, strict=True)], bool
    )


def _compare_on_test(old: Model, new: Model, test: Dataset, embed: Embed) -> Accuracies:
    """Compare the models on the test's labelled rows that neither has learned."""
    texts = [row.text for row in test.labelled]
    learned = {*shared_with_examples(old, texts), *shared_with_examples(new, texts)}
    answerable = zip(test.labelled, new.answers(texts), strict=True)
    if not (rows := [row for row, allowed in answerable if allowed and row.text not in learned]):
        raise HandfulError(
            "The test has no labelled row that is new to both models, so nothing was changed. Test "
            "on other rows."
        )
    return _compare_paired(are_right(old, rows, embed), are_right(new, rows, embed))


def _compare_paired(before: Mask, after: Mask) -> Accuracies:
    """Compare two models' answers to the same rows, by McNemar's test."""
    lost, gained = int((before & ~after).sum()), int((after & ~before).sum())
    is_worse = lost - gained > _CLEAR_LOSS * (lost + gained) ** 0.5
    return Accuracies(len(before), float(before.mean()), float(after.mean()), is_worse)
