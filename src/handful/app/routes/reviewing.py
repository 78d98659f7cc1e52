"""The routes that list and explain rows, propose topics, and find faults in the labels."""

from collections import Counter
from collections.abc import Sequence
from itertools import compress

import numpy as np
from fastapi import APIRouter
from pydantic import BaseModel

from handful.app import payloads
from handful.app.context import Bench, Json, Shared
from handful.app.findings import Asked, rows_behind
from handful.app.rows import rows_of
from handful.app.wording import as_control
from handful.core.answers import each_label
from handful.core.errors import HandfulError
from handful.core.progress import shown_by
from handful.insight.label_checks import Overlap, Suspect
from handful.insight.topics import Group
from handful.learning.discover import GroupOptions, in_families
from handful.project.agreement import agreement_in
from handful.project.project import Project
from handful.project.snapshot import Snapshot
from handful.teacher.naming import GroupNamer
from handful.workbench import searching
from handful.workbench.workbench import Workbench

router = APIRouter(prefix="/api")
_PAGE_ROWS, _MOST_VALUES, _MOST_SUSPECTS = 50, 200, 50


class Search(BaseModel):
    """Which rows to list.

    For a link from a figure, `finding` has the report's options. The rows must then also pass its
    filters, and be in these `groups` of the `column`.
    """

    query: searching.Query = searching.Query()
    start: int = 0
    where: dict[str, list[str]] = {}
    finding: Asked | None = None
    column: str = ""
    groups: list[str] = []


class Groups(BaseModel):
    count: int | None = None
    split: list[str] = []
    named: bool = False  # whether the teacher is to name them


@router.post("/rows")
def find_rows(shared: Shared, bench: Bench, search: Search) -> Json:
    with bench.lock:
        dataset, predictions, columns = bench.dataset, bench.predictions, bench.columns
    kept = columns.split((), search.where, None, None, None).kept
    if search.finding:
        with shared.counting(bench):
            summary = bench.results(as_control, at_once=True).summary
            behind = rows_behind(summary, search.finding, search.column, search.groups)
        kept = kept & behind if len(behind) == len(kept) else kept
    places = searching.filter_rows(dataset, predictions, search.query, kept, bench.require_session)
    start = max(0, min(search.start, (len(places) - 1) // _PAGE_ROWS * _PAGE_ROWS))
    with bench.lock:
        # If the sheet has been read again, these places are out of date, and the page asks again.
        is_current = bench.dataset.view is dataset.view
        rows = rows_of(bench, places[start : start + _PAGE_ROWS].tolist()) if is_current else []
    return Json(payloads.RowPage(total=len(places), start=start, size=_PAGE_ROWS, rows=rows))


@router.get("/row")
def one_row(bench: Bench, key: str) -> Json:
    with bench.lock:
        return Json(rows_of(bench, [bench.dataset.view.place_of(key)])[0])


@router.get("/text")
def whole_text(bench: Bench, key: str) -> Json:
    dataset = bench.dataset
    return Json(dataset.texts[dataset.view.place_of(key)])


@router.get("/why")
def why(bench: Bench, key: str) -> Json:
    with bench.lock:
        dataset, predictions = bench.dataset, bench.predictions
    place = dataset.view.place_of(key)
    explanation = searching.explanation_of(dataset, predictions, place).explanation
    bench.note_shown([place], dataset.view)
    words, nearest = (explanation.words, explanation.nearest) if explanation else ((), ())
    examples = [payloads.Example(text=text, label=str(label)) for text, label, _ in nearest]
    return Json(payloads.Explanation(words=[word for word, _ in words], nearest=examples))


@router.get("/values")
def values(bench: Bench, column: str) -> Json:
    (grouped,) = bench.columns.split([column], {}, None, None, None).by
    offered = [*(grouped.ticks or grouped.groups)]
    return Json(payloads.Values(values=offered[:_MOST_VALUES], total=len(offered)))


@router.post("/groups")
def groups(shared: Shared, bench: Bench, asked: Groups) -> Json:
    namer = GroupNamer(bench.teacher) if asked.named and bench.teacher.model else None
    options = GroupOptions(asked.count, asked.split, namer=namer)
    with shown_by(shared.jobs):
        places = dict(searching.propose_groups(bench.dataset, bench.require_session(), options))
    return Json([_proposal_of(bench, group, places[group]) for group in in_families([*places])])


def _proposal_of(bench: Workbench, group: Group, places: list[int]) -> payloads.Proposal:
    with bench.lock:
        answers, predictions = bench.dataset.answers, bench.predictions
    labels = Counter(str(label) for at in places for label in each_label(answers[at]))
    labels.update(y for at in places for y in compress(predictions.labels, predictions.chosen[at]))
    with_labels = np.count_nonzero((predictions.shown | predictions.is_labelled)[places])
    likeliest, rows = labels.most_common(1)[0] if labels else (None, 0)
    return {
        "name": group.name,
        "parent": group.parent,
        "description": group.description,
        "size": group.size,
        "examples": group.examples,
        "named_by": group.named_by,
        "places": places,
        "likeliest": likeliest,
        "overlap": rows / max(int(with_labels), 1),
    }


@router.get("/fixes")
def fixes(bench: Bench) -> Json:
    with bench.lock:
        project, dataset = bench.require_work().project, bench.dataset
        solution, seen = bench.learned.solution, project.step - 1
        agreements = _agreements(project, dataset)
    overlaps, suspects = searching.label_faults(solution)
    return Json(
        payloads.Fixes(
            seen=seen,
            overlaps=[*map(_overlap_of, overlaps)],
            suspects=_suspects_in(dataset, suspects[:_MOST_SUSPECTS]),
            agreements=agreements,
        )
    )


def _agreements(project: Project, dataset: Snapshot) -> list[payloads.Agreement]:
    try:
        pairs = agreement_in(project, dataset).pairs
    except HandfulError:  # No row has two people's labels.
        return []
    return [
        {"authors": pair.authors, "rows": pair.rows, "same": pair.same, "kappa": pair.kappa}
        for pair in pairs
    ]


def _overlap_of(overlap: Overlap) -> payloads.Overlap:
    return {
        "labels": [*map(str, overlap.labels)],
        "words": overlap.words,
        "mistaken": overlap.mistaken,
        "examples": overlap.examples,
    }


def _suspects_in(dataset: Snapshot, suspects: Sequence[Suspect]) -> list[payloads.Suspect]:
    """Find each doubtful example's row, and leave out those that are not rows of this sheet."""
    rows = zip(dataset.view.keys, dataset.texts, dataset.answers, strict=True)
    keys = {(text, label): key for key, text, answer in rows for label in each_label(answer)}
    return [
        {
            "key": keys[suspect.text, suspect.label],
            "text": suspect.text,
            "label": str(suspect.label),
            "likelier": str(suspect.likelier),
        }
        for suspect in suspects
        if (suspect.text, suspect.label) in keys
    ]
