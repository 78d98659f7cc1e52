"""The routes that open, preview and import files. Those that open one return its `Place`."""

import asyncio
import time
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Body, Request

from handful.app import payloads, uploads
from handful.app.context import Bench, Json, Shared
from handful.app.sheets import sheet_of
from handful.app.state import place_of
from handful.core.answers import AnswerKind
from handful.exchange.locating import title_of
from handful.exchange.request import Request as ImportRequest
from handful.workbench.example import open_example
from handful.workbench.layout import Layout
from handful.workbench.recent import RecentProject, Size, listed_projects
from handful.workbench.revisions import request_of

router = APIRouter(prefix="/api")


@router.get("/recent")
def recent() -> Json:
    return Json([_recent_project(project, size) for project, size in listed_projects()])


def _recent_project(recent: RecentProject, size: Size | None) -> payloads.RecentProject:
    batches = size.batches if size else 1
    return payloads.RecentProject(
        project=recent.key,
        title=title_of(recent.project if batches > 1 else recent.file, batches),
        folder=None if uploads.is_upload(recent.project) else str(recent.project.parent),
        opened=recent.opened,
        size=size._asdict() if size else None,
    )


@router.post("/example")
def example(shared: Shared) -> Json:
    return Json(place_of(open_example(shared.workspace, uploads.uploads_folder() / "example")))


@router.post("/upload")
async def upload(
    shared: Shared,
    request: Request,
    name: str,
    use: Literal["open", "add", "colleague", "codebook"] = "open",
    project: str = "",
    question: int = 0,
    tab: str = "",
    author: str = "",
) -> Json:
    workspace = shared.workspace

    def take(path: Path) -> payloads.Place:
        if use == "open":
            return place_of(workspace.preview(path))
        bench = workspace.find(project, question)
        if use == "add":
            earlier = bench.preview
            bench.preview_file(path)
            if earlier:
                uploads.discard(earlier.path)
        elif use == "codebook":
            bench.import_codebook(path, _new_request(tab))
        else:
            bench.add_file(path, ImportRequest(), _new_request(tab), author.strip())
        return place_of(bench)

    def is_previewed(path: Path) -> bool:
        return any(bench.preview and bench.preview.path == path for bench in workspace.benches)

    uploads.require_uploadable(int(request.headers.get("content-length", 0)))
    async with uploads.keep_upload(name, request.stream(), is_previewed) as path:
        return Json(await asyncio.to_thread(take, path))


@router.get("/sheet")
def sheet(bench: Bench) -> Json:
    with bench.lock:
        return Json(sheet_of(bench))


@router.post("/layout")
def lay_out(bench: Bench, layout: Layout) -> None:
    bench.try_layout(layout)


@router.post("/import")
def accept(bench: Bench, tab: Annotated[str, Body(embed=True)]) -> Json:
    preview = bench.preview
    bench.accept_preview(_new_request(tab))
    if preview and not bench.preview:
        uploads.discard(preview.path)
    return Json(place_of(bench))


@router.post("/cancel")
def cancel(shared: Shared, bench: Bench) -> None:
    if (preview := bench.preview) and bench.work:
        bench.try_layout(None)
        uploads.discard(preview.path)
    elif preview:
        shared.workspace.close_bench(bench)


@router.post("/join")
def join(shared: Shared, bench: Bench, other: Annotated[str, Body(embed=True)]) -> Json:
    """Preview this file as a further batch of the `other` project, and not as a new project."""
    joined = shared.workspace.find(other)
    joined.require_work()
    joined.preview_file(bench.preview.path if bench.preview else bench.path)
    if not bench.work:
        bench.try_layout(None)
        shared.workspace.close_bench(bench)
    return Json(place_of(joined))


@router.post("/whole")
def show_whole(bench: Bench) -> None:
    bench.read_again(shows_all=True)


@router.post("/question")
def add_question(
    shared: Shared, bench: Bench, name: Annotated[str, Body()], kind: Annotated[AnswerKind, Body()]
) -> Json:
    return Json(place_of(shared.workspace.add_question(bench, name, kind)))


def _new_request(tab: str) -> str:
    return request_of(tab, str(time.time_ns()))
