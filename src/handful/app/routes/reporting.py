"""The routes for the shares, the report and the downloads."""

import json
import secrets
import tempfile
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from fastapi import APIRouter
from fastapi.responses import FileResponse
from starlette.background import BackgroundTask

from handful.app.context import Bench, Json, Shared
from handful.app.downloads import ReportRequest, write_download
from handful.app.findings import link_to_rows, quoted_rows, report_of, shares_of
from handful.app.wording import as_control, in_words

router = APIRouter(prefix="/api")
_KEPT_REPORTS = 8


@router.get("/shares")
def shares(shared: Shared, bench: Bench) -> Json:
    with shared.counting(bench):
        with bench.lock:
            summary, link = bench.results(as_control, at_once=True).summary, link_to_rows(bench)
        return Json(shares_of(summary, link))


@router.post("/report")
def report(shared: Shared, bench: Bench, wanted: ReportRequest) -> Json:
    with shared.counting(bench):
        with bench.lock:
            summary, view = bench.results(as_control, at_once=True).summary, bench.dataset.view
            link = link_to_rows(bench, wanted.asked)
            if bench.learning:
                bench.learning.hurry()
        findings = summary.findings(**wanted.asked.model_dump(), quotes=wanted.with_texts)
    findings = replace(
        findings,
        cautions=(*map(in_words, findings.cautions),),
        notices=(*map(in_words, findings.notices),),
    )
    bench.note_shown(quoted_rows(findings), view)
    report_id = secrets.token_hex(8)
    shared.reports = dict([*shared.reports.items(), (report_id, findings)][-_KEPT_REPORTS:])
    return Json(report_of(findings, report_id, link))


@router.post("/download/{name}")
def download(shared: Shared, bench: Bench, name: str, wanted: ReportRequest) -> FileResponse:
    with shared.counting(bench), ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        shown = shared.reports.get(wanted.report)
        path, notices = write_download(bench, name, wanted, shown, folder)
        return FileResponse(
            path,
            headers={"Handful-Notices": json.dumps(notices)},
            filename=path.name,
            background=BackgroundTask(stack.pop_all().close),
        )
