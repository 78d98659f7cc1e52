"""Laying out a sheet's predictions as cells. The rows are streamed, and none is kept."""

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
_MOST_IN_A_CELL = 32_000  # characters; a workbook's cell can hold a little more


class Answered(NamedTuple):
    """One question's predictions, which may still be being computed."""

    name: str
    sheet: Sheet
    labels: Sequence[Label]
    predictions: Iterable[Prediction]
    kind: AnswerKind
    waiting: Collection[int] = ()  # the unlabelled rows of an audit that the table does not mark


def answered_table(
    questions: Sequence[Answered], answering: PredictOptions, format_name: str
) -> Table:
    """Return the table with the prediction columns of every question.

    All the questions are about one table, and the last one's sheet has all of its columns.
    """
    table = questions[-1].sheet.table
    layouts = [_Layout.of(question, answering, format_name) for question in questions]
    columns = [
        answer_columns(each.sheet, layout.names, each.labels, each.name, len(questions) > 1)
        for each, layout in zip(questions, layouts, strict=True)
    ]
    audited = {*audit_in(table).sample}
    waiting = [{*question.waiting} for question in questions]

    def cells(at: int, predictions: Sequence[Prediction]) -> Iterator[Any]:
        # A prediction beside a row of an audit would sway the person who labels it.
        if at in audited and not any(each.source == "given" for each in predictions):
            return
        for prediction, layout, hidden in zip(predictions, layouts, waiting, strict=True):
            if at in hidden and prediction.source != "given":
                yield from [None] * len(layout.names)
            else:
                yield from layout.cells(prediction)

    def rows() -> Iterator[tuple[Row, list[Any]]]:
        answers = zip(table.rows, *(question.predictions for question in questions), strict=True)
        for at, (row, *predictions) in enumerate(answers):
            yield row, [*cells(at, predictions)]

    choices: dict[int, list[str]] = {}
    for question in questions:
        choices |= choices_of(question.sheet, question.labels)
    answered = with_answers(table, columns, rows(), is_given_back(table, format_name))
    return replace(answered, choices=choices)


def choices_of(sheet: Sheet, labels: Iterable[Label]) -> dict[int, list[str]]:
    """Map the position of each label column to the labels of its drop-down, which may be none."""
    names = [] if sheet.indicators else [printable(label) for label in labels]
    return dict.fromkeys(sheet.label_places, names)


class _Layout(NamedTuple):
    """Which of our columns one question gets."""

    runners_up: int
    has_tones: bool  # whether tones have a column of their own, apart from the prediction
    has_passages: bool
    explains: bool
    is_json: bool

    @classmethod
    def of(cls, question: Answered, answering: PredictOptions, format_name: str) -> "_Layout":
        kind, is_json = question.kind, format_name in ("json", "jsonl")
        runners_up = min(answering.top_k, len(question.labels)) - 1
        # A row's only label usually rests on its whole text, which there is no need to repeat.
        has_passages = answering.explain or not kind.is_single
        return cls(runners_up, kind.has_tones and is_json, has_passages, answering.explain, is_json)

    @property
    def names(self) -> list[str]:
        ranks = range(2, self.runners_up + 2)
        names = [*OWN_NAMES, *(f"{name}_{rank}" for rank in ranks for name in OWN_NAMES[:2])]
        if self.has_tones:
            names.append(TONES_NAME)
        if self.has_passages:
            names.append(PASSAGES)
        if self.explains:
            names += EXPLANATION_NAMES
        return names

    def cells(self, prediction: Prediction) -> list[Any]:
        cells = prediction_cells(prediction, self.runners_up, not self.has_tones)
        if self.has_tones:
            cells.append(_by_label(prediction.tones))
        if self.has_passages:
            passages = _by_label(prediction.passages)
            if self.is_json:
                cells.append(passages)
            else:
                cells.append(cell_text(passages)[:_MOST_IN_A_CELL] or None)
        if self.explains:
            cells += _explanation_cells(prediction)
        return cells


def _by_label(values: Mapping[Label, str]) -> ByLabel:
    return ByLabel({label_text(label): value for label, value in values.items()})


def prediction_cells(prediction: Prediction, runners_up: int, with_tones: bool = True) -> list[Any]:
    """Return the label, confidence and source, and then each runner-up with its probability."""
    label, confidence = prediction.label, prediction.confidence
    if with_tones and prediction.tones and isinstance(label, list):
        pairs = ((topic, Detail(prediction.tones.get(topic))) for topic in label)
        label = Answer.with_details(pairs).written()
    cells = [
        Joined(label) if isinstance(label, list) else label,
        None if confidence is None else round(confidence, 4),
        prediction.source,
    ]
    for other, probability in prediction.alternatives[:runners_up]:
        cells += [other, round(probability, 4)]
    return cells + [None] * (3 + 2 * runners_up - len(cells))


def _explanation_cells(prediction: Prediction) -> list[Any]:
    if (explanation := prediction.explanation) is None:
        return [None] * len(EXPLANATION_NAMES)
    nearest = [
        f"{quoted(text, _NEAREST_CHARACTERS)} ({label})" for text, label, _ in explanation.nearest
    ]
    return [explanation.runner_up, Joined(word for word, _ in explanation.words), Joined(nearest)]
