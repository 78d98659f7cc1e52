"""Measuring a model on rows whose labels are known."""

from collections.abc import Sequence

from handful.core.dataset import Dataset
from handful.core.decisions import SeveralLabels
from handful.core.embedded import Embed, embed_uncached
from handful.core.errors import HandfulError, counted
from handful.core.examples import Example
from handful.core.model import Model, Predictor
from handful.core.notices import warn
from handful.core.spelling import spelling_key
from handful.insight.evaluation import Evaluation, measure, measure_multi_label
from handful.learning.predict import probabilities


def evaluate_model(model: Predictor, dataset: Dataset, embed: Embed = embed_uncached) -> Evaluation:
    """Score the rows that have a text and a label, and that the model has not learned."""
    rows, texts = answerable_rows(model.last, dataset), dataset.texts
    if not rows:
        raise HandfulError("No test row has both a text and a label. Label some rows to test on.")
    if len(rows) < len(texts):
        skipped = counted(len(texts) - len(rows), "row")
        warn(
            f"Left out {skipped} with no text or no label. A text that says nothing counts as none."
        )
    rows = _without_examples(model.last, rows)
    scores = probabilities(model, [row.text for row in rows], embed, [row.context for row in rows])
    truth = [row.answer.labels for row in rows]
    if isinstance(rule := model.last.head.rule, SeveralLabels):
        return measure_multi_label(scores, rule, model.labels, truth)
    return measure(scores, model.labels, [label for (label,) in truth])


def _without_examples(model: Model, rows: list[Example]) -> list[Example]:
    """Drop the rows that the model has learned, unless it is being tested on those alone."""
    if not (seen := {*shared_with_examples(model, [row.text for row in rows])}):
        return rows
    texts = f"{counted(len(seen), 'text')} that the model was fitted on"
    if unseen := [row for row in rows if row.text not in seen]:
        warn(f"Left out {texts}, which would make the figures too high.")
        return unseen
    warn(
        f"The test has nothing but {texts}, so it says nothing about new texts. Test on other rows."
    )
    return rows


def answerable_rows(model: Model, dataset: Dataset) -> list[Example]:
    """Return the rows that have a person's label, and to which the model would give one too."""
    is_answered = model.answers(dataset.texts, dataset.contexts)
    answers = enumerate(dataset.checked_answers)
    return [dataset.example(at) for at, answer in answers if answer is not None and is_answered[at]]


def shared_with_examples(model: Model, texts: Sequence[str]) -> list[str]:
    """Return those texts that the model has learned from, whatever their case and spacing."""
    learned = {*map(spelling_key, (*model.examples.texts, *model.examples.untagged))}
    return [text for text in texts if spelling_key(text) in learned]
