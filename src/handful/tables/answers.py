"""Adding Handful's prediction columns to a user's table, and finding those of earlier runs."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, zip_longest
from typing import Any

from handful.core.errors import listed
from handful.core.labels import Label
from handful.core.notices import note
from handful.tables.formats.delimited import strip_formula_guard
from handful.tables.label_cells import topic_keys
from handful.tables.names import (
    EXPLANATION_NAMES,
    LABEL_NAMES,
    OWN_NAMES,
    PASSAGES,
    ROW,
    TONES_NAME,
    is_our_header,
    name_key,
)
from handful.tables.sheet import Sheet
from handful.tables.table import Row, Table, cell_text

_SOURCES = {"given", "model", "teacher", "abstained", "blank"}
_PREFIX = "handful_"

Places = dict[str, int]  # maps the plain name of each of our columns to its position


@dataclass(frozen=True)
class AnswerColumns:
    """The columns that receive the predictions for one question."""

    names: Sequence[str]  # without a stem or a prefix, as in `OWN_NAMES`
    stem: str  # what goes before each name: nothing, or the question and an underscore
    earlier: Places  # the columns of an earlier run, which this run overwrites


def answer_columns(
    sheet: Sheet, names: Sequence[str], labels: Sequence[Label], question: str, one_of_many: bool
) -> AnswerColumns:
    """Choose the columns for one question's predictions.

    A lone question gets the plain names, unless those columns already answer another question.
    """
    table = sheet.table
    question_stem = re.sub(r"\s+", "_", question.strip()) + "_"
    default_stem = question_stem if one_of_many else ""
    earlier = earlier_answers(table)
    stem = _earlier_stem(sheet, earlier, labels, question)
    if stem is not None:
        ours = listed(table.columns[at] for at in earlier[stem].values())
        note(
            f"Refreshing the columns of an earlier run: {ours}. Corrections go in the label column."
        )
        return AnswerColumns(names, stem or default_stem, earlier[stem])
    if "" in earlier:
        note(
            "The earlier predictions answer another question. These go in "
            f"{question_stem}prediction."
        )
        return AnswerColumns(names, question_stem, {})
    return AnswerColumns(names, default_stem, {})


def own_answers(sheet: Sheet, labels: Sequence[Label], question: str) -> Places:
    """Find the columns in which an earlier run answered this question, if it did."""
    earlier = earlier_answers(sheet.table)
    stem = _earlier_stem(sheet, earlier, labels, question)
    return {} if stem is None else earlier[stem]


def _earlier_stem(
    sheet: Sheet, earlier: Mapping[str, Places], labels: Sequence[Label], question: str
) -> str | None:
    """Return the stem of the columns in which an earlier run answered this question, or None."""
    stem = next((each for each in earlier if name_key(each) == name_key(question)), None)
    if (
        stem is None
        and "" in earlier
        and _answers_same_question(sheet, earlier[""], labels, question)
    ):
        return ""
    return stem


def with_answers(
    table: Table,
    questions: Sequence[AnswerColumns],
    cells: Iterable[tuple[Row, Sequence[Any]]],
    in_place: bool = False,
) -> Table:
    """Return the table with the prediction columns filled in. Its rows can be read only once.

    `cells` pairs each row with the values for those columns. No column moves. Columns of an earlier
    run that this run does not fill are emptied. They are also dropped if they come last, unless the
    file is edited `in_place`. If the user has a column with one of our names, ours gets the prefix
    `handful_`.
    """
    columns, places = list(table.columns), []
    earlier = {at for question in questions for at in question.earlier.values()}
    if columns[-1] == ROW and earlier and not in_place:
        columns.pop()  # the rows are stamped again later, after this run's columns
    for question in questions:
        for name in question.names:
            place = question.earlier.get(name, len(columns))
            if place == len(columns) or not columns[place].endswith(question.stem + name):
                columns[place : place + 1] = [free_name(question.stem + name, columns)]
            places.append(place)
    stale = earlier - {*places}
    while len(columns) - 1 in stale and not in_place:
        stale.remove(len(columns) - 1)
        columns.pop()
    # In a CSV file that Handful wrote, an apostrophe before a formula is not part of the user's
    # text. The CSV writer adds it again.
    guarded = bool(table.separator and is_our_header(table.columns) and earlier_answers(table))

    def rows() -> Iterator[Row]:
        for row, answers in cells:
            values = [
                strip_formula_guard(cell) if guarded and isinstance(cell, str) else cell
                for cell in row.cells
            ]
            values += [None] * (len(columns) - len(values))
            for place, answer in zip_longest([*places, *stale], answers):
                values[place] = answer
            yield Row(row.number, values[: len(columns)])

    edited = {*table.edited, *places, *stale}
    return replace(table, columns=columns, rows=rows(), edited=edited)


def to_fill_in(sheet: Sheet, places: Sequence[int]) -> Table:
    """Return a table of the rows at `places`, with their label cells emptied."""
    wanted, table = set(places), sheet.table
    rows_by_place = {at: row for at, row in enumerate(table.rows) if at in wanted}
    table = replace(
        table,
        rows=[rows_by_place[at] for at in places],
        size=len(places),
        subheadings=(),
        footer=(),
        is_selection=True,
    )
    for place in sheet.label_places:
        table = table.with_column(place, table.columns[place], lambda row: None)
    return table


def free_name(name: str, taken: Sequence[str]) -> str:
    """Return `name`, prefixed with `handful_` as often as it takes to differ from those `taken`."""
    while name.casefold() in {column.strip().casefold() for column in taken}:
        name = _PREFIX + name
    return name


def earlier_answers(table: Table) -> dict[str, Places]:
    """Map the stem of each earlier run's columns to their positions.

    A user may have columns with the same names. So `prediction`, `confidence` and `source` must
    all be there, and `source` must hold only the words that Handful writes in it.
    """
    places: Places = {}
    # Of `source` and `handful_source`, the longer name is ours, so it must be stored last.
    for at, column in sorted(enumerate(table.columns), key=lambda pair: len(pair[1])):
        places[re.sub(f"^({_PREFIX})+", "", column)] = at
    runs = {}
    for stem in (name.removesuffix("source") for name in places if name.endswith("source")):
        if all(stem + name in places for name in OWN_NAMES):
            source_place = places[f"{stem}source"]
            sources = {cell_text(row.cells[source_place]) for row in table.rows} - {""}
            if sources and sources <= _SOURCES:
                names = [*OWN_NAMES, *_optional_names(places, stem)]
                runs[stem] = {name: places[stem + name] for name in names}
    return runs


def _optional_names(places: Places, stem: str) -> Iterator[str]:
    """Yield the names of a run's optional columns, which come in whole groups after `source`."""
    runners_up = [[f"prediction_{rank}", f"confidence_{rank}"] for rank in range(2, len(places))]
    for group in [*runners_up, [TONES_NAME], [PASSAGES], EXPLANATION_NAMES]:
        if all(places.get(stem + name, 0) > places[f"{stem}source"] for name in group):
            yield from group


def answer_places(table: Table, name: str | None = None) -> set[int]:
    """Return the positions of earlier runs' columns, or only of those with this plain `name`."""
    pairs = (pair for run in earlier_answers(table).values() for pair in run.items())
    return {place for plain_name, place in pairs if name in (None, plain_name)}


def has_given_rows(table: Table) -> bool:
    """Return whether Handful wrote this table, and some row has a label that a person gave."""
    places = answer_places(table, "source")
    return any(row.cells[at] == "given" for at in places for row in table.rows)


def _answers_same_question(
    sheet: Sheet, earlier: Places, labels: Sequence[Label], question: str
) -> bool:
    """Return whether the `earlier` predictions answer the question that is now asked.

    In a row that a person labelled, the prediction repeats the label. So the column that agrees
    most often with those rows is the label column of the earlier run.
    """
    agreeing = Counter[int]()
    for row in sheet.table.rows:
        if row.cells[earlier["source"]] == "given":
            answer = topic_keys(row.cells[earlier["prediction"]])
            agreeing.update(at for at, cell in enumerate(row.cells) if topic_keys(cell) & answer)
    agreements = [count for at, count in agreeing.items() if at not in earlier.values()]
    if agreements and sheet.label_places and not sheet.indicators:
        return sum(agreeing[at] for at in sheet.label_places) >= max(agreements)
    predicted = _predicted_keys(sheet.table, earlier)
    shares_labels = not predicted.isdisjoint(chain(*map(topic_keys, labels)))
    return shares_labels or not predicted or name_key(question) in LABEL_NAMES[0]


def count_predictions(table: Table) -> Counter[str]:
    """Count how often earlier runs predicted each label, by its key without leading zeros."""
    places = answer_places(table, "prediction")
    rows = table.rows if places else ()
    cells = Counter(cell_text(row.cells[at]) for row in rows for at in places)
    counts = Counter[str]()
    for cell, count in cells.items():
        counts.update(dict.fromkeys((key.lstrip("0") for key in topic_keys(cell)), count))
    return counts


def model_predictions(table: Table, earlier: Places) -> dict[int, set[str]]:
    """Map the position of each row that an earlier model labelled to those labels' keys."""
    if not earlier:
        return {}
    keys, place = cache(topic_keys), earlier["prediction"]
    rows = (pair for pair in enumerate(table.rows) if pair[1].cells[earlier["source"]] == "model")
    return {at: keys(cell_text(row.cells[place])) for at, row in rows}


def predicted_elsewhere(table: Table, earlier: Places, labels: Iterable[Label]) -> list[str]:
    """Return the keys of the labels that an earlier run predicted, and that are not in `labels`.

    They show that the earlier run was given labels which this one lacks.
    """
    if not earlier:
        return []
    return sorted(_predicted_keys(table, earlier) - {"[]", *chain(*map(topic_keys, labels))})


def _predicted_keys(table: Table, earlier: Places) -> set[str]:
    """Return the keys of all labels in an earlier run's predictions."""
    cells = (row.cells[earlier["prediction"]] for row in table.rows)
    # Each distinct cell is parsed once. A list cannot be hashed, so its text stands for it.
    distinct = {repr(cell): cell for cell in cells}
    return {key for cell in distinct.values() for key in topic_keys(cell)}
