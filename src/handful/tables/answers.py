"""Adding our columns to a user's table, without touching any of theirs."""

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

Places = dict[str, int]  # from the plain name of each of our columns to its place


@dataclass(frozen=True)
class AnswerColumns:
    """Where the answers to one question go."""

    names: Sequence[str]  # plain, as in `OWN_NAMES`
    stem: str  # what goes before each name: nothing, or the question and an underscore
    earlier: Places  # those of an earlier run, which are refreshed


def answer_columns(
    sheet: Sheet, names: Sequence[str], labels: Sequence[Label], question: str, one_of_many: bool
) -> AnswerColumns:
    """The plain names serve a lone question, unless they hold the answers to another."""
    table, stem = sheet.table, re.sub(r"\s+", "_", question.strip()) + "_"
    earlier = earlier_answers(table)
    own = _own_stem(sheet, earlier, labels, question)
    if own is None:
        if "" in earlier:
            note(f"The earlier predictions answer another question. These go in {stem}prediction.")
        return AnswerColumns(names, stem if one_of_many or "" in earlier else "", {})
    ours = listed(table.columns[at] for at in earlier[own].values())
    note(f"Refreshing the columns of an earlier run: {ours}. Corrections go in the label column.")
    return AnswerColumns(names, own or stem * one_of_many, earlier[own])


def own_answers(sheet: Sheet, labels: Sequence[Label], question: str) -> Places:
    """Find the columns in which an earlier run answered this question, if it did."""
    earlier = earlier_answers(sheet.table)
    stem = _own_stem(sheet, earlier, labels, question)
    return {} if stem is None else earlier[stem]


def _own_stem(
    sheet: Sheet, earlier: Mapping[str, Places], labels: Sequence[Label], question: str
) -> str | None:
    stem = next((each for each in earlier if name_key(each) == name_key(question)), None)
    if stem is None and "" in earlier and _answers_this(sheet, earlier[""], labels, question):
        return ""
    return stem


def with_answers(
    table: Table,
    questions: Sequence[AnswerColumns],
    cells: Iterable[tuple[Row, Sequence[Any]]],
    in_place: bool = False,
) -> Table:
    """The table with our columns, whose cells come with each row. Its rows can be read once.

    No column moves. Those of ours that this run does not fill are emptied, and left out if they
    come last, unless the file is edited `in_place`. Where the user has a column of one of our
    names, ours gets the prefix `handful_`.
    """
    columns, places = list(table.columns), []
    earlier = {at for question in questions for at in question.earlier.values()}
    if columns[-1] == ROW and earlier and not in_place:
        columns.pop()  # the rows are stamped again, after this run's columns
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
    # The apostrophes in our own CSV are not the user's. The CSV writer adds them again.
    guarded = bool(table.separator and is_our_header(table.columns) and earlier_answers(table))

    def rows() -> Iterator[Row]:
        for row, answers in cells:
            own = [
                strip_formula_guard(c) if guarded and isinstance(c, str) else c for c in row.cells
            ]
            own += [None] * (len(columns) - len(own))
            for place, answer in zip_longest([*places, *stale], answers):
                own[place] = answer
            yield Row(row.number, own[: len(columns)])

    edited = {*table.edited, *places, *stale}
    return replace(table, columns=columns, rows=rows(), edited=edited)


def to_fill_in(sheet: Sheet, places: Sequence[int]) -> Table:
    """These rows of the sheet, with their label cells empty."""
    wanted, table = set(places), sheet.table
    found = {at: row for at, row in enumerate(table.rows) if at in wanted}
    table = replace(
        table,
        rows=[found[at] for at in places],
        size=len(places),
        subheadings=(),
        footer=(),
        is_selection=True,
    )
    for place in sheet.label_places:
        table = table.with_column(place, table.columns[place], lambda row: None)
    return table


def free_name(name: str, taken: Sequence[str]) -> str:
    while name.casefold() in {column.strip().casefold() for column in taken}:
        name = _PREFIX + name
    return name


def earlier_answers(table: Table) -> dict[str, Places]:
    """Find the columns of earlier runs, by their stems.

    Names alone prove nothing: all three must be there, with our words in `source`.
    """
    places: Places = {}
    for at, column in sorted(enumerate(table.columns), key=lambda pair: len(pair[1])):
        places[re.sub(f"^({_PREFIX})+", "", column)] = at  # the most prefixed is ours
    found = {}
    for stem in (name.removesuffix("source") for name in places if name.endswith("source")):
        if all(stem + name in places for name in OWN_NAMES):
            last = places[f"{stem}source"]
            sources = {cell_text(row.cells[last]) for row in table.rows} - {""}
            if sources and sources <= _SOURCES:
                groups = [[f"prediction_{n}", f"confidence_{n}"] for n in range(2, len(places))]
                more = (
                    group
                    for group in [*groups, [TONES_NAME], [PASSAGES], EXPLANATION_NAMES]
                    if all(places.get(stem + name, 0) > last for name in group)
                )
                found[stem] = {name: places[stem + name] for name in chain(OWN_NAMES, *more)}
    return found


def answer_places(table: Table, name: str | None = None) -> set[int]:
    """The places of an earlier run's columns: all of them, or those with this plain `name`."""
    pairs = (pair for own in earlier_answers(table).values() for pair in own.items())
    return {place for own, place in pairs if name in (None, own)}


def has_given_rows(table: Table) -> bool:
    """Whether it is an output of ours in which a person's labels stand."""
    places = answer_places(table, "source")
    return any(row.cells[at] == "given" for at in places for row in table.rows)


def _answers_this(sheet: Sheet, earlier: Places, labels: Sequence[Label], question: str) -> bool:
    """Earlier answers repeat the labels that were given, which shows whose answers they are."""
    agreeing, predicted = Counter[int](), set()
    for row in sheet.table.rows:
        answer = topic_keys(row.cells[earlier["prediction"]])
        predicted |= answer
        if row.cells[earlier["source"]] == "given":
            agreeing.update(at for at, cell in enumerate(row.cells) if topic_keys(cell) & answer)
    theirs = [count for at, count in agreeing.items() if at not in earlier.values()]
    if theirs and sheet.label_places and not sheet.indicators:
        return sum(agreeing[at] for at in sheet.label_places) >= max(theirs)
    is_shared = not predicted.isdisjoint(chain(*map(topic_keys, labels)))
    return is_shared or not predicted or name_key(question) in LABEL_NAMES[0]


def count_predictions(table: Table) -> Counter[str]:
    """How often earlier runs predicted each label, by its loose key."""
    places = answer_places(table, "prediction")
    rows = table.rows if places else ()
    cells = Counter(cell_text(row.cells[at]) for row in rows for at in places)
    counts = Counter[str]()
    for cell, count in cells.items():
        counts.update(dict.fromkeys((key.lstrip("0") for key in topic_keys(cell)), count))
    return counts


def model_predictions(table: Table, earlier: Places) -> dict[int, set[str]]:
    """By a row's place, the keys of the labels that an earlier run's model gave it."""
    if not earlier:
        return {}
    keys, place = cache(topic_keys), earlier["prediction"]
    rows = (pair for pair in enumerate(table.rows) if pair[1].cells[earlier["source"]] == "model")
    return {at: keys(cell_text(row.cells[place])) for at, row in rows}


def predicted_elsewhere(table: Table, earlier: Places, labels: Iterable[Label]) -> list[str]:
    """The labels of an earlier run's predictions that are not among these. They teach nothing, but
    show that the run was given labels which this one lacks."""
    found = (topic_keys(row.cells[earlier["prediction"]]) for row in table.rows) if earlier else ()
    return sorted({*chain(*found)} - {"[]", *chain(*map(topic_keys, labels))})
