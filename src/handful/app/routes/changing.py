"""The routes for the state, and for what changes it: edits, undo, tuning and the teacher."""

import asyncio
import re
import time
from typing import Annotated

from fastapi import APIRouter, Body, Request
from pydantic import BaseModel

from handful.app import payloads
from handful.app.changes import Edit, Sent
from handful.app.context import Bench, Context, Json, Shared
from handful.app.findings import raw_chart
from handful.app.rows import queue_of, row_changed_by, rows_of
from handful.app.state import place_of, preview_kind, work_of
from handful.app.uploads import UPLOAD_BYTES
from handful.app.wording import in_words
from handful.core.errors import HandfulError
from handful.project.project import Project
from handful.project.snapshot import Snapshot
from handful.teacher.options import TeacherOptions, parse_request_options
from handful.workbench.mixing import Mode
from handful.workbench.revisions import Unseen, request_of
from handful.workbench.teacher import ask_teacher

router = APIRouter(prefix="/api")
_WAIT_SECONDS, _POLL_SECONDS = 2, 0.01


class Teacher(BaseModel):
    model: str = ""
    url: str = ""
    column: str = ""
    budget: int | None = None
    request: str = ""  # each option as NAME=VALUE, with spaces between them


@router.get("/state")
async def changed_state(
    shared: Shared,
    request: Request,
    project: str = "",
    question: int = 0,
    since: int = -1,
    tab: str = "",
    mode: Mode | None = None,
    current_key: str = "",
) -> Json:
    """Return the state, after waiting briefly for it to change from the `news` given as `since`.

    With a `mode`, it includes the rows to label after the one that the tab shows, `current_key`.
    """
    until = time.monotonic() + _WAIT_SECONDS
    while shared.news == since and time.monotonic() < until:
        await asyncio.sleep(_POLL_SECONDS)
    # A tab that has given up this request may show another row by now, so ignore its old one.
    if await request.is_disconnected():
        return Json(None)
    return Json(
        await asyncio.to_thread(_state_of, shared, project, question, tab, mode, current_key)
    )


def _state_of(
    shared: Context, project: str, question: int, tab: str, mode: Mode | None, current_key: str
) -> payloads.State:
    state = payloads.State(
        news=shared.news,
        jobs=[{"title": job.title, "done": job.done} for job in [*shared.jobs.running]],
        upload_bytes=UPLOAD_BYTES,
        first_project=shared.workspace.first,
        place=None,
        problem="",
        preview=None,
        work=None,
        labelling=None,
    )
    if not project:
        return state
    try:
        bench = shared.workspace.find(project, question)
    except HandfulError as error:
        state["problem"] = in_words(error.message)
        return state
    shared.workspace.close_idle()
    with bench.lock:
        bench.follow_files()
        state["news"], state["place"] = shared.news, place_of(bench)
        state["preview"], state["work"] = preview_kind(bench), work_of(bench, tab)
        if mode and bench.work:
            place = bench.dataset.view.places.get(current_key)
            state["labelling"] = {
                "mode": mode,
                "queue": queue_of(bench, mode, tab, current_key),
                "current": None if place is None else rows_of(bench, [place], {place})[0],
                "raw_chart": raw_chart(bench),
            }
    return state


@router.post("/change")
def change(bench: Bench, edit: Annotated[Edit, Body()]) -> Json:
    def make(project: Project, dataset: Snapshot) -> None:
        edit.make(Unseen(project, dataset, edit.tab, edit.seen), bench.queue)

    with bench.lock:
        bench.follow_files()
        bench.change(make, edit.title(bench.dataset), request_of(edit.tab, edit.id))
        return Json(payloads.Saved(step=bench.require_work().project.step - 1))


@router.post("/undo")
def undo(bench: Bench, sent: Sent, again: bool = False) -> Json:
    """Undo or redo. If that was one row's label, the reply has the row to show again."""
    with bench.lock:
        step = bench.undo(sent.tab, request_of(sent.tab, sent.id), again)
        undone = payloads.Undone(
            step=bench.require_work().project.step - 1,
            undone_step=step.step if step else None,
            title=step.title if step else "",
            row=row_changed_by(bench, step) if step else None,
        )
    return Json(undone)


@router.post("/tune")
def tune(bench: Bench, wanted: Annotated[bool, Body(embed=True)]) -> None:
    if wanted:
        bench.tune()
    else:
        bench.drop_tuning()


@router.post("/teacher")
def start_teacher(bench: Bench, named: Teacher) -> None:
    request = parse_request_options(re.split(r"\s+(?=[\w.-]+=)", named.request))
    options = TeacherOptions(named.model, named.url, named.column, named.budget, request=request)
    ask_teacher(bench, options)


@router.post("/teacher/stop")
def stop_teacher(bench: Bench) -> None:
    if bench.asking:
        bench.asking.stop()
        bench.on_change()
