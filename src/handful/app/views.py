"""The workbench's state, as the JSON that its page draws."""

import datetime
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from handful.core.embedded import text_key
from handful.core.entities import readable
from handful.core.errors import HandfulError, spelled
from handful.core.labels import Answer, each_label
from handful.core.non_answers import says_nothing
from handful.core.notices import suppress_notices
from handful.insight.topics import Group
from handful.project.locating import recent_sheets
from handful.project.snapshot import Said, Snapshot
from handful.storage.project_store import is_project
from handful.tables.files import read_table
from handful.tables.formats.workbook import sheet_names
from handful.tables.names import BATCH
from handful.tables.table import Hints, cell_text
from handful.workflow.discover import description_of
from handful.workflow.session import Solution
from handful.workflow.workbench.finding import Answers, answers_of, findings_of
from handful.workflow.workbench.workbench import Workbench

Json = dict[str, Any]
UPLOAD_BYTES = 200_000_000
_TEXT, _CELL, _CELLS, _RANKED, _PADDED_QUEUE, _PREVIEW, _CONFLICTS = 6000, 300, 30, 9, 40, 8, 100
_RECENT = 10
# How the page names an option that a message of the library mentions.
_CONTROLS = {
    "text_column": "Text",
    "label_column": "Label column",
    "header_row": "Header row",
    "sheet": "Sheet",
    "multi_label": "Several labels a row",
    "encoding": "Encoding",
    "separator": "Separator",
    "by": "Split by",
    "per": "Period",
    "day_first": "Dates",
}


def as_control(name: str, value: str) -> str:
    if name in _CONTROLS:
        return f"“{_CONTROLS[name]}”"
    return f"the command's --{name.replace('_', '-')}"


def in_words(message: str) -> str:
    return spelled(message, as_control)


def identity_of(bench: Workbench) -> str:
    question = bench.work and bench.now.question.id
    return text_key(f"{bench.project and bench.project.path} {question}").hex()


def recent_of() -> list[Json]:
    """Each project once, with the sheet that it was last open with."""
    found: dict[Path, Json] = {}
    for recent in recent_sheets():
        sheet = recent.sheet if recent.sheet.exists() else recent.project
        found.setdefault(
            recent.project, {"name": sheet.name, "path": str(sheet), "project": str(recent.project)}
        )
    return [*found.values()][:_RECENT]


def state_of(bench: Workbench) -> Json:
    learning, learned = bench.learning, bench.learned

    def said(message: str) -> str:
        return in_words(
            message.replace(str(bench.path), bench.path.name) if bench.path else message
        )

    state: Json = {
        "file": bench.path and bench.path.name,
        "problem": said(bench.trouble or bench.problem or (learning.error if learning else "")),
        "notes": [*map(said, bench.notes)],
        "uploadBytes": UPLOAD_BYTES,
        "open": bench.work is not None,
    }
    if bench.work is None or learning is None:
        return state
    now, project = bench.now, bench.work.project
    given = Counter(label for answer in now.answers for label in each_label(answer))
    answers, session = answers_of(now, learned.solution), learning.session
    predicted = dict(zip(answers.labels, answers.chosen.sum(axis=0).tolist(), strict=True))
    columns = [name for name in now.view.sheet.table.columns if name]
    return state | {
        "about": identity_of(bench),
        "store": str(project.path),
        "revision": bench.revision,
        "learned": learned.revision,
        "rows": len(now.texts),
        "projectRows": len(project.rows),
        "read": float(session.read.sum() / len(session.order)) if session else 0,
        "labelled": len(now.answers) - now.answers.count(None),
        "multiLabel": now.question.multi_label,
        "labels": [
            {
                "name": str(label),
                "description": now.labels[label],
                "given": given[label],
                "predicted": predicted.get(str(label), 0),
            }
            for label in sorted(now.labels, key=lambda label: str(label).casefold())
        ],
        "changed": learned.changed,
        "audit": {
            "size": len({*now.audit.sample, *now.waiting}),
            "waiting": len(now.waiting),
            "again": sum(now.answers[place] is not None for place in now.earlier),
            "stale": bool(now.audit.sample) and now.unsampled,
        },
        "conflicts": len(now.disputes),
        "undo": bench.next_to_undo,
        "columns": [*dict.fromkeys(columns + [BATCH] * (len(project.batches) > 1))],
    }


def rows_of(
    now: Snapshot, answers: Answers, places: Iterable[int], blind: bool = False
) -> list[Json]:
    """If they are asked `blind`, a label that the model may have proposed is hidden too."""
    sheet, waiting = now.view.sheet, {*now.waiting}
    columns, rows, table = sheet.table.columns, [], now.view.rows
    hidden = {*sheet.label_places, *now.view.our_places}
    others = [
        at for at, name in enumerate(columns) if at not in hidden and name not in sheet.text_columns
    ]
    for place in places:
        row, shown = table[place], bool(answers.shown[place])
        order = np.argsort(-answers.probabilities[place], kind="stable")[: _RANKED * shown]
        cells = ([columns[at], _shown(row.cells[at])] for at in others)
        rows.append(
            {
                "key": now.view.keys[place],
                "number": row.number,
                "text": readable(now.texts[place][:_TEXT]),
                "cells": [*islice((cell for cell in cells if cell[1].strip()), _CELLS)],
                "labels": None if blind else _names(now.answers[place]),
                "blank": says_nothing(now.texts[place]),
                "inAudit": place in waiting,
                "predicted": [
                    answers.labels[at] for at in np.flatnonzero(answers.chosen[place]).tolist()
                ]
                if shown
                else None,
                "confidence": float(answers.confidences[place]) if shown else None,
                "ranked": [
                    [answers.labels[at], float(answers.probabilities[place, at])] for at in order
                ],
            }
        )
    return rows


def queue_of(bench: Workbench, for_audit: bool) -> list[Json]:
    now, learned = bench.now, bench.learned
    places: Iterable[int] = sorted(now.waiting, key=now.view.keys.__getitem__)
    if not for_audit:
        # Rows at random follow the useful ones, so that a fast typist never runs out.
        session = bench.learning and bench.learning.session
        passed = {*now.skipped, *now.waiting}
        order: Iterable[int] = [*now.earlier, *learned.queue]
        if session and learned.revision >= 0:
            order = chain(order, map(int, session.order[session.worth_asking[session.order]]))
        places = (place for place in order if now.answers[place] is None and place not in passed)
    chosen = dict.fromkeys(islice(places, _PADDED_QUEUE))
    return rows_of(now, answers_of(now, learned.solution), chosen, for_audit)


def preview_of(bench: Workbench) -> Json:
    """The first rows as they were read, even where no text column could be told."""
    now, layout = bench.work and bench.now, bench.layout
    preview: Json = {"layout": asdict(layout), "sheets": [], "columns": [], "rows": []}
    if bench.path is None:
        return preview
    table = now.view.sheet.table if now and (is_project(bench.path) or not bench.problem) else None
    with suppress(HandfulError), suppress_notices():
        hints = Hints(layout.sheet, layout.encoding, layout.header_row, layout.separator)
        table = table or read_table(bench.path, hints)
    if table:
        rows = [
            [row.number, *(_shown(c) for c in row.cells[:_CELLS])]
            for row in islice(table.rows, _PREVIEW)
        ]
        preview |= {"columns": [*table.columns], "rows": rows, "headerRow": table.header_row}
    conflicts = (
        [
            {
                "key": now.view.keys[place],
                "text": now.texts[place][:_TEXT],
                "sides": [[_side(said), _names(said.answer)] for said in sides],
            }
            for place, sides in islice(now.disputes.items(), _CONFLICTS)
        ]
        if now
        else []
    )
    return preview | {
        "sheets": sheet_names(bench.path),
        "conflicts": conflicts,
        "isProject": is_project(bench.path),
    }


def proposals_of(now: Snapshot, groups: Sequence[tuple[Group, Sequence[int]]]) -> list[Json]:
    return [
        {
            **asdict(group),
            "description": description_of(group),
            "keys": [now.view.keys[p] for p in places[:2000]],
        }
        for group, places in groups
    ]


def fixes_of(now: Snapshot, solution: Solution | None) -> Json:
    overlapping, doubtful = findings_of(solution)
    rows = zip(now.texts, now.view.keys, now.answers, strict=True)
    key_of = {(text, answer): key for text, key, answer in rows if answer is not None}
    return {
        "overlaps": [{**asdict(o), "labels": _names(o.labels)} for o in overlapping],
        "suspects": [
            {**asdict(each), "likelier": str(each.likelier), "key": key_of[each.text, each.label]}
            for each in doubtful[:50]
            if (each.text, each.label) in key_of
        ],
    }


def _side(said: Said) -> str:
    return said.author or ("In a sheet" if said.source else "Given here")


def _names(answer: Answer) -> list[str] | None:
    return None if answer is None else [*map(str, each_label(answer))]


def _shown(cell: Any) -> str:
    return (
        f"{cell:%Y-%m-%d %H:%M}" if isinstance(cell, datetime.datetime) else cell_text(cell)[:_CELL]
    )
