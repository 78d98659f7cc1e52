"""The workbench's routes. They serve its own page, and are not an interface for other programs."""

import asyncio
import json
import re
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import Body, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, Response
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel
from starlette.background import BackgroundTask
from starlette.requests import ClientDisconnect

from handful.actions.summary import columns_of
from handful.app import findings, rows, state, uploads
from handful.app.changes import Edit, Sent
from handful.app.downloads import write_download
from handful.app.guards import Private
from handful.app.wording import as_control, in_words
from handful.core.answers import AnswerKind
from handful.core.errors import HandfulError
from handful.core.progress import shown_by
from handful.exchange.request import Request as Reading
from handful.learning.discover import GroupOptions
from handful.project.project import Project
from handful.project.snapshot import Snapshot
from handful.storage.project_store import NotSaved
from handful.tables.reader import Reader
from handful.teacher.naming import GroupNamer
from handful.teacher.options import TeacherOptions, parse_request_options
from handful.workbench import finding, sharing
from handful.workbench.jobs import Jobs, message_of
from handful.workbench.layout import Layout
from handful.workbench.mixing import Mode
from handful.workbench.revisions import Unseen, request_of
from handful.workbench.teacher import ask_teacher
from handful.workbench.workbench import Workbench

_PAGE_ROWS, _MOST_VALUES, _WAIT_SECONDS, _LOOK_SECONDS = 50, 200, 2, 0.01
_OTHER_SHEET, _REFUSED, _FAULT, _NOT_SAVED = 409, 422, 500, 507


class Search(BaseModel):
    """Which rows to list. Behind a finding, they must also be in its filters and groups."""

    query: finding.Query
    start: int = 0
    asked: findings.Asked | None = None
    column: str = ""
    groups: list[str] = []


class Teacher(BaseModel):
    model: str = ""
    url: str = ""
    column: str = ""
    budget: int | None = None
    request: str = ""  # each option as NAME=VALUE, with spaces between them


class Groups(BaseModel):
    count: int | None = None
    split: list[str] = []
    named: bool = False  # by the teacher


class _OtherSheet(HandfulError):
    pass


def build_app(bench: Workbench, token: str, port: int) -> FastAPI:
    app = FastAPI(openapi_url=None, default_response_class=_Json)
    app.add_middleware(Private, token=token, port=port)
    news, one_at_a_time = [0], threading.Lock()
    bench.on_change = lambda: news.__setitem__(0, news[0] + 1)
    jobs = Jobs(bench.on_change)

    @contextmanager
    def slow_work() -> Iterator[None]:
        with one_at_a_time, shown_by(jobs):
            yield

    for kind in (HandfulError, RequestValidationError, ClientDisconnect, OSError, Exception):
        app.add_exception_handler(kind, _refusal)

    @app.get("/api/state")
    async def changed_state(
        request: Request,
        since: int = -1,
        tab: str = "",
        mode: Mode | None = None,
        holding: str = "",
    ) -> Response:
        """The state, after a short wait for news. With a `mode`, also the next rows to label."""

        def find() -> rows.Json:
            with bench.lock:
                bench.follow_files()
                found = {"news": news[0], "jobs": [*map(asdict, jobs.running)]}
                queue = rows.queue_of(bench, mode, tab, holding) if mode and bench.work else None
                return found | state.state_of(bench, tab) | {"queue": queue, "mode": mode}

        until = time.monotonic() + _WAIT_SECONDS
        while news[0] == since and time.monotonic() < until:
            await asyncio.sleep(_LOOK_SECONDS)
        # A tab that has moved on must not be taken to hold its old row.
        return _Json(None if await request.is_disconnected() else await asyncio.to_thread(find))

    @app.post("/api/change")
    def change(edit: Annotated[Edit, Body()]) -> Response:
        def make(project: Project, dataset: Snapshot) -> None:
            edit.make(Unseen(project, dataset, edit.tab, edit.seen), bench.queue)

        with bench.lock:
            _require_shown(bench, edit.about)
            bench.change(make, edit.title(), request_of(edit.tab, edit.id))
            return _Json({"step": bench.require_work().project.step - 1})

    @app.post("/api/undo")
    def undo(sent: Sent, again: bool = False) -> Response:
        """Undo or redo. If that was one row's label, the reply has the row to show again."""
        with bench.lock:
            _require_shown(bench, sent.about)
            places = bench.undo(sent.tab, request_of(sent.tab, sent.id), again)
            dataset, places = bench.dataset, places if len(places) == 1 else []
            blind = {*dataset.waiting, *bench.queue.reserved(dataset)}
            random = [at for at in places if at in blind]
            found = rows.rows_of(bench, rows.visible_answers(bench), places, random)
            return _Json({"step": bench.require_work().project.step - 1, "rows": found})

    def is_previewed(path: Path) -> bool:
        return bench.preview is not None and bench.preview.path == path

    @app.post("/api/upload")
    async def upload(
        request: Request,
        name: str,
        use: Literal["open", "add", "codebook"] = "open",
        about: str = "",
        tab: str = "",
        author: str = "",
        text: str = "",
        id_column: str | None = None,
    ) -> None:
        def take(path: Path) -> None:
            with bench.lock:
                if use == "open":
                    return bench.open(path, is_upload=True)
                _require_shown(bench, about)
                own = request_of(tab, str(time.time_ns()))
                if use == "codebook":
                    return sharing.import_codebook(bench, path, own)
                asked = Reading(Reader([text] if text else []), id_column=id_column)
                return sharing.add_file(bench, path, author.strip(), asked, own)

        uploads.require_uploadable(int(request.headers.get("content-length", 0)))
        async with uploads.keep_upload(name, request.stream(), is_previewed) as path:
            await asyncio.to_thread(take, path)

    @app.get("/api/recent")
    def recent() -> Response:
        return _Json(state.recent_of())

    @app.post("/api/open")
    def open_recent(path: Annotated[str, Body(embed=True)]) -> None:
        if not any(path == each["path"] for each in state.recent_of()):
            raise HandfulError("That is not one of the recent projects.")
        bench.open(Path(path))

    @app.post("/api/whole")
    def show_whole() -> None:
        bench.read_again(shows_all=True)

    @app.post("/api/question")
    def question(
        name: Annotated[str, Body()], several: Annotated[bool | None, Body()] = None
    ) -> None:
        sharing.show_question(bench, name, None if several is None else AnswerKind(several))

    @app.post("/api/layout")
    def lay_out(layout: Layout) -> None:
        bench.try_layout(layout)

    @app.post("/api/import")
    def accept(tab: Annotated[str, Body(embed=True)]) -> None:
        bench.accept_preview(request_of(tab, str(time.time_ns())))

    @app.post("/api/cancel")
    def cancel() -> None:
        preview = bench.preview
        bench.try_layout(None)
        if preview:
            uploads.discard(preview.path)

    @app.post("/api/tune")
    def tune(wanted: Annotated[bool, Body(embed=True)]) -> None:
        bench.tune() if wanted else bench.drop_tuning()

    @app.get("/api/preview")
    def preview() -> Response:
        with bench.lock:
            return _Json(state.first_rows_of(bench))

    @app.get("/api/disputes")
    def disputes() -> Response:
        with bench.lock:
            return _Json(state.disputes_of(bench))

    @app.post("/api/rows")
    def find_rows(search: Search) -> Response:
        behind, summary = None, search.asked and bench.results(as_control, at_once=True).summary
        if search.asked and summary:
            with slow_work():
                behind = findings.rows_behind(summary, search.asked, search.column, search.groups)
        with bench.lock:
            dataset, answers = bench.dataset, rows.visible_answers(bench)
        places = finding.filter_rows(dataset, answers, search.query, bench.require_session)
        if behind is not None and len(behind) == len(dataset.texts):
            places = places[behind[places]]
        start = max(0, min(search.start, (len(places) - 1) // _PAGE_ROWS * _PAGE_ROWS))
        with bench.lock:
            is_same = bench.dataset.view is dataset.view  # and else the page will ask again
            page = places[start : start + _PAGE_ROWS * is_same].tolist()
            found = rows.rows_of(bench, rows.visible_answers(bench), page)
        return _Json({"total": len(places), "start": start, "size": _PAGE_ROWS, "rows": found})

    @app.get("/api/text")
    def whole_text(key: str) -> Response:
        dataset = bench.dataset
        return _Json(dataset.texts[dataset.view.place_of(key)])

    @app.get("/api/why")
    def why(key: str) -> Response:
        with bench.lock:
            dataset, solution = bench.dataset, bench.solution
            hidden = bench.queue.reserved(dataset)
        place = dataset.view.place_of(key)
        explanation = finding.explanation_of(dataset, solution, place, hidden)
        bench.note_shown([place], dataset.view)
        return _Json(asdict(explanation))

    @app.post("/api/teacher")
    def teacher(named: Teacher) -> None:
        request = parse_request_options(re.split(r"\s+(?=[\w.-]+=)", named.request))
        options = TeacherOptions(
            named.model, named.url, named.column, named.budget, request=request
        )
        ask_teacher(bench, options)

    @app.post("/api/teacher/stop")
    def stop_teacher() -> None:
        if bench.asking:
            bench.asking.stop()

    @app.post("/api/groups")
    def groups(asked: Groups) -> Response:
        dataset = bench.dataset
        namer = GroupNamer(bench.teacher) if asked.named and bench.teacher.model else None
        with slow_work():
            how = GroupOptions(asked.count, asked.split, namer=namer)
            proposed = finding.propose_groups(dataset, bench.require_session(), how)
        return _Json(rows.proposals_of(dataset, proposed))

    @app.get("/api/fixes")
    def fixes() -> Response:
        with bench.lock:
            dataset = bench.dataset
            solution = bench.learned.solution
            step = bench.require_work().project.step
        return _Json(rows.fixes_of(dataset, solution) | {"seen": step - 1})

    @app.get("/api/values")
    def values(column: str) -> Response:
        with bench.lock:
            columns = columns_of(bench.require_work())
        (found,) = columns.split([column], {}, None, None, None).by
        offered = [*(found.ticks or found.groups)]
        return _Json({"values": offered[:_MOST_VALUES], "total": len(offered)})

    @app.get("/api/shares")
    def shares() -> Response:
        with slow_work():
            return _Json(findings.shares_of(bench.results(as_control, at_once=True).summary))

    @app.post("/api/findings")
    def find(asked: findings.Asked) -> Response:
        with slow_work():
            with bench.lock:
                summary, view = bench.results(as_control, at_once=True).summary, bench.dataset.view
            found = summary.findings(**asked.options)
        bench.note_shown(findings.quoted_rows(found), view)
        return _Json(findings.findings_of(found))

    @app.post("/download/{name}")
    def download(name: str, asked: findings.Asked, texts: bool = True) -> Response:
        with slow_work(), ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            path, notices = write_download(bench, name, asked, texts, folder)
            return FileResponse(
                path,
                headers={"Handful-Notices": json.dumps(notices)},
                filename=path.name,
                background=BackgroundTask(stack.pop_all().close),
            )

    app.mount("/", StaticFiles(packages=[("handful.app", "page")], html=True))
    return app


def _require_shown(bench: Workbench, about: str) -> None:
    if about != state.identity_of(bench):
        raise _OtherSheet(
            "A change was for another sheet or question. It will be made when that is open again."
        )


def _refusal(_: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError | ClientDisconnect):
        error = HandfulError("That could not be read. Check what you typed, or reload the page.")
    statuses = {
        _OtherSheet: _OTHER_SHEET,
        NotSaved: _NOT_SAVED,
        OSError: _NOT_SAVED,
        HandfulError: _REFUSED,
    }
    status = next((own for kind, own in statuses.items() if isinstance(error, kind)), _FAULT)
    return _Json({"detail": in_words(message_of(error))}, status)


class _Json(Response):
    """JSON in ASCII, which can carry even half an emoji."""

    media_type = "application/json"

    def render(self, content: Any) -> bytes:
        return json.dumps(content).encode()
