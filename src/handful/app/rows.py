"""Rows, as the JSON that the page draws. Every prediction that is sent passes through here."""

import datetime
from collections.abc import Sequence
from dataclasses import asdict
from itertools import chain, islice
from typing import Any

import numpy as np

from handful.core.answers import Answer, each_label
from handful.core.entities import readable
from handful.insight.topics import Group
from handful.learning.discover import in_families
from handful.learning.session import Solution
from handful.project.snapshot import Snapshot
from handful.storage.project_store import NotSaved
from handful.tables.table import cell_text
from handful.workbench.finding import Answers, answers_of, faults_of
from handful.workbench.mixing import Mode
from handful.workbench.workbench import Workbench

Json = dict[str, Any]
TEXT, CELLS = 20_000, 30
_CELL, _RANKED = 300, 9


def visible_answers(bench: Workbench) -> Answers:
    return answers_of(bench.dataset, bench.solution, bench.queue.reserved(bench.dataset))


def rows_of(
    bench: Workbench, answers: Answers, places: Sequence[int], random: Sequence[int] = ()
) -> list[Json]:
    """The rows at these places. `random` ones come without a prediction or an earlier label."""
    dataset, step = bench.dataset, bench.require_work().project.step - 1
    waiting = {*dataset.waiting, *bench.queue.reserved(dataset)}
    rows = []
    columns = dataset.view.sheet.table.columns
    others = [at for at in dataset.view.other_places if at not in dataset.teacher_places]
    shown = {place for place in places if answers.shown[place] and place not in random}
    try:
        bench.note_shown(shown, dataset.view)
    except NotSaved:
        shown = set()
    for place in places:
        row, key, text = dataset.view.rows[place], dataset.view.keys[place], dataset.texts[place]
        cells = ([columns[at], shown_cell(row.cells[at])] for at in others)
        found = {
            "key": key,
            "seen": step,
            "number": row.number,
            "text": readable(text[:TEXT]),
            "isCut": len(text) > TEXT,
            "cells": [*islice((cell for cell in cells if cell[1].strip()), CELLS)],
            "labels": None if place in random else names_of(dataset.answers[place]),
            "blank": dataset.says_nothing(place),
            "random": place in random,
            "inAudit": place in waiting,
        }
        if place in shown:
            found |= _prediction(answers, place)
        is_open = "predicted" in found or (found["labels"] is not None and place not in waiting)
        if is_open and text in dataset.hints:
            found["teacher"] = names_of(dataset.hints[text])
        rows.append(found)
    return rows


def queue_of(bench: Workbench, mode: Mode, tab: str, holding: str) -> list[Json]:
    dataset = bench.dataset
    learned = bench.learned
    session = bench.learning and bench.learning.session
    if not (session and learned.revision >= 0) and mode != "random":
        return []
    # Other rows follow the most useful ones, so that a fast typist never runs out.
    rest = map(int, session.order[session.worth_asking[session.order]]) if session else ()
    held = dataset.view.places.get(holding)
    offers = bench.queue.offer(dataset, chain(learned.queue, rest), mode, tab, held)
    random = [offer.place for offer in offers if offer.is_random]
    return rows_of(bench, visible_answers(bench), [offer.place for offer in offers], random)


def proposals_of(dataset: Snapshot, groups: Sequence[tuple[Group, Sequence[int]]]) -> list[Json]:
    places = dict(groups)
    return [
        asdict(group) | {"keys": [dataset.view.keys[place] for place in places[group]]}
        for group in in_families([*places])
    ]


def fixes_of(dataset: Snapshot, solution: Solution | None) -> Json:
    overlapping, doubtful = faults_of(solution)
    rows = zip(dataset.texts, dataset.view.keys, dataset.answers, strict=True)
    key_of = {(text, y): key for text, key, answer in rows for y in each_label(answer)}
    return {
        "overlaps": [{**asdict(o), "labels": [*map(str, o.labels)]} for o in overlapping],
        "suspects": [
            {**asdict(each), "likelier": str(each.likelier), "key": key_of[each.text, each.label]}
            for each in doubtful[:50]
            if (each.text, each.label) in key_of
        ],
    }


def names_of(answer: Answer | None) -> list[str] | None:
    return None if answer is None else [*map(str, each_label(answer))]


def shown_cell(cell: Any) -> str:
    if isinstance(cell, datetime.datetime):
        return f"{cell:%Y-%m-%d %H:%M}"
    text = cell_text(cell)
    return f"{text[:_CELL]}…" if len(text) > _CELL else text


def _prediction(answers: Answers, place: int) -> Json:
    chances = answers.probabilities[place]
    order = np.argsort(-chances, kind="stable")[:_RANKED].tolist()
    return {
        "predicted": [answers.labels[at] for at in np.flatnonzero(answers.chosen[place]).tolist()],
        "confidence": float(answers.confidences[place]),
        "ranked": [[answers.labels[at], float(chances[at])] for at in order],
    }
