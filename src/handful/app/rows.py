"""Rows, as the JSON that the page draws. Every prediction that is sent passes through here."""

import datetime
from collections.abc import Collection, Sequence
from itertools import chain, islice
from typing import Any

import numpy as np

from handful.app.payloads import Cell, Mention, Row, Side
from handful.core.answers import Answer, Detail
from handful.core.entities import readable
from handful.core.judgements import Judgement
from handful.project.snapshot import Said
from handful.storage.project_records import Step
from handful.storage.project_store import NotSaved
from handful.tables.table import cell_text
from handful.workbench.mixing import Mode
from handful.workbench.predictions import Predictions, RowDetails
from handful.workbench.searching import Wait, waiting_rows
from handful.workbench.workbench import Workbench

_TEXT_CHARACTERS, _CELL_CHARACTERS = 20_000, 300  # the lengths after which they are cut
_MOST_CELLS = 30
_ID_CHARACTERS = 15  # the longest id that serves as a row's name
_MOST_RUNNERS_UP, _LEAST_CHANCE = 3, 0.05


def rows_of(bench: Workbench, places: Sequence[int], random: Collection[int] = ()) -> list[Row]:
    """Return these rows for the page, and record whose predictions are shown by that.

    The `random` rows are being asked for the audit, so they have no prediction and no score.
    """
    dataset, predictions = bench.dataset, bench.predictions
    shown = {place for place in places if predictions.shown[place] and place not in random}
    try:
        bench.note_shown(shown, dataset.view)
    except NotSaved:  # A prediction that was shown unrecorded could later be taken for unseen.
        shown = set()
    details, waiting, rows = predictions.details(places), waiting_rows(dataset), []
    for place in places:
        row = _bare_row(bench, place, place in random, waiting.get(place))
        if place in details:
            _add_passages(row, predictions, dataset.texts[place], details[place])
        if place in shown:
            _add_prediction(row, predictions, place, details[place])
        has_labels = place in shown or row["given"] is not None
        if has_labels and not row["is_hidden"] and dataset.texts[place] in dataset.hints:
            row["teacher"] = _mentions_of(dataset.hints[dataset.texts[place]]) or []
        rows.append(row)
    return rows


def _bare_row(bench: Workbench, place: int, is_random: bool, waits: Wait | None) -> Row:
    """Return a row without anything from the model or the teacher."""
    dataset = bench.dataset
    text, number = dataset.texts[place], dataset.view.rows[place].number
    is_hidden = is_random or place in bench.predictions.blind
    cells = _cells_of(bench, place, is_hidden)
    # After a split, even a hidden row starts from its other topics, which are the person's own.
    shows_earlier = not is_hidden or (waits == "split" and not dataset.kind.is_single)
    earlier = dataset.earlier.get(place) if shows_earlier else None
    return Row(
        key=dataset.view.keys[place],
        seen=bench.require_work().project.step - 1,
        number=number,
        name=_name_of(cells, number),
        text=readable(text[:_TEXT_CHARACTERS]),
        is_cut=len(text) > _TEXT_CHARACTERS,
        cells=cells,
        given=None if is_random else _mentions_of(dataset.answers[place]),
        is_blank=dataset.says_nothing(place),
        is_random=is_random,
        is_hidden=is_hidden,
        waits=waits,
        sides=[*map(_side_of, dataset.disputes.get(place, ()))],
        earlier=_mentions_of(earlier) or [],
        passages=[],
        evidence={},
    )


def _name_of(cells: Sequence[Cell], number: int) -> str:
    """Name a row by its id if that is short and not a bare number, and otherwise by its number."""
    ids = (cell["value"] for cell in cells if cell["role"] == "id")
    usable = (name for name in ids if len(name) <= _ID_CHARACTERS and not name.isdigit())
    return next(usable, f"Row {number}")


def queue_of(bench: Workbench, mode: Mode, tab: str, current_key: str) -> list[Row]:
    """Return the rows for a tab to label after the one that it shows now."""
    dataset, learned = bench.dataset, bench.learned
    session = bench.learning.session if bench.learning else None
    if not (session and learned.revision >= 0) and mode != "random":
        return []
    # Other rows follow the most useful ones, so that a fast typist never runs out.
    rest = map(int, session.order[session.worth_asking[session.order]]) if session else ()
    current = dataset.view.places.get(current_key)
    offers = bench.queue.offer(dataset, chain(learned.queue, rest), mode, tab, current)
    random = {offer.place for offer in offers if offer.is_random}
    return rows_of(bench, [offer.place for offer in offers], random)


def row_changed_by(bench: Workbench, step: Step) -> Row | None:
    """Return the one row that a step labelled or skipped, with the step's answer as `earlier`."""
    project, dataset = bench.require_work().store, bench.dataset
    judgements = [r for r in project.log if r.step == step.step and isinstance(r, Judgement)]
    if len(judgements) != 1 or judgements[0].row not in dataset.view.places:
        return None
    (judgement,) = judgements
    place = dataset.view.places[judgement.row]
    (row,) = rows_of(bench, [place], bench.predictions.blind & {place})
    coded = Answer(tuple(judgement.codes or ()), tuple(map(Detail._make, judgement.details)))
    answer = coded.renamed(lambda code: dataset.codebook.codes[int(code)].label)
    row["earlier"] = _mentions_of(answer) or row["earlier"]
    return row


def _mentions_of(answer: Answer | None) -> list[Mention] | None:
    if answer is None:
        return None
    return [
        Mention(label=str(label), tone=detail.tone, passage=detail.passage)
        for label, detail in answer.pairs
    ]


def shown_cell(cell: Any) -> str:
    if isinstance(cell, datetime.datetime):
        return f"{cell:%Y-%m-%d %H:%M}".removesuffix(" 00:00")
    text = cell_text(cell)
    return f"{text[:_CELL_CHARACTERS]}…" if len(text) > _CELL_CHARACTERS else text


def _cells_of(bench: Workbench, place: int, is_hidden: bool) -> list[Cell]:
    """Return a row's other cells. A hidden row lacks its score, which would sway its tones."""
    dataset, columns, cells = bench.dataset, bench.columns, []
    for at in dataset.view.other_places:
        name = columns.table.columns[at]
        role = columns.roles.get(name, "group")
        is_unused = at in dataset.teacher_places or columns.chosen_roles.get(name) == "ignored"
        if is_unused or (is_hidden and role == "score"):
            continue
        value = shown_cell(dataset.view.rows[place].cells[at])
        if value.strip():
            cells.append(Cell(column=name, value=value, role=role))
        if len(cells) == _MOST_CELLS:
            break
    return cells


def _add_passages(row: Row, predictions: Predictions, text: str, details: RowDetails) -> None:
    """Add the text's passages if it has several, and the one that suggests each label."""
    if not (details.passages and predictions.solution):
        return
    preparation = predictions.solution.model.preparation
    row["passages"] = passages = [
        readable(piece[start:end])
        for piece in preparation.pieces(text)
        for start, end in preparation.passage_spans(piece)
        if end <= _TEXT_CHARACTERS
    ]
    row["evidence"] = {
        label: passages.index(passage)
        for label, passage in details.passages.items()
        if passage in passages
    }


def _add_prediction(row: Row, predictions: Predictions, place: int, details: RowDetails) -> None:
    chances, chosen = predictions.probabilities[place], predictions.chosen[place]

    def mention(at: int) -> Mention:
        label = predictions.labels[at]
        tone = details.tones.get(label)
        return Mention(label=label, tone=tone, passage=None, chance=float(chances[at]))

    order = np.argsort(-chances, kind="stable").tolist()
    others = (at for at in order if not chosen[at] and chances[at] >= _LEAST_CHANCE)
    row["predicted"] = [mention(at) for at in order if chosen[at]]
    row["runners_up"] = [*map(mention, islice(others, _MOST_RUNNERS_UP))]
    row["confidence"], row["tones"] = float(predictions.confidences[place]), details.tones


def _side_of(side: Said) -> Side:
    author = side.author or ("In a sheet" if side.source else "Given here")
    return Side(author=author, mentions=_mentions_of(side.answer) or [])
