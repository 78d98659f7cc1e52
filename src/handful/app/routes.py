"""The workbench's routes. They serve its own page, and are not an interface for other programs."""

import asyncio
import json
import tempfile
import threading
import time
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from fastapi import Body, FastAPI, Request
from fastapi.responses import FileResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.background import BackgroundTask

from handful.app import files, views
from handful.app.changes import Edit
from handful.app.guards import Private
from handful.core.errors import HandfulError
from handful.storage.project_store import NotSaved
from handful.workflow.workbench.finding import (
    Query,
    answers_of,
    explanation_of,
    found_rows,
    proposed_groups,
)
from handful.workflow.workbench.layout import Layout
from handful.workflow.workbench.workbench import Workbench

_PAGE_ROWS, _WAIT_SECONDS, _LOOK_SECONDS = 50, 2, 0.01


def build_app(bench: Workbench, token: str, port: int) -> FastAPI:
    app = FastAPI(openapi_url=None, default_response_class=_Json)
    app.add_middleware(Private, token=token, port=port)
    news, slow_work = [0], threading.Lock()
    bench.on_change = lambda: news.__setitem__(0, news[0] + 1)

    @app.exception_handler(HandfulError)
    def refused(_: Request, error: HandfulError) -> Response:
        return _Json(
            {"detail": views.in_words(error.message)}, 507 if isinstance(error, NotSaved) else 422
        )

    def state() -> views.Json:
        with bench.lock:
            bench.follow_files()
            return {"news": news[0], **views.state_of(bench)}

    @app.get("/api/state")
    async def changed_state(since: int = -1) -> Response:
        """It waits a little for news."""
        until = time.monotonic() + _WAIT_SECONDS
        while news[0] == since and time.monotonic() < until:
            await asyncio.sleep(_LOOK_SECONDS)
        return _Json(await asyncio.to_thread(state))

    @app.post("/api/upload")
    async def upload(name: str, request: Request, joins: bool = True) -> None:
        files.require_uploadable(int(request.headers.get("content-length", 0)))
        path = await files.uploaded(name, request.stream())
        await asyncio.to_thread(bench.open, path, is_upload=True, joins=joins)

    @app.get("/api/recent")
    def recent() -> Response:
        return _Json(views.recent_of())

    @app.post("/api/open")
    def open_recent(path: Annotated[str, Body(embed=True)]) -> None:
        if not any(path in (each["path"], each["project"]) for each in views.recent_of()):
            raise HandfulError("That is not one of the recent projects.")
        bench.open(Path(path))

    @app.get("/api/preview")
    def preview() -> Response:
        with bench.lock:
            return _Json(views.preview_of(bench))

    @app.post("/api/layout")
    def lay_out(layout: Layout) -> None:
        bench.lay_out(layout)

    @app.post("/api/change")
    def change(edit: Annotated[Edit, Body()]) -> Response:
        with bench.lock:
            if edit.about != views.identity_of(bench):
                reason = "A change was for another sheet. It will be made when that is open again."
                return _Json({"detail": reason}, 409)
            bench.change(edit.make, edit.title(), edit.id)
        return _Json(None)

    @app.post("/api/undo")
    def undo(id: Annotated[str, Body(embed=True)]) -> Response:
        with bench.lock:
            places, now = bench.undo(id), bench.now
            answers = answers_of(now, bench.learned.solution)
            return _Json(views.rows_of(now, answers, places if len(places) == 1 else ()))

    @app.get("/api/queue")
    def queue(audit: bool = False) -> Response:
        with bench.lock:
            return _Json(views.queue_of(bench, audit))

    @app.post("/api/rows")
    def rows(query: Query, start: int = 0) -> Response:
        now = bench.now
        answers = answers_of(now, bench.learned.solution)
        places = found_rows(now, answers, query, bench.require_session).tolist()
        page = views.rows_of(now, answers, places[start : start + _PAGE_ROWS])
        return _Json({"total": len(places), "size": _PAGE_ROWS, "rows": page})

    @app.get("/api/groups")
    def groups(count: int | None = None) -> Response:
        now = bench.now
        with slow_work:
            return _Json(
                views.proposals_of(now, proposed_groups(now, bench.require_session(), count))
            )

    @app.get("/api/fixes")
    def fixes() -> Response:
        return _Json(views.fixes_of(bench.now, bench.learned.solution))

    @app.get("/api/why")
    def why(key: str) -> Response:
        return _Json(asdict(explanation_of(bench.now, bench.learned.solution, key)))

    @app.get("/api/counts")
    def counts(
        by: str | None = None, per: str | None = None, day_first: bool | None = None
    ) -> Response:
        with slow_work:
            summary = bench.results(views.as_control).summary
            return _Json(summary.count(by, per=per, day_first=day_first).to_json())

    @app.get("/download/{kind}")
    def download(
        kind: str, by: str | None = None, per: str | None = None, day_first: bool | None = None
    ) -> Response:
        with slow_work, ExitStack() as stack:
            results, source = bench.results(views.as_control), bench.require_work().path
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            split = {"by": by, "per": per, "day_first": day_first}
            path = files.write_download(results, split, source, kind, folder)
            return FileResponse(
                path, filename=path.name, background=BackgroundTask(stack.pop_all().close)
            )

    app.mount("/", StaticFiles(packages=[("handful.app", "page")], html=True))
    return app


class _Json(Response):
    """In ASCII, which can carry even half an emoji."""

    media_type = "application/json"

    def render(self, content: Any) -> bytes:
        return json.dumps(content).encode()
