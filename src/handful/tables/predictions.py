"""A sheet with its predictions, as cells. Rows stream through, and none is kept."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from handful.core.errors import quoted
from handful.core.labels import Label
from handful.core.predictions import Prediction, PredictOptions
from handful.core.printable import printable
from handful.tables.answers import answer_columns, with_answers
from handful.tables.audit_columns import audit_in
from handful.tables.names import EXPLANATION_NAMES, OWN_NAMES
from handful.tables.sheet import Sheet
from handful.tables.table import Joined, Row, Table
from handful.tables.writing import is_given_back

_NEAREST_CHARACTERS = 100


class Answered(NamedTuple):
    """One question's answers, as they come."""

    name: str
    sheet: Sheet
    labels: Sequence[Label]
    predictions: Iterable[Prediction]
    waiting: Collection[int] = ()  # rows of an audit that the table does not mark


def answered_table(
    questions: Sequence[Answered], answering: PredictOptions, format_name: str
) -> Table:
    """The questions are about one table, which the last of them has whole."""
    table = questions[-1].sheet.table
    ranks = [min(answering.top_k, len(question.labels)) for question in questions]
    columns = [
        answer_columns(
            q.sheet, _names(rank, answering.explain), q.labels, q.name, len(questions) > 1
        )
        for q, rank in zip(questions, ranks, strict=True)
    ]
    audited = {*audit_in(table).sample}
    waiting = [{*question.waiting} for question in questions]

    def cells(at: int, found: Sequence[Prediction]) -> Iterator[Any]:
        # A prediction beside a row of an audit would sway the person who labels it.
        if at not in audited or any(each.source == "given" for each in found):
            for each, rank, hidden in zip(found, ranks, waiting, strict=True):
                if at in hidden and each.source != "given":
                    yield from [None] * len(_names(rank, answering.explain))
                    continue
                yield from prediction_cells(each, rank - 1)
                yield from _reasons(each) if answering.explain else ()

    def rows() -> Iterator[tuple[Row, list[Any]]]:
        answers = zip(table.rows, *(question.predictions for question in questions), strict=True)
        for at, (row, *found) in enumerate(answers):
            yield row, [*cells(at, found)]

    choices = {at: c for q in questions for at, c in choices_of(q.sheet, q.labels).items()}
    answered = with_answers(table, columns, rows(), is_given_back(table, format_name))
    return replace(answered, choices=choices)


def choices_of(sheet: Sheet, labels: Iterable[Label]) -> dict[int, list[str]]:
    """For each column that a person types in, the labels of its drop-down, if it has one."""
    names = [] if sheet.indicators else [printable(label) for label in labels]
    return dict.fromkeys(sheet.label_places, names)


def _names(top_k: int, explain: bool) -> list[str]:
    runners_up = [f"{name}_{rank}" for rank in range(2, top_k + 1) for name in OWN_NAMES[:2]]
    return [*OWN_NAMES, *runners_up, *(EXPLANATION_NAMES if explain else ())]


def prediction_cells(prediction: Prediction, runners_up: int) -> list[Any]:
    label, confidence = prediction.label, prediction.confidence
    cells = [
        Joined(label) if isinstance(label, list) else label,
        None if confidence is None else round(confidence, 4),
        prediction.source,
    ]
    for other, probability in prediction.alternatives[:runners_up]:
        cells += [other, round(probability, 4)]
    return cells + [None] * (3 + 2 * runners_up - len(cells))


def _reasons(prediction: Prediction) -> list[Any]:
    if (why := prediction.explanation) is None:
        return [None] * len(EXPLANATION_NAMES)
    nearest = [f"{quoted(text, _NEAREST_CHARACTERS)} ({label})" for text, label, _ in why.nearest]
    return [why.runner_up, Joined(word for word, _ in why.words), Joined(nearest)]
