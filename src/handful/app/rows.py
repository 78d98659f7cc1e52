"""Rows, as the JSON that the page draws. Every prediction that is sent passes through here."""

import datetime
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from itertools import chain, islice
from typing import Any

import numpy as np

from handful.core.entities import readable
from handful.core.labels import Answer, each_label
from handful.core.non_answers import says_nothing
from handful.insight.topics import Group
from handful.project.snapshot import Snapshot
from handful.tables.table import cell_text
from handful.workflow.discover import in_families
from handful.workflow.session import Solution
from handful.workflow.workbench.finding import Answers, answers_of, faults_of
from handful.workflow.workbench.mixing import Mode
from handful.workflow.workbench.workbench import Workbench

Json = dict[str, Any]
TEXT, CELLS = 20_000, 30
_CELL, _RANKED = 300, 9
# Lists hide the predictions of so many of the next random rows. If a later one's is seen, its
# answer still corrects the counts, but is not taken to be blind.
_HIDDEN = 12


def hidden_rows(bench: Workbench) -> Sequence[int]:
    return bench.queue.reserved(bench.now)[:_HIDDEN]


def visible_answers(bench: Workbench) -> Answers:
    return answers_of(bench.now, bench.solution, hidden_rows(bench))


def rows_of(
    bench: Workbench, answers: Answers, places: Iterable[int], random: Sequence[int] = ()
) -> list[Json]:
    """The rows at these places. `random` ones come without a prediction or an earlier label."""
    now, step = bench.now, bench.require_work().project.step - 1
    sheet, waiting, rows = now.view.sheet, {*now.waiting, *hidden_rows(bench)}, []
    columns, hidden = (
        sheet.table.columns,
        {*sheet.label_places, *now.view.our_places, *now.teacher_places},
    )
    others = [
        at for at, name in enumerate(columns) if at not in hidden and name not in sheet.text_columns
    ]
    for place in places:
        row, key, text = now.view.rows[place], now.view.keys[place], now.texts[place]
        cells = ([columns[at], shown_cell(row.cells[at])] for at in others)
        found = {
            "key": key,
            "seen": step,
            "number": row.number,
            "text": readable(text[:TEXT]),
            "isCut": len(text) > TEXT,
            "cells": [*islice((cell for cell in cells if cell[1].strip()), CELLS)],
            "labels": None if place in random else names_of(now.answers[place]),
            "blank": says_nothing(text),
            "random": place in random,
            "inAudit": place in waiting,
        }
        if answers.shown[place] and place not in random:
            bench.queue.exposed.add(key)
            found |= _prediction(answers, place)
        is_open = "predicted" in found or (found["labels"] is not None and place not in waiting)
        if is_open and text in now.hints:
            found["teacher"] = names_of(now.hints[text])
        rows.append(found)
    return rows


def queue_of(bench: Workbench, mode: Mode, tab: str, holding: str) -> list[Json]:
    now, learned, session = bench.now, bench.learned, bench.learning and bench.learning.session
    if not (session and learned.revision >= 0) and mode != "random":
        return []
    # Other rows follow the most useful ones, so that a fast typist never runs out.
    rest = map(int, session.order[session.worth_asking[session.order]]) if session else ()
    offers = bench.queue.offer(
        now, chain(learned.queue, rest), mode, tab, now.view.places.get(holding)
    )
    random = [offer.place for offer in offers if offer.is_random]
    return rows_of(bench, visible_answers(bench), (offer.place for offer in offers), random)


def proposals_of(now: Snapshot, groups: Sequence[tuple[Group, Sequence[int]]]) -> list[Json]:
    places = dict(groups)
    return [
        asdict(group) | {"keys": [now.view.keys[place] for place in places[group]]}
        for group in in_families([*places])
    ]


def fixes_of(now: Snapshot, solution: Solution | None) -> Json:
    overlapping, doubtful = faults_of(solution)
    rows = zip(now.texts, now.view.keys, now.answers, strict=True)
    key_of = {(text, answer): key for text, key, answer in rows if answer is not None}
    return {
        "overlaps": [{**asdict(o), "labels": names_of(o.labels)} for o in overlapping],
        "suspects": [
            {**asdict(each), "likelier": str(each.likelier), "key": key_of[each.text, each.label]}
            for each in doubtful[:50]
            if (each.text, each.label) in key_of
        ],
    }


def names_of(answer: Answer) -> list[str] | None:
    return None if answer is None else [*map(str, each_label(answer))]


def shown_cell(cell: Any) -> str:
    if isinstance(cell, datetime.datetime):
        return f"{cell:%Y-%m-%d %H:%M}"
    text = cell_text(cell)
    return text[:_CELL] + "…" * (len(text) > _CELL)


def _prediction(answers: Answers, place: int) -> Json:
    chances = answers.probabilities[place]
    order = np.argsort(-chances, kind="stable")[:_RANKED].tolist()
    return {
        "predicted": [answers.labels[at] for at in np.flatnonzero(answers.chosen[place]).tolist()],
        "confidence": float(answers.confidences[place]),
        "ranked": [[answers.labels[at], float(chances[at])] for at in order],
    }
