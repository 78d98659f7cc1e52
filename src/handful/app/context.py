"""What the routes share: the workspace, the workbench that a request names, and JSON replies."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

from fastapi import Depends, Request
from fastapi.responses import Response

from handful.app.uploads import discard
from handful.core.errors import HandfulError
from handful.core.progress import shown_by
from handful.insight.reporting.findings import Findings
from handful.workbench.jobs import Jobs
from handful.workbench.workbench import Workbench
from handful.workbench.workspace import Workspace


class Context:
    """The state of the application. `news` counts all changes, so a tab can wait for the next."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.news = workspace, 0
        self.jobs = Jobs(self._note_change)
        self.reports: dict[str, Findings] = {}  # the reports that were shown last, by their ids
        workspace.on_change, workspace.on_close = self._note_change, discard

    @contextmanager
    def counting(self, bench: Workbench) -> Iterator[None]:
        """Take the lock for a workbench's summary, and show the progress of the work on it."""
        with bench.counting, shown_by(self.jobs):
            yield

    def _note_change(self) -> None:
        self.news += 1


async def _context_of(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


Shared = Annotated[Context, Depends(_context_of)]


def _bench_of(shared: Shared, project: str, question: int = 0) -> Workbench:
    bench = shared.workspace.find(project, question)
    if question and bench.work and bench.question != question:
        raise HandfulError("That question has been removed, so nothing was done.")
    return bench


Bench = Annotated[Workbench, Depends(_bench_of)]


class Json(Response):
    """A reply in JSON with ASCII escapes, which can hold a lone surrogate as UTF-8 cannot."""

    media_type = "application/json"

    def render(self, content: Any) -> bytes:
        return json.dumps(content).encode()
