"""What the routes share: the workspace, the question that a request names, and the reply."""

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
    """`news` counts the changes of anything, so that a tab can wait for the next one."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.news = workspace, 0
        self.jobs = Jobs(self._note_change)
        self.reports: dict[str, Findings] = {}  # those that were shown last, by their ids
        workspace.on_change, workspace.on_close = self._note_change, discard

    @contextmanager
    def counting(self, bench: Workbench) -> Iterator[None]:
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
    """JSON in ASCII, which can carry even half an emoji."""

    media_type = "application/json"

    def render(self, content: Any) -> bytes:
        return json.dumps(content).encode()
