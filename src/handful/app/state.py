"""The one state that every screen is drawn from, as JSON."""

from collections import Counter
from dataclasses import asdict
from importlib.util import find_spec
from itertools import chain
from typing import Literal

from handful.app import payloads
from handful.app.wording import in_words, messages_of
from handful.core.answers import each_label
from handful.core.labels import child_of, parent_of
from handful.exchange.locating import title_of
from handful.learning.estimates import tuning_would_pay
from handful.tables.names import BATCH
from handful.tables.splits import Columns
from handful.teacher.options import USUAL_CALLS, USUAL_CELLS
from handful.workbench.label_keys import number_keys
from handful.workbench.searching import teacher_agreement, waiting_rows
from handful.workbench.workbench import Workbench
from handful.workbench.workspace import key_of


def place_of(bench: Workbench) -> payloads.Place:
    return {"project": key_of(bench), "question": bench.question if bench.work else 0}


def preview_kind(bench: Workbench) -> Literal["new", "addition", "layout"] | None:
    if bench.preview is None:
        return None
    if bench.preview.is_addition:
        return "addition"
    return "layout" if bench.work else "new"


def work_of(bench: Workbench, tab: str) -> payloads.Work | None:
    if bench.work is None or (learning := bench.learning) is None:
        return None
    dataset, project, path = bench.dataset, bench.work.project, bench.work.path
    learned, predictions = bench.learned, bench.predictions
    undo, redo = bench.undoable(tab)
    stand_in = None if bench.tuned else learning.stand_in
    batches, columns = project.batches.values(), bench.columns
    return {
        "title": title_of(path, len(batches)),
        "problem": in_words(bench.trouble or learning.error, path),
        "notices": messages_of(bench.notices, path),
        "latest_notices": messages_of(bench.latest_notices, path),
        "kept_in": str(project.path) if project.path else None,
        "step": project.step - 1,
        "revision": bench.revision,
        "learned": learned.revision,
        "stand_in": stand_in.revision if stand_in else None,
        "share_read": learning.share_read,
        "rows": len(dataset.texts),
        "project_rows": len(project.rows),
        "labelled": dataset.labelled_count,
        "predicted": int(predictions.shown.sum()),
        "doubtful": int(predictions.doubtful.sum()),
        "waiting": Counter(waiting_rows(dataset).values()),
        # Only an added batch can be removed. The rows of the open sheet, or of its examples, would
        # be imported again.
        "batches": [
            {"name": batch.name, "is_removable": batch.role == "added" and len(batches) > 1}
            for batch in batches
        ],
        "questions": [{"id": each.id, "name": each.name} for each in project.questions.values()],
        "has_several": not dataset.kind.is_single,
        "has_tones": dataset.kind.has_tones,
        "labels": labels_of(bench),
        "family_rows": _family_rows(bench),
        "columns": _other_columns(columns, len(batches)),
        "score_column": columns.main_score,
        "changed": learned.changed if learned.solution else None,
        "audit": {
            "answered": len({*dataset.audit.sample} - {*dataset.waiting}),
            "seen": len(dataset.audit.seen),
            "waiting": len(dataset.waiting),
            "again": dataset.asked_again_count,
        },
        "tuning": _tuning_of(bench),
        "teacher": _teacher_of(bench),
        "undo": undo,
        "redo": redo,
    }


def labels_of(bench: Workbench) -> list[payloads.Label]:
    """List the labels in the order in which they were made, with each parent's together."""
    dataset, totals = bench.dataset, bench.predictions.totals
    given = Counter(chain.from_iterable(map(each_label, filter(None, dataset.answers))))
    keys = number_keys(dataset.codebook)
    ids = {label: dataset.codebook.require(label).id for label in dataset.labels}
    oldest_in_family: dict[str | None, int] = {}
    for label in sorted(ids, key=ids.__getitem__):
        oldest_in_family.setdefault(parent_of(label), ids[label])
    ordered = sorted(ids, key=lambda label: (oldest_in_family[parent_of(label)], ids[label]))
    return [
        {
            "id": ids[label],
            "name": str(label),
            "parent": parent_of(label),
            "child": str(child_of(label)),
            "description": dataset.labels[label],
            "key": keys.get(ids[label]),
            "given": given[label],
            "predicted": totals.get(str(label), 0),
        }
        for label in ordered
    ]


def _other_columns(columns: Columns, batch_count: int) -> list[payloads.OtherColumn]:
    """List the columns to filter and compare by. With several batches, the batch is the first."""
    others = [
        payloads.OtherColumn(name=name, role=role, is_batch=False)
        for name, role in columns.roles.items()
        if columns.chosen_roles.get(name) != "ignored"
    ]
    if batch_count < 2:
        return others
    # The user's sheet may have a column "batch" of its own.
    name = BATCH if columns.is_batch(BATCH) and BATCH not in columns.roles else f"handful_{BATCH}"
    return [payloads.OtherColumn(name=name, role="group", is_batch=True), *others]


def _family_rows(bench: Workbench) -> dict[str, tuple[int, int]]:
    """Count each parent's labelled and predicted rows. Two of its labels on a row count once."""
    parents = {label: parent for label in bench.dataset.labels if (parent := parent_of(label))}
    answers = filter(None, bench.dataset.answers) if parents else ()
    given = Counter(chain.from_iterable({*map(parents.get, answer.labels)} for answer in answers))
    return {
        parent: (given[parent], bench.predictions.total_of_family(parent))
        for parent in {*parents.values()}
    }


def _tuning_of(bench: Workbench) -> payloads.Tuning:
    tuning, solution = bench.tuning, bench.learned.solution
    state = payloads.Tuning(stage="none", done=None, labelled=0, later=0, error="")
    if tuning and tuning.is_running:
        state["stage"] = "tuning" if tuning.is_new else "opening"
        state["done"] = next((job.done for job in tuning.jobs.running), None)
    elif tuning and bench.tuned:
        state["stage"], state["labelled"] = "on", tuning.facts.labelled
        state["later"] = len(bench.dataset.labelled) - tuning.facts.labelled
    elif solution and tuning_would_pay(solution.model):
        state["stage"] = "offered" if find_spec("torch") else "needs_extra"
        state["error"] = in_words(tuning.error) if tuning else ""
    return state


def _teacher_of(bench: Workbench) -> payloads.Teacher:
    dataset, asking = bench.dataset, bench.asking
    agrees = teacher_agreement(dataset, bench.predictions)
    checks = [is_same for place, is_same in agrees.items() if dataset.answers[place] is not None]
    is_running = bool(asking and asking.is_running)
    notices = (n for n in (asking.notices if asking else ()) if is_running or not n.is_announced)
    return {
        "options": asdict(bench.teacher),
        "usual_calls": USUAL_CALLS,
        "usual_cells": USUAL_CELLS,
        "is_running": is_running,
        "done": next((job.done for job in asking.jobs.running), None) if asking else None,
        "notices": messages_of(notices),
        "answered": sum(map(dataset.hints.__contains__, dataset.texts)) if dataset.hints else 0,
        "outdated": dataset.outdated_hints,
        "checked": len(checks),
        "differs_from_person": checks.count(False),
        "differs_from_model": [*agrees.values()].count(False) - checks.count(False),
    }
