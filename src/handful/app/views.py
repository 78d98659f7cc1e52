"""The workbench's state, as the JSON that its page draws."""

import datetime
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict
from itertools import chain, islice
from typing import Any

import numpy as np

from handful.core.embedded import text_key
from handful.core.entities import readable
from handful.core.errors import HandfulError, spelled
from handful.core.non_answers import says_nothing
from handful.core.notices import suppress_notices
from handful.insight.topics import Group
from handful.tables.audit_columns import AUDIT, BEFORE
from handful.tables.files import read_table
from handful.tables.formats.workbook import sheet_names
from handful.tables.table import cell_text
from handful.workflow.discover import description_of
from handful.workflow.session import Solution
from handful.workflow.workbench.finding import Answers, answers_of, findings_of
from handful.workflow.workbench.labelling import Labelling
from handful.workflow.workbench.workbench import Workbench

Json = dict[str, Any]
UPLOAD_BYTES = 200_000_000
_TEXT, _CELL, _CELLS, _RANKED, _PADDED_QUEUE, _PREVIEW, _CONFLICTS = 6000, 300, 30, 9, 40, 8, 100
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


def in_words(message: str) -> str:
    def spelling(name: str, value: str) -> str:
        return (
            f"“{_CONTROLS[name]}”"
            if name in _CONTROLS
            else f"the command's --{name.replace('_', '-')}"
        )

    return spelled(message, spelling)


def identity_of(bench: Workbench) -> str:
    question = bench.labelling and bench.labelling.question
    return text_key(f"{bench.store and bench.store.path} {question}").hex()


def state_of(bench: Workbench) -> Json:
    labelling, learning, learned = bench.labelling, bench.learning, bench.learned

    def said(message: str) -> str:
        return in_words(
            message.replace(str(bench.path), bench.path.name) if bench.path else message
        )

    state: Json = {
        "file": bench.path and bench.path.name,
        "problem": said(bench.problem or (learning.error if learning else "")),
        "notes": [*map(said, bench.notes)],
        "uploadBytes": UPLOAD_BYTES,
        "open": labelling is not None,
    }
    if labelling is None or learning is None or bench.store is None:
        return state
    given = Counter(label for answer in labelling.answers if answer for label in answer)
    answers, session = answers_of(labelling, learned.solution), learning.session
    predicted = dict(zip(answers.labels, answers.chosen.sum(axis=0).tolist(), strict=True))
    return state | {
        "about": identity_of(bench),
        "store": str(bench.store.path),
        "revision": bench.revision,
        "learned": learned.revision,
        "rows": len(labelling.texts),
        "read": float(session.read.sum() / len(session.order)) if session else 0,
        "labelled": len(labelling.answers) - labelling.answers.count(None),
        "multiLabel": labelling.layout.multi_label,
        "labels": [
            {
                "name": name,
                "description": text,
                "given": given[name],
                "predicted": predicted.get(name, 0),
            }
            for name, text in sorted(labelling.labels.items(), key=lambda pair: pair[0].casefold())
        ],
        "changed": learned.changed,
        "audit": {
            "size": len(labelling.audit.sample),
            "waiting": len(labelling.waiting),
            "stale": labelling.is_audit_stale,
        },
        "conflicts": len(labelling.conflicts()),
        "undo": bench.store.last_step,
        "columns": [name for name in labelling.sheet.table.columns if name],
    }


def rows_of(labelling: Labelling, answers: Answers, places: Iterable[int]) -> list[Json]:
    sheet, waiting = labelling.sheet, {*labelling.waiting}
    columns, rows = sheet.table.columns, []
    hidden = {
        *sheet.label_places,
        *(at for own in labelling.earlier_answers.values() for at in own.values()),
    }
    others = [
        at
        for at, name in enumerate(columns)
        if at not in hidden and name not in (*sheet.text_columns, AUDIT, BEFORE)
    ]
    for place in places:
        row, shown = labelling.rows[place], bool(answers.shown[place])
        order = np.argsort(-answers.probabilities[place], kind="stable")[: _RANKED * shown]
        cells = ([columns[at], _shown(row.cells[at])] for at in others)
        rows.append(
            {
                "key": labelling.keys[place],
                "number": row.number,
                "text": readable(labelling.texts[place][:_TEXT]),
                "cells": [*islice((cell for cell in cells if cell[1].strip()), _CELLS)],
                "labels": labelling.answers[place],
                "blank": says_nothing(labelling.texts[place]),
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
    labelling, learned = bench.require_labelling(), bench.learned
    places: Iterable[int] = sorted(labelling.waiting, key=lambda place: labelling.keys[place])
    if not for_audit:
        # Rows at random follow the useful ones, so that a fast typist never runs out.
        session = bench.learning and bench.learning.session
        passed = {*labelling.skipped, *labelling.waiting}
        order: Iterable[int] = learned.queue
        if session and learned.revision >= 0:
            order = chain(order, map(int, session.order[session.worth_asking[session.order]]))
        places = (
            place for place in order if labelling.answers[place] is None and place not in passed
        )
    chosen = dict.fromkeys(islice(places, _PADDED_QUEUE))
    return rows_of(labelling, answers_of(labelling, learned.solution), chosen)


def preview_of(bench: Workbench) -> Json:
    """The first rows as they were read, even where no text column could be told."""
    labelling, layout = bench.labelling, bench.layout
    preview: Json = {"layout": asdict(layout), "sheets": [], "columns": [], "rows": []}
    if bench.path is None:
        return preview
    table = labelling.sheet.table if labelling and not bench.problem else None
    with suppress(HandfulError), suppress_notices():
        table = table or read_table(bench.path, layout.reader.hints)
    if table:
        rows = [
            [row.number, *(_shown(c) for c in row.cells[:_CELLS])]
            for row in islice(table.rows, _PREVIEW)
        ]
        preview |= {"columns": [*table.columns], "rows": rows, "headerRow": table.header_row}
    if labelling and not bench.problem:
        sheet = labelling.sheet
        found = {
            "text_columns": sheet.text_columns,
            "label_columns": sheet.label_columns,
            "sheet": labelling.sheet_name,
        }
        preview["layout"] |= found
    conflicts = labelling.conflicts()[:_CONFLICTS] if labelling else []
    return preview | {"sheets": sheet_names(bench.path), "conflicts": [*map(asdict, conflicts)]}


def proposals_of(labelling: Labelling, groups: Sequence[tuple[Group, Sequence[int]]]) -> list[Json]:
    return [
        {
            **asdict(group),
            "description": description_of(group),
            "keys": [labelling.keys[p] for p in places[:2000]],
        }
        for group, places in groups
    ]


def fixes_of(labelling: Labelling, solution: Solution | None) -> Json:
    overlapping, doubtful = findings_of(solution)
    rows = zip(labelling.texts, labelling.keys, labelling.answers, strict=True)
    key_of = {text: key for text, key, answer in rows if answer}
    return {
        "overlaps": [*map(asdict, overlapping)],
        "suspects": [
            {**asdict(each), "key": key_of[each.text]}
            for each in doubtful[:50]
            if each.text in key_of
        ],
    }


def _shown(cell: Any) -> str:
    return (
        f"{cell:%Y-%m-%d %H:%M}" if isinstance(cell, datetime.datetime) else cell_text(cell)[:_CELL]
    )
