"""Reading the tones and the marked passages of a sheet's labels."""

import json
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cache
from typing import Any

from handful.core.answers import AnswerKind, each_label
from handful.core.errors import option, quoted
from handful.core.notices import warn
from handful.core.spelling import spelling_key
from handful.core.tones import (
    has_stray_tone,
    read_details,
    with_mappings,
    without_mark,
    without_tone,
)
from handful.tables.answers import answer_places
from handful.tables.label_cells import Answers
from handful.tables.names import PASSAGES, TONES_NAME, name_key
from handful.tables.sheet import errors_at_row
from handful.tables.table import Table


def with_details(
    table: Table, answers: Answers, kind: AnswerKind, known: Collection[str]
) -> Answers:
    """Take them from each label's own wording, and from columns that map labels to them.

    `known` are the keys of the codebook's labels, which may end in brackets of their own.
    """
    written = {y for answer in {*answers} for y in each_label(answer) if isinstance(y, str)}
    toned = {y: topic for y in sorted(written) if (topic := _topic_of(y)) is not None}
    if not kind.has_tones and (typed := [y for y in toned if spelling_key(y) not in known]):
        _warn_of_tones(typed)
    if kind.is_single:
        return answers
    known = {*known, *(spelling_key(y) for y in toned.values() if not has_stray_tone(y))}
    read = cache(lambda answer: read_details(answer, kind.has_tones, known))
    columns = [_place_of(table, TONES_NAME) if kind.has_tones else None, _place_of(table, PASSAGES)]
    if not (kind.has_tones or columns[1] is not None or any(without_mark(y)[1] for y in written)):
        return answers

    def each() -> Iterator[Any]:
        for row, answer in zip(table.rows, answers, strict=True):
            with errors_at_row(table, row.number):
                answer = answer and read(answer)
                mappings = [None if at is None else _mapping(row.cells[at]) for at in columns]
                yield with_mappings(answer, *mappings) if answer and any(mappings) else answer

    return [*each()]


def _topic_of(written: str) -> str | None:
    topic, tone = without_tone(without_mark(written)[0])
    return topic if tone else None


def _warn_of_tones(typed: list[str]) -> None:
    """A label such as "test (negative)" may be meant as it is, but hardly two of them."""
    if len([label for label in typed if label.endswith(("(positive)", "(negative)"))]) > 1:
        warn(
            f"{quoted(typed[0])} was read as a label of its own. If it is a topic with a tone, add "
            f"{option('tones', True)}."
        )


def _place_of(table: Table, name: str) -> int | None:
    places = [at for at, column in enumerate(table.columns) if name_key(column) == name]
    return next((at for at in places if at not in answer_places(table)), None)


def _mapping(cell: Any) -> Any:
    if isinstance(cell, str):
        with suppress(ValueError, RecursionError):
            cell = json.loads(cell)
    return cell if isinstance(cell, dict) else None
