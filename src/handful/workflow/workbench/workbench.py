"""The open sheet, its project and its model, kept in step. Any thread may call it."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from handful.core.embedded import Embed
from handful.core.errors import HandfulError, Spelling, counted, in_python
from handful.core.judgements import Judgement
from handful.core.notices import Notice, heard_by, suppress_notices
from handful.project.continuing import project_for
from handful.project.locating import note_opened
from handful.project.opening import open_project, open_sheet
from handful.project.project import Project
from handful.project.request import Request
from handful.project.snapshot import Snapshot
from handful.project.work import Work
from handful.storage.project_store import is_project
from handful.tables.source import stamp_of
from handful.workflow.checkpoints import frozen_encoder, with_encoder_for
from handful.workflow.options import FitOptions
from handful.workflow.session import Session
from handful.workflow.tasks import frozen_options, keep_options
from handful.workflow.workbench.layout import Layout
from handful.workflow.workbench.learning import Learned, Learning, Lesson
from handful.workflow.workbench.results import Results

Edit = Callable[[Project, Snapshot], None]


class Workbench:
    def __init__(
        self, encoder: str | None, embed: Embed, on_change: Callable[[], None] = lambda: None
    ) -> None:
        """Without an `encoder`, a project's own is used. `on_change` hears all news."""
        self.on_change, self._embed = on_change, embed
        self._options = {"encoder": encoder} if encoder else {}
        self.lock = threading.RLock()
        self.path: Path | None = None
        self.layout, self.revision = Layout(), 0
        self.problem = ""  # why the file cannot be read as the layout says
        self.trouble = ""  # why the project's file cannot be used
        self.notes: list[str] = []
        self._warnings: list[str] = []  # those of the notes that the counts carry too
        self.project: Project | None = None
        self.work: Work | None = None
        self.learning: Learning | None = None
        self._chosen, self._stamps = FitOptions(), ("", "")
        self._layout_before: Layout | None = None  # if the last change was one of columns
        self._results: tuple[int, Results] | None = None

    def open(
        self,
        path: Path,
        request: Request | None = None,
        is_upload: bool = False,
        joins: bool = False,
    ) -> None:
        """If it `joins`, a sheet like the one in use goes into the same project."""
        with self.lock:
            notices = list[Notice]()
            with heard_by(notices.append):
                project = project_for(
                    path, self.work if joins else None, is_upload, bool(self.work)
                )
            self.close()
            self.path, self.project = path, project
            if not self._read(request or Request()):
                self.layout = Layout.asked_by(request or Request())
            self.notes += [notice.message for notice in notices]

    def close(self) -> None:
        with self.lock:
            if self.learning:
                self.learning.stop(seconds=3)
            self.path = self.project = self.work = self.learning = self._layout_before = None
            self.trouble = ""

    def lay_out(self, layout: Layout) -> None:
        with self.lock:
            if self.project is None:
                raise HandfulError("No sheet is open. Open one first.")
            old = self.layout_in_use or replace(self.layout, sheet=layout.sheet)
            if self._read(layout.request(old)):
                self._layout_before = old if old.text_columns else None
            else:
                self.layout = layout

    @property
    def layout_in_use(self) -> Layout | None:
        return Layout.of(self.work.snapshots[0].question) if self.work else None

    def follow_files(self) -> None:
        """Take in what has changed in the sheet, and what commands have saved in the project."""
        with self.lock:
            if self.project is None or self.path is None or self._stamps == self._stamps_now():
                return
            step, is_saved_again = self.project.step, self._stamps[0] != self._stamps_now()[0]
            self._stamps, self.trouble = self._stamps_now(), ""
            try:
                if self.work:
                    self.project.refresh()
            except HandfulError as error:
                self.trouble = error.message
                self.on_change()
                return
            if is_saved_again and self.path.is_file():
                if self._read(Request()):
                    self.notes.append(f"{self.path.name} changed on disk, and was read again.")
            elif self.project.step != step:
                self._catch_up()

    def change(self, edit: Edit, title: str, request: str = "") -> None:
        with self.lock:
            self.follow_files()
            work = self.require_work()
            project, step = work.project, work.project.step
            with project.changing(title, work.snapshots[0].question.id, request):
                is_behind = project.step != step
                if not (request and request in project.requests):
                    edit(project, (replace(work) if is_behind else work).snapshots[0])
            self._layout_before = None
            self._catch_up() if is_behind else self._changed()

    def undo(self, request: str = "") -> list[int]:
        """It gives the places of the rows that changed."""
        with self.lock:
            work, layout = self.require_work(), self.layout_in_use
            assert layout is not None
            if self.problem and self.layout != layout:  # a choice that was refused
                self.problem, self.layout = "", layout
                self.on_change()
                return []
            if before := self._layout_before:
                self._read(before.request(layout))
                self._layout_before = None
                return []
            if request and request in work.project.requests:
                return []
            now = work.snapshots[0]
            step = work.project.undo(now.question.id, request).step
            self._changed()
            keys = {r.row for r in work.project.log if r.step == step and isinstance(r, Judgement)}
            return [now.view.places[key] for key in keys if key in now.view.places]

    @property
    def next_to_undo(self) -> str | None:
        work = self.require_work()
        step = work.project.next_to_undo(work.snapshots[0].question.id)
        return "the change of columns" if self._layout_before else step.title if step else None

    def require_work(self) -> Work:
        if self.work is None:
            raise HandfulError(self.problem or "No sheet is open. Open one first.")
        return self.work

    @property
    def now(self) -> Snapshot:
        with self.lock:
            return self.require_work().snapshots[0]

    def require_session(self) -> Session:
        learning = self.learning
        if learning is None or learning.session is None:
            raise HandfulError(
                (learning and learning.error)
                or "The sheet is still being read. Try again in a moment."
            )
        return learning.session

    @property
    def learned(self) -> Learned:
        return self.learning.learned if self.learning else Learned()

    def results(self, spelling: Spelling = in_python) -> Results:
        with self.lock:
            self.follow_files()
            if self._results is None or self._results[0] != self.revision:
                work, session = self.require_work(), self.require_session
                made = Results(work, session, lambda: self._chosen, self._warnings, spelling)
                self._results = self.revision, made
            return self._results[1]

    def _stamps_now(self) -> tuple[str, str]:
        assert self.path is not None and self.project is not None
        sheet = "" if is_project(self.path) else stamp_of(self.path)
        return sheet, stamp_of(self.project.path) if self.project.path else ""

    def _catch_up(self) -> None:
        work = self.require_work()
        known = work.project.questions.keys() >= work.views.keys()
        self._changed() if known and not work.is_whole else self._read(Request())

    def _read(self, request: Request) -> bool:
        """A reading that fails leaves the one before it in use."""
        assert self.path is not None and self.project is not None
        project, old, notices = self.project, self.work, list[Notice]()
        request, self._stamps = replace(request, options=self._options), self._stamps_now()
        try:
            with heard_by(notices.append):
                work = _open_for_page(project, self.path, request)
        except HandfulError as error:
            self.problem = error.message
            self.on_change()
            return False
        self.work, now = work, work.snapshots[0]
        self.problem, self.layout = "", Layout.of(now.question)
        self.notes = [*dict.fromkeys(notice.message for notice in notices)]
        self._warnings = [notice.message for notice in notices if notice.is_warning]
        if now.elsewhere:
            self.notes.append(
                f"{counted(len(now.elsewhere), 'labelled row')} of earlier sheets teach too."
            )
        if project.path:
            note_opened(project.path, self.path, now.view.sheet)
        is_same = old and old.snapshots[0].texts == now.texts
        self._changed() if is_same and self.learning else self._start_learning()
        return True

    def _start_learning(self) -> None:
        work = self.require_work()
        texts, asked = work.snapshots[0].texts, work.options_for(work.snapshots[0])

        def start() -> Session:
            with heard_by(lambda notice: self.notes.append(notice.message)):
                self._chosen = options = with_encoder_for(texts, frozen_options(asked))
                encoder = frozen_encoder(options, texts, self._embed)
            return Session(encoder, texts, options.settings(), self._embed)

        if self.learning:
            self.learning.stop()
        self.revision += 1
        self.learning = Learning(start, self._lesson(), lambda: self.on_change())
        self.on_change()

    def _changed(self) -> None:
        assert self.learning is not None
        self.work = replace(self.require_work())  # with new snapshots
        if self.learning.error:  # its thread has ended
            self._start_learning()
            return
        self.revision += 1
        self.learning.learn(self._lesson())
        self.on_change()

    def _lesson(self) -> Lesson:
        now, examples = self.now, None
        with suppress(HandfulError), suppress_notices():  # there is too little to learn from
            examples = now.training_data(pool=False).examples
        labelled = [place for place, answer in enumerate(now.answers) if answer is not None]
        return Lesson(self.revision, examples, labelled, {*now.skipped, *now.waiting})


def _open_for_page(project: Project, path: Path, request: Request) -> Work:
    """With one question, which the project will show again."""
    with project.changing(f"reading {path.name}"):
        if not is_project(path):
            work = open_sheet(project, path, request).with_one_question()
        elif request.reader.label_columns or project.outline.question not in project.questions:
            work = open_project(project, request).with_one_question()
        else:
            shown = project.questions[project.outline.question].label_columns
            work = open_project(
                project, replace(request, reader=replace(request.reader, label_columns=shown))
            )
        (now,) = work.snapshots
        if not any(now.texts):
            raise HandfulError(
                f"{path.name} has no row with a text. Choose another column or sheet."
            )
        project.set_outline(project.outline._replace(question=now.question.id))
        keep_options(work)
    return replace(work, request=Request(options=request.options))
