"""Reading the tones and the marked passages of a sheet's labels."""

import json
from collections.abc import Collection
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
from handful.tables.table import Row, Table


def with_details(
    table: Table, answers: Answers, kind: AnswerKind, known: Collection[str]
) -> Answers:
    """Return the answers with their tones and passages.

    These come from the label cells, as in `staff (positive)`, and from the columns `tones` and
    `passages`. `known` are the keys of the codebook's labels, which may end in brackets of their
    own.
    """
    written = {
        label for answer in {*answers} for label in each_label(answer) if isinstance(label, str)
    }
    topics = {label: topic for label in sorted(written) if (topic := _topic_of(label)) is not None}
    if not kind.has_tones:
        _warn_of_tones([label for label in topics if spelling_key(label) not in known])
    if kind.is_single:
        return answers
    tones_place = _place_of(table, TONES_NAME) if kind.has_tones else None
    passages_place = _place_of(table, PASSAGES)
    has_passages = passages_place is not None or any(without_mark(label)[1] for label in written)
    if not (kind.has_tones or has_passages):
        return answers
    known = {*known, *(spelling_key(each) for each in topics.values() if not has_stray_tone(each))}
    read = cache(lambda answer: read_details(answer, kind.has_tones, known))
    detailed: Answers = []
    for row, answer in zip(table.rows, answers, strict=True):
        with errors_at_row(table, row.number):
            answer = answer and read(answer)
            tones, passages = _mapping_in(row, tones_place), _mapping_in(row, passages_place)
            if answer and (tones or passages):
                answer = with_mappings(answer, tones, passages)
        detailed.append(answer)
    return detailed


def _topic_of(written: str) -> str | None:
    """Return the topic of a label such as `staff (positive)`, or None if it has no tone."""
    topic, tone = without_tone(without_mark(written)[0])
    return topic if tone else None


def _warn_of_tones(labels: list[str]) -> None:
    """Warn if several labels end in a tone. One, such as "test (negative)", may be meant so."""
    if len([label for label in labels if label.endswith(("(positive)", "(negative)"))]) > 1:
        warn(
            f"{quoted(labels[0])} was read as a label of its own. If it is a topic with a tone, "
            f"add {option('tones', True)}."
        )


def _place_of(table: Table, name: str) -> int | None:
    """Return the position of the user's column of this name, as opposed to an earlier run's."""
    places = [at for at, column in enumerate(table.columns) if name_key(column) == name]
    return next((at for at in places if at not in answer_places(table)), None)


def _mapping_in(row: Row, place: int | None) -> dict[Any, Any] | None:
    """Return the JSON object in a row's cell, which may be written out as text."""
    cell = None if place is None else row.cells[place]
    if isinstance(cell, str):
        with suppress(ValueError, RecursionError):
            cell = json.loads(cell)
    return cell if isinstance(cell, dict) else None
