"""All the workbenches that are open. Each browser tab names its project and question."""

import threading
import time
from collections.abc import Callable
from pathlib import Path

from handful.core.answers import AnswerKind
from handful.core.embedded import Embed
from handful.core.errors import HandfulError
from handful.exchange.request import Request, find_question
from handful.storage.project_records import Question
from handful.storage.project_store import is_project
from handful.tables.names import name_key
from handful.teacher.options import TeacherOptions
from handful.workbench.recent import project_key, recent_projects
from handful.workbench.workbench import Workbench

# A workbench that no tab has asked about for this long is closed, to free its memory.
_IDLE_SECONDS = 30


class NotOpen(HandfulError):
    """The project cannot be found just now. The page keeps a change that meets this error."""


class Workspace:
    """One `Workbench` for each open question.

    Workbenches of one project see each other's changes through its file, as separate programs
    would.
    """

    def __init__(self, encoder: str | None, embed: Embed, teacher: TeacherOptions | None = None):
        self._encoder, self._embed, self._teacher = encoder, embed, teacher or TeacherOptions()
        self.on_change: Callable[[], None] = lambda: None
        self.on_close: Callable[[Path], None] = lambda previewed: None
        self.first = ""  # the key of the project that the command named
        self._last_used: dict[Workbench, float] = {}
        self._lock = threading.RLock()

    @property
    def benches(self) -> list[Workbench]:
        return [*self._last_used]

    def open(self, path: Path, request: Request | None = None, question: int = 0) -> Workbench:
        bench = self._new_bench()
        bench.open(path, request, question)
        return self._mark_used(bench)

    def preview(self, path: Path) -> Workbench:
        """Show what importing a file would do. A project's own file is simply opened."""
        if is_project(path):
            return self.open(path)
        bench = self._new_bench()
        bench.preview_file(path)
        return self._mark_used(bench)

    def find(self, project: str, question: int = 0) -> Workbench:
        """Return the workbench of a question, and open it if need be.

        If the project has no such question, another one's is returned.
        """
        with self._lock:
            benches = [bench for bench in reversed(self._last_used) if key_of(bench) == project]
            bench = next((each for each in benches if each.question == question), None)
            if bench is None and benches:
                # A command or another tab may have added the question since the file was read.
                bench, work = benches[0], benches[0].work
                bench.follow_files()
                if work and question in work.store.questions:
                    bench = self.open(bench.path, question=question)
            if bench is None:
                recent = next((each for each in recent_projects() if each.key == project), None)
                if recent is None:
                    raise NotOpen("That project is no longer there, or was never imported.")
                bench = self.open(recent.file, question=question)
            return self._mark_used(bench)

    def add_question(self, bench: Workbench, name: str, kind: AnswerKind) -> Workbench:
        """Add another question about the same texts, and return its workbench."""
        with bench.lock:
            project, old = bench.require_work().store, bench.dataset.question
            name = " ".join(name.split())
            with project.changing("the new question"):
                is_taken = name_key(name) in {*map(name_key, project.outline.columns), ""}
                if is_taken or find_question([*project.questions.values()], [name]):
                    raise HandfulError("Give the question a name that no question or column has.")
                new = Question(0, 0, [name], old.text_columns, kind, hints=old.hints)
                question = project.set_question(new)
        return self.open(bench.path, question=question.id)

    def close_idle(self) -> None:
        """Close idle workbenches, except the one used last and any with a job running."""
        with self._lock:
            since = time.monotonic() - _IDLE_SECONDS
            idle = [bench for bench in self.benches[:-1] if self._last_used[bench] < since]
        for bench in idle:
            if not bench.is_busy:
                self.close_bench(bench)

    def close_bench(self, bench: Workbench) -> None:
        with self._lock:
            self._last_used.pop(bench, None)
        preview = bench.preview
        bench.close()
        if preview:
            self.on_close(preview.path)

    def close(self) -> None:
        for bench in self.benches:
            self.close_bench(bench)

    def _new_bench(self) -> Workbench:
        bench = Workbench(self._encoder, self._embed)
        bench.teacher, bench.on_change = self._teacher, lambda: self.on_change()
        return bench

    def _mark_used(self, bench: Workbench) -> Workbench:
        """Move a workbench to the end of `_last_used`, which is in the order of use."""
        with self._lock:
            self._last_used.pop(bench, None)
            self._last_used[bench] = time.monotonic()
        return bench


def key_of(bench: Workbench) -> str:
    """Return the key of a workbench's project, or "" if it has none."""
    return project_key(path) if (path := bench.project_path) else ""
