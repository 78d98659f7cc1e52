"""The workbench as a web application: its guards, its routes and its page."""

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import Response
from fastapi.staticfiles import StaticFiles
from starlette.requests import ClientDisconnect

from handful.app.context import Context, Json
from handful.app.guards import Private
from handful.app.routes import changing, opening, reporting, reviewing
from handful.app.wording import in_words
from handful.core.errors import HandfulError
from handful.insight.reporting.palette import style_sheet
from handful.storage.project_store import NotSaved
from handful.workbench.jobs import message_of
from handful.workbench.workspace import NotOpen, Workspace

ROUTERS = (opening.router, changing.router, reviewing.router, reporting.router)
# The page drops a change that gets 422. It keeps one that gets another status, to send it again.
_STATUSES = {NotOpen: 409, NotSaved: 507, OSError: 507, HandfulError: 422}


def build_app(workspace: Workspace, token: str, port: int) -> FastAPI:
    app = FastAPI(openapi_url=None, default_response_class=Json)
    app.state.context = Context(workspace)
    app.add_middleware(Private, token=token, port=port)
    for kind in (HandfulError, RequestValidationError, ClientDisconnect, OSError, Exception):
        app.add_exception_handler(kind, _refusal)
    for router in ROUTERS:
        app.include_router(router)

    @app.get("/report.css")
    def report_style() -> Response:
        return Response(style_sheet(), media_type="text/css")

    app.mount("/", StaticFiles(packages=[("handful.app", "page")], html=True))
    return app


def _refusal(_: Request, error: Exception) -> Response:
    """Turn any error into a reply whose `detail` the page can show."""
    if isinstance(error, RequestValidationError | ClientDisconnect):
        error = HandfulError("That could not be read. Check what you typed, or reload the page.")
    status = next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 500)
    return Json({"detail": in_words(message_of(error))}, status)
