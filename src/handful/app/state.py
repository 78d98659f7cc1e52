"""The one state that every screen is drawn from, as JSON."""

from collections import Counter
from contextlib import suppress
from dataclasses import asdict
from importlib.util import find_spec
from itertools import islice
from pathlib import Path

from handful.app.rows import CELLS, TEXT, Json, names_of, shown_cell, visible_answers
from handful.app.uploads import UPLOAD_BYTES, uploads_folder
from handful.app.wording import in_words
from handful.core.answers import each_label
from handful.core.embedded import text_key
from handful.core.errors import HandfulError
from handful.core.labels import child_of, parent_of
from handful.core.notices import suppress_notices
from handful.exchange.locating import recent_sheets, title_of
from handful.learning.estimates import tuning_would_pay
from handful.project.agreement import agreement_in
from handful.project.snapshot import Said
from handful.storage.project_store import is_project
from handful.tables.files import read_table
from handful.tables.formats.workbook import sheet_names
from handful.tables.names import BATCH
from handful.tables.own_columns import our_places
from handful.tables.roles import roles_of_columns
from handful.tables.table import Hints
from handful.teacher.options import USUAL_CALLS, USUAL_CELLS
from handful.workbench.finding import teacher_agreement
from handful.workbench.workbench import Workbench

_PREVIEW, _DISPUTES, _RECENT = 8, 100, 10


def identity_of(bench: Workbench) -> str:
    shown = bench.work and (bench.work.project.path, bench.dataset.question.id)
    return text_key(str(shown)).hex()


def recent_of() -> list[Json]:
    """Each project once, with the sheet that it was last open with."""
    found: dict[Path, Json] = {}
    for recent in recent_sheets():
        sheet = recent.sheet if recent.sheet.exists() else recent.project
        own = {"name": title_of(sheet), "path": str(sheet), "folder": _folder_of(recent.project)}
        found.setdefault(recent.project, own | {"project": str(recent.project)})
    return [*found.values()][:_RECENT]


def state_of(bench: Workbench, tab: str = "") -> Json:
    learning, learned, preview = bench.learning, bench.learned, bench.preview
    state: Json = {
        "open": bench.work is not None,
        "preview": preview
        and {
            "file": preview.path.name,
            "problem": _word_for_page(preview.problem, preview.path),
            "rows": preview.rows,
            "labelled": preview.labelled,
        },
        "layout": asdict(bench.layout),
        "uploadBytes": UPLOAD_BYTES,
    }
    if bench.work is None or learning is None:
        return state
    dataset, work = bench.dataset, bench.work
    project, (undo, redo) = work.project, bench.undoable(tab)
    table = dataset.view.sheet.table
    taken = {*dataset.view.our_places, *dataset.view.sheet.label_places}
    columns = [name for at, name in enumerate(table.columns) if name and at not in taken]
    columns = [name for name in columns if name not in dataset.question.text_columns]
    return state | {
        "about": identity_of(bench),
        "file": title_of(work.path, len(project.batches)),
        "problem": _word_for_page(bench.trouble or learning.error, work.path),
        "notes": [
            [_word_for_page(n.message, work.path), n.is_warning]
            for n in (*bench.notices, *bench.latest_notices)
        ],
        "project": str(project.path),
        "folder": project.path and _folder_of(project.path),
        "step": project.step - 1,
        "revision": bench.revision,
        "learned": learned.revision,
        "standIn": learning.stand_in and learning.stand_in.revision,
        "rows": len(dataset.texts),
        "projectRows": len(project.rows),
        "batches": [{"name": b.name, "role": b.role} for b in project.batches.values()],
        "read": learning.share_read,
        "labelled": dataset.labelled_count,
        "skipped": sum(
            dataset.answers[place] is None for place in {*dataset.skipped} - {*dataset.waiting}
        ),
        "question": dataset.question.name,
        "questions": [question.name for question in project.questions.values()],
        "multiLabel": not dataset.kind.is_single,
        "labels": _labels_of(bench),
        "changed": learned.changed,
        "audit": {
            "answered": len({*dataset.audit.sample} - {*dataset.waiting}),
            "seen": len(dataset.audit.seen),
            "waiting": len(dataset.waiting),
            "again": dataset.asked_again_count,
        },
        "disputes": len(dataset.disputes),
        "tuning": _tuning_of(bench),
        "teacher": _teacher_of(bench),
        "undo": undo,
        "redo": redo,
        "columns": [*dict.fromkeys([BATCH] * (len(project.batches) > 1) + columns)],
    }


def first_rows_of(bench: Workbench) -> Json:
    """The first rows as they were read, even where no text column could be told."""
    layout, shown = bench.layout, bench.preview or bench.require_work()
    is_stored = is_project(shown.path)
    preview: Json = {"sheets": [], "columns": [], "rows": [], "isProject": is_stored}
    shows_work = bench.work and (is_stored or not bench.preview)
    table = bench.dataset.view.sheet.table if shows_work else None
    with suppress(HandfulError), suppress_notices():
        preview["sheets"] = sheet_names(shown.path)
        hints = Hints(layout.sheet, layout.encoding, layout.header_row, layout.separator)
        table = table or read_table(shown.path, hints)
    if table is None:
        return preview
    rows = [[r.number, *map(shown_cell, r.cells[:CELLS])] for r in islice(table.rows, _PREVIEW)]
    roles = roles_of_columns(table, layout.text_columns, layout.label_columns, our_places(table))
    columns = {"columns": [*table.columns], "roles": roles}
    return preview | columns | {"rows": rows, "headerRow": table.header_row}


def disputes_of(bench: Workbench) -> Json:
    """The rows in dispute, and how far each two people agree."""
    dataset, project, pairs = bench.dataset, bench.require_work().project, []
    with suppress(HandfulError):  # no row has two people's labels
        pairs = [*map(asdict, agreement_in(project, dataset).pairs)]
    rows = [
        {
            "key": dataset.view.keys[place],
            "text": dataset.texts[place][:TEXT],
            "sides": [[_side(said), names_of(said.answer)] for said in sides],
        }
        for place, sides in islice(dataset.disputes.items(), _DISPUTES)
    ]
    return {"rows": rows, "pairs": pairs, "seen": project.step - 1}


def _labels_of(bench: Workbench) -> list[Json]:
    dataset, answers = bench.dataset, visible_answers(bench)
    given = Counter(label for answer in dataset.answers for label in each_label(answer))
    predicted = dict(zip(answers.labels, answers.chosen.sum(axis=0).tolist(), strict=True))
    return [
        {
            "id": dataset.codebook.require(label).id,
            "name": str(label),
            "parent": parent_of(label),
            "child": str(child_of(label)),
            "description": dataset.labels[label],
            "given": given[label],
            "predicted": predicted.get(str(label), 0),
        }
        for label in sorted(dataset.labels, key=lambda label: str(label).casefold().split(" > "))
    ]


def _tuning_of(bench: Workbench) -> Json:
    tuning, solution = bench.tuning, bench.learned.solution
    state: Json = {"pays": bool(solution and tuning_would_pay(solution.model))}
    state["isInstalled"] = state["pays"] and find_spec("torch") is not None
    if tuning and not (tuning.solution or tuning.error):
        return state | {"running": [*map(asdict, tuning.jobs.running)][-1:]}
    if tuning and bench.tuned:
        since = len(bench.dataset.labelled) - tuning.labelled
        return state | {"on": tuning.labelled, "since": since}
    return state | {"error": in_words(tuning.error) if tuning else ""}


def _teacher_of(bench: Workbench) -> Json:
    dataset, asking = bench.dataset, bench.asking
    agrees = teacher_agreement(dataset, visible_answers(bench)) if dataset.hints else {}
    checks = [is_same for place, is_same in agrees.items() if dataset.answers[place] is not None]
    is_running = asking and asking.is_running
    return {
        "options": asdict(bench.teacher),
        "usual": [USUAL_CALLS, USUAL_CELLS],
        "running": [*map(asdict, asking.jobs.running)][:1] if asking and is_running else None,
        "notices": [
            [in_words(n.message), n.is_warning]
            for n in dict.fromkeys(asking.notices if asking else ())
            if is_running or not n.is_announced
        ],
        "answered": sum(map(dataset.hints.__contains__, dataset.texts)) if dataset.hints else 0,
        "outdated": dataset.outdated_hints,
        "checked": len(checks),
        "withPerson": checks.count(False),
        "withModel": [*agrees.values()].count(False) - checks.count(False),
    }


def _word_for_page(message: str, path: Path) -> str:
    return in_words(message.replace(str(path), path.name))


def _folder_of(project: Path) -> str | None:
    """The folder to show, or None where the project is kept with the uploads."""
    return None if project.is_relative_to(uploads_folder()) else str(project.parent)


def _side(said: Said) -> str:
    return said.author or ("In a sheet" if said.source else "Given here")
