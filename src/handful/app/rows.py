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
from handful.workbench.predictions import Predictions, Reading
from handful.workbench.searching import waiting_rows
from handful.workbench.workbench import Workbench

_TEXT, _CELL, _CELLS, _RUNNERS_UP, _LEAST_CHANCE = 20_000, 300, 30, 3, 0.05


def rows_of(bench: Workbench, places: Sequence[int], random: Collection[int] = ()) -> list[Row]:
    """The `random` rows come without a prediction or a score."""
    dataset, predictions = bench.dataset, bench.predictions
    step, waiting = bench.require_work().project.step - 1, waiting_rows(dataset)
    shown = {place for place in places if predictions.shown[place] and place not in random}
    try:
        bench.note_shown(shown, dataset.view)
    except NotSaved:
        shown = set()
    readings, rows = predictions.readings(places), []
    for place in places:
        text, number, is_random = (
            dataset.texts[place],
            dataset.view.rows[place].number,
            place in random,
        )
        is_hidden, reading = is_random or place in predictions.blind, readings.get(place)
        # A split says nothing of a row's other topics, which are the person's own.
        shows_earlier = not is_hidden or (
            waiting.get(place) == "split" and not dataset.kind.is_single
        )
        cells = _cells_of(bench, place, is_hidden)
        ids = (cell["value"] for cell in cells if cell["role"] == "id")
        passages = _passages_of(predictions, text) if reading and reading.passages else []
        row = Row(
            key=dataset.view.keys[place],
            seen=step,
            number=number,
            name=next(
                (name for name in ids if len(name) < 16 and not name.isdigit()), f"Row {number}"
            ),
            text=readable(text[:_TEXT]),
            is_cut=len(text) > _TEXT,
            cells=cells,
            given=None if is_random else mentions_of(dataset.answers[place]),
            is_blank=dataset.says_nothing(place),
            is_random=is_random,
            is_hidden=is_hidden,
            waits=waiting.get(place),
            sides=[*map(_side_of, dataset.disputes.get(place, ()))],
            earlier=(shows_earlier and mentions_of(dataset.earlier.get(place))) or [],
            passages=passages,
            evidence={
                label: passages.index(passage)
                for label, passage in (reading.passages if reading else {}).items()
                if passage in passages
            },
        )
        if place in shown and reading:
            _add_prediction(row, predictions, place, reading)
        if (place in shown or row["given"] is not None) and not is_hidden and text in dataset.hints:
            row["teacher"] = mentions_of(dataset.hints[text]) or []
        rows.append(row)
    return rows


def queue_of(bench: Workbench, mode: Mode, tab: str, holding: str) -> list[Row]:
    dataset, learned = bench.dataset, bench.learned
    session = bench.learning and bench.learning.session
    if not (session and learned.revision >= 0) and mode != "random":
        return []
    # Other rows follow the most useful ones, so that a fast typist never runs out.
    rest = map(int, session.order[session.worth_asking[session.order]]) if session else ()
    held = dataset.view.places.get(holding)
    offers = bench.queue.offer(dataset, chain(learned.queue, rest), mode, tab, held)
    random = {offer.place for offer in offers if offer.is_random}
    return rows_of(bench, [offer.place for offer in offers], random)


def row_changed_by(bench: Workbench, step: Step) -> Row | None:
    """If a step labelled or skipped one row, return that row with the step's answer as
    `earlier`."""
    project, dataset = bench.require_work().store, bench.dataset
    said = [r for r in project.log if r.step == step.step and isinstance(r, Judgement)]
    if len(said) != 1 or (place := dataset.view.places.get(said[0].row)) is None:
        return None
    (row,) = rows_of(bench, [place], bench.predictions.blind & {place})
    codes, details = said[0].codes or (), map(Detail._make, said[0].details)
    answer = Answer((*codes,), (*details,)).renamed(
        lambda code: dataset.codebook.codes[int(code)].label
    )
    row["earlier"] = mentions_of(answer) or row["earlier"]
    return row


def mentions_of(answer: Answer | None) -> list[Mention] | None:
    if answer is None:
        return None
    return [Mention(label=str(y), tone=own.tone, passage=own.passage) for y, own in answer.pairs]


def shown_cell(cell: Any) -> str:
    if isinstance(cell, datetime.datetime):
        return f"{cell:%Y-%m-%d %H:%M}".removesuffix(" 00:00")
    text = cell_text(cell)
    return f"{text[:_CELL]}…" if len(text) > _CELL else text


def _cells_of(bench: Workbench, place: int, is_hidden: bool) -> list[Cell]:
    """A score would sway the tones that a person gives a blind row."""
    dataset, columns = bench.dataset, bench.columns
    names, row = columns.table.columns, dataset.view.rows[place]
    cells = (
        Cell(column=names[at], value=shown_cell(row.cells[at]), role=role)
        for at in dataset.view.other_places
        if at not in dataset.teacher_places and columns.chosen_roles.get(names[at]) != "ignored"
        if (role := columns.roles.get(names[at], "group")) != "score" or not is_hidden
    )
    return [*islice((cell for cell in cells if cell["value"].strip()), _CELLS)]


def _passages_of(predictions: Predictions, text: str) -> list[str]:
    assert predictions.solution
    preparation = predictions.solution.model.preparation
    spans = (
        (piece, span)
        for piece in preparation.pieces(text)
        for span in preparation.passage_spans(piece)
    )
    return [readable(piece[start:end]) for piece, (start, end) in spans if end <= _TEXT]


def _add_prediction(row: Row, predictions: Predictions, place: int, reading: Reading) -> None:
    chances, chosen = predictions.probabilities[place], predictions.chosen[place]

    def mention(at: int) -> Mention:
        label = predictions.labels[at]
        tone = reading.tones.get(label)
        return Mention(label=label, tone=tone, passage=None, chance=float(chances[at]))

    order = np.argsort(-chances, kind="stable").tolist()
    others = (at for at in order if not chosen[at] and chances[at] >= _LEAST_CHANCE)
    row["predicted"] = [mention(at) for at in order if chosen[at]]
    row["runners_up"] = [*map(mention, islice(others, _RUNNERS_UP))]
    row["confidence"], row["tones"] = float(predictions.confidences[place]), reading.tones


def _side_of(said: Said) -> Side:
    author = said.author or ("In a sheet" if said.source else "Given here")
    return Side(author=author, mentions=mentions_of(said.answer) or [])
