"""Looking at rows: lists, explanations, proposed topics, and what needs fixing."""

from collections import Counter
from contextlib import suppress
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
from handful.insight.topics import Group
from handful.learning.discover import GroupOptions, in_families
from handful.project.agreement import agreement_in
from handful.teacher.naming import GroupNamer
from handful.workbench import searching
from handful.workbench.workbench import Workbench

router = APIRouter(prefix="/api")
_PAGE_ROWS, _MOST_VALUES, _SUSPECTS = 50, 200, 50


class Search(BaseModel):
    """Which rows to list. Behind a `finding`, they must also be in its filters and groups."""

    query: searching.Query = searching.Query()
    start: int = 0
    where: dict[str, list[str]] = {}
    finding: Asked | None = None
    column: str = ""
    groups: list[str] = []


class Groups(BaseModel):
    count: int | None = None
    split: list[str] = []
    named: bool = False  # by the teacher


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
        is_same = bench.dataset.view is dataset.view  # If not, the page will ask again.
        rows = rows_of(bench, places[start : start + _PAGE_ROWS * is_same].tolist())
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
    known = np.count_nonzero((predictions.shown | predictions.is_labelled)[places])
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
        "overlap": rows / max(int(known), 1),
    }


@router.get("/fixes")
def fixes(bench: Bench) -> Json:
    agreements: list[payloads.Agreement] = []
    with bench.lock:
        dataset, solution, project = (
            bench.dataset,
            bench.learned.solution,
            bench.require_work().project,
        )
        seen = project.step - 1
        with suppress(HandfulError):  # No row has two people's labels.
            agreements = [
                {"authors": pair.authors, "rows": pair.rows, "same": pair.same, "kappa": pair.kappa}
                for pair in agreement_in(project, dataset).pairs
            ]
    overlapping, doubtful = searching.faults_of(solution)
    rows = enumerate(zip(dataset.texts, dataset.answers, strict=True))
    places = {(text, y): at for at, (text, answer) in rows for y in each_label(answer)}
    overlaps: list[payloads.Overlap] = [
        {
            "labels": [*map(str, o.labels)],
            "words": o.words,
            "mistaken": o.mistaken,
            "examples": o.examples,
        }
        for o in overlapping
    ]
    suspects: list[payloads.Suspect] = [
        {
            "key": dataset.view.keys[place],
            "place": place,
            "text": each.text,
            "label": str(each.label),
            "likelier": str(each.likelier),
        }
        for each in doubtful[:_SUSPECTS]
        if (place := places.get((each.text, each.label))) is not None
    ]
    return Json(
        payloads.Fixes(seen=seen, overlaps=overlaps, suspects=suspects, agreements=agreements)
    )
