"""A sheet with its predictions, as cells. Rows stream through, and none is kept."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from handful.core.answers import Answer, AnswerKind, Detail
from handful.core.errors import quoted
from handful.core.labels import Label, label_text
from handful.core.predictions import Prediction, PredictOptions
from handful.core.printable import printable
from handful.tables.answers import answer_columns, with_answers
from handful.tables.audit_columns import audit_in
from handful.tables.names import EXPLANATION_NAMES, OWN_NAMES, PASSAGES, TONES_NAME
from handful.tables.sheet import Sheet
from handful.tables.table import ByLabel, Joined, Row, Table, cell_text
from handful.tables.writing import is_given_back

_NEAREST_CHARACTERS = 100
_MOST_IN_A_CELL = 32_000  # characters, which a workbook's cell can hold


class Answered(NamedTuple):
    """One question's answers, as they come."""

    name: str
    sheet: Sheet
    labels: Sequence[Label]
    predictions: Iterable[Prediction]
    kind: AnswerKind
    waiting: Collection[int] = ()  # rows of an audit that the table does not mark


def answered_table(
    questions: Sequence[Answered], answering: PredictOptions, format_name: str
) -> Table:
    """The questions are about one table, which the last of them has whole."""
    table = questions[-1].sheet.table
    layouts = [_Layout.of(question, answering, format_name) for question in questions]
    columns = [
        answer_columns(q.sheet, layout.names, q.labels, q.name, len(questions) > 1)
        for q, layout in zip(questions, layouts, strict=True)
    ]
    audited = {*audit_in(table).sample}
    waiting = [{*question.waiting} for question in questions]

    def cells(at: int, found: Sequence[Prediction]) -> Iterator[Any]:
        # A prediction beside a row of an audit would sway the person who labels it.
        if at not in audited or any(each.source == "given" for each in found):
            for each, layout, hidden in zip(found, layouts, waiting, strict=True):
                is_hidden = at in hidden and each.source != "given"
                yield from [None] * len(layout.names) if is_hidden else layout.cells(each)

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


class _Layout(NamedTuple):
    """Which of our columns one question gets."""

    runners_up: int
    has_tones: bool  # in a column of their own, and not in the prediction's cell
    has_passages: bool
    explains: bool
    is_json: bool

    @classmethod
    def of(cls, question: Answered, answering: PredictOptions, format_name: str) -> "_Layout":
        """A row's only label usually rests on its whole text, so that passage is not repeated."""
        kind, is_json = question.kind, format_name in ("json", "jsonl")
        runners_up = min(answering.top_k, len(question.labels)) - 1
        has_passages = answering.explain or not kind.is_single
        return cls(runners_up, kind.has_tones and is_json, has_passages, answering.explain, is_json)

    @property
    def names(self) -> list[str]:
        ranks = range(2, self.runners_up + 2)
        names = [*OWN_NAMES, *(f"{name}_{rank}" for rank in ranks for name in OWN_NAMES[:2])]
        names += [TONES_NAME] * self.has_tones + [PASSAGES] * self.has_passages
        return [*names, *(EXPLANATION_NAMES if self.explains else ())]

    def cells(self, prediction: Prediction) -> list[Any]:
        cells = prediction_cells(prediction, self.runners_up, not self.has_tones)
        if self.has_tones:
            cells.append(_by_label(prediction.tones))
        if self.has_passages:
            passages = _by_label(prediction.passages)
            cells.append(
                passages if self.is_json else cell_text(passages)[:_MOST_IN_A_CELL] or None
            )
        return cells + _reasons(prediction) if self.explains else cells


def _by_label(values: Mapping[Label, str]) -> ByLabel:
    return ByLabel({label_text(label): value for label, value in values.items()})


def prediction_cells(prediction: Prediction, runners_up: int, with_tones: bool = True) -> list[Any]:
    label, confidence = prediction.label, prediction.confidence
    if with_tones and prediction.tones and isinstance(label, list):
        label = Answer.with_details((y, Detail(prediction.tones.get(y))) for y in label).written()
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
