"""The open project, the question that is shown, and the model that learns beside the person."""

import threading
from collections import defaultdict
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from handful.core.embedded import Embed
from handful.core.errors import HandfulError, Spelling, counted, in_python
from handful.core.judgements import Judgement
from handful.core.notices import Notice, heard_by, suppress_notices
from handful.project.continuing import project_for
from handful.project.locating import note_opened
from handful.project.project import Project, StepTest
from handful.project.request import Request
from handful.project.snapshot import Snapshot
from handful.project.work import Work
from handful.storage.project_records import Step
from handful.storage.project_store import is_project
from handful.tables.source import stamp_of
from handful.teacher.options import TeacherOptions
from handful.workflow.checkpoints import frozen_encoder, with_encoder_for
from handful.workflow.options import FitOptions
from handful.workflow.session import Session, Solution
from handful.workflow.tasks import frozen_options
from handful.workflow.workbench.asking import Asking
from handful.workflow.workbench.fitting import Fit
from handful.workflow.workbench.layout import Layout
from handful.workflow.workbench.learning import Learned, Learning, Lesson
from handful.workflow.workbench.queue import Queue
from handful.workflow.workbench.reading import Unread, open_for_page
from handful.workflow.workbench.results import Results
from handful.workflow.workbench.revisions import is_from
from handful.workflow.workbench.tuning import Tuning

Edit = Callable[[Project, Snapshot], object]


class Workbench:
    """What all tabs of the page share. Without an `encoder`, a project's own is used."""

    def __init__(self, encoder: str | None, embed: Embed) -> None:
        self.on_change: Callable[[], None] = lambda: None
        self._embed = embed
        self._options = {"encoder": encoder} if encoder else {}
        self.lock = threading.RLock()
        self.revision = 0
        self.work: Work | None = None
        self.unread: Unread | None = None
        self.trouble = ""  # why the project's file cannot be used
        self.notices: list[Notice] = []  # from reading the file
        self.latest_notices: list[Notice] = []  # from the last file that was added
        self.learning: Learning | None = None
        self.tuning: Tuning | None = None
        self.teacher = TeacherOptions()  # as last named
        self.asking: Asking | None = None
        self._queue: Queue | None = None
        self._exposed = defaultdict[Hashable, set[str]](set)  # for each project and question
        self._chosen, self._stamps, self._first_step = FitOptions(), ("", ""), 0
        # Where the project stood when its rows were last drawn. Even a change that is refused takes
        # in the steps of other processes, so the project may be further on.
        self._shown_step = 0
        self._layout_before: Layout | None = None  # if the last change was one of columns
        self._results: tuple[Hashable, Results] | None = None

    def open(self, path: Path, request: Request | None = None, is_upload: bool = False) -> None:
        """Show a sheet or a project. A file that is no table at all changes nothing."""
        with self.lock:
            notices, request = list[Notice](), request or Request()
            with heard_by(notices.append):
                project = project_for(path, is_upload, must_read=is_upload or bool(self.work))
            if self._read(path, project, request, Layout.asked_by(request)):
                self.notices += notices

    def close(self) -> None:
        with self.lock:
            if self.learning:
                self.learning.stop(seconds=3)
            self._stop_asking()
            self.work = self.unread = self.learning = self.tuning = self._layout_before = None
            self.trouble = ""
            self.on_change()

    def lay_out(self, layout: Layout) -> None:
        """Read the unread file, or else the open one, with this layout."""
        with self.lock:
            shown = self.unread or self.require_work()
            in_use = self.layout_in_use if self.work and self.work.path == shown.path else None
            old = in_use or replace(self.layout, sheet=layout.sheet)
            if self._read(shown.path, shown.project, layout.request(old), layout):
                self._layout_before = in_use if old.label_columns == layout.label_columns else None

    def drop_unread(self) -> None:
        with self.lock:
            self.unread = None
            self.on_change()

    def show(self, request: Request, is_whole: bool = False) -> None:
        """Show another question, or all of the project's rows."""
        with self.lock:
            work = self.require_work()
            path = work.project.path if is_whole and work.project.path else work.path
            self._read(path, work.project, request, Layout.asked_by(request))

    @property
    def layout_in_use(self) -> Layout | None:
        return Layout.of(self.work.snapshots[0].question) if self.work else None

    @property
    def layout(self) -> Layout:
        return self.unread.layout if self.unread else self.layout_in_use or Layout()

    def follow_files(self) -> None:
        """Take in what has changed in the sheet, and what commands have saved in the project."""
        with self.lock:
            work = self.work
            if work is None or self._stamps == (stamps := _stamps_of(work.path, work.project)):
                return
            is_saved_again = self._stamps[0] != stamps[0]
            self._stamps, self.trouble = stamps, ""
            try:
                work.project.refresh()
            except HandfulError as error:
                self.trouble = error.message
                self.on_change()
                return
            if is_saved_again and work.path.is_file():
                if self._read_again():
                    news = f"{work.path.name} changed on disk, and was read again."
                    self.notices.append(Notice(news, is_warning=False))
            elif work.project.step != self._shown_step:
                self._catch_up()

    def change(self, edit: Edit, title: str, request: str = "") -> None:
        """Make an edit as one step, unless this `request` has been made already."""
        with self.lock:
            self.follow_files()
            work = self.require_work()
            project, rows = work.project, len(work.project.rows)
            with project.changing(title, work.snapshots[0].question.id, request):
                is_behind = project.step != self._shown_step
                if not (request and request in project.requests):
                    edit(project, (replace(work) if is_behind else work).snapshots[0])
            self._layout_before = None
            self._catch_up() if is_behind or len(project.rows) != rows else self._relearn()

    def undo(self, tab: str = "", request: str = "", again: bool = False) -> list[int]:
        """Take back the tab's last change or, `again`, its last undo. It gives the rows' places."""
        with self.lock:
            work, layout = self.require_work(), self.layout
            if (before := self._layout_before) and not again:
                self._read(work.path, work.project, before.request(layout), before)
                return []
            if request and request in work.project.requests:
                return []
            project, now, rows = work.project, work.snapshots[0], len(work.project.rows)
            move = project.redo if again else project.undo
            step = move(now.question.id, request, self._is_own(tab)).step
            is_behind = project.step != self._shown_step + 1
            self._catch_up() if is_behind or len(project.rows) != rows else self._relearn()
            keys = {r.row for r in project.log if r.step == step and isinstance(r, Judgement)}
            return [self.now.view.places[key] for key in keys if key in self.now.view.places]

    def undoable(self, tab: str) -> tuple[str | None, str | None]:
        """What an undo would take back, and what a redo would make again."""
        project, asked = self.require_work().project, (self.now.question.id, self._is_own(tab))
        last, undone = project.next_to_undo(*asked), project.next_to_redo(*asked)
        title = "the change of columns" if self._layout_before else last.title if last else None
        return title, undone[1].title if undone else None

    def require_work(self) -> Work:
        if self.work is None:
            raise HandfulError(self.unread.problem if self.unread else "No sheet is open.")
        return self.work

    @property
    def now(self) -> Snapshot:
        with self.lock:
            return self.require_work().snapshots[0]

    @property
    def queue(self) -> Queue:
        assert self.require_work() and self._queue
        return self._queue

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
        """The latest solve, without its answers if their labels have changed since."""
        learned = self.learning.learned if self.learning else Learned()
        is_current = self.work and _codes_of(self.now).issuperset(learned.codes)
        return learned if is_current else replace(learned, solution=None)

    @property
    def tuned(self) -> Solution | None:
        """The tuned model's answers, until the codebook changes."""
        is_current = self.tuning and self.tuning.codes == _codes_of(self.now)
        return self.tuning.solution if self.tuning and is_current else None

    @property
    def solution(self) -> Solution | None:
        return self.tuned or self.learned.solution

    def tune(self) -> None:
        with self.lock:
            if self.tuning and not (self.tuning.solution or self.tuning.error):
                return
            now, tune = self.now, self.results().tune
            self.tuning = Tuning(
                tune,
                now.texts,
                len(now.known),
                _codes_of(now),
                self._embed,
                lambda: self.on_change(),
            )
            self.on_change()

    def drop_tuning(self) -> None:
        with self.lock:
            self.tuning = None
            self.on_change()

    def results(self, spelling: Spelling = in_python, at_once: bool = False) -> Results:
        """The counts and downloads. `at_once`, a recent fit may answer the unlabelled rows."""
        with self.lock:
            self.follow_files()
            work, learning = self.require_work(), self.learning
            assert learning
            lesson = (at_once and learning.stand_in) or learning.lesson
            key = self.revision, lesson.revision, spelling
            if self._results is None or self._results[0] != key:
                warnings = [notice.message for notice in self.notices if notice.is_warning]
                self._results = key, Results(work, lesson.fit, warnings, spelling)
            return self._results[1]

    def _is_own(self, tab: str) -> StepTest:
        """Which steps a tab may undo: its own, and any from before the project was opened."""

        def is_own(step: Step) -> bool:
            return not tab or step.step < self._first_step or is_from(tab, step)

        return is_own

    def _stop_asking(self) -> None:
        if self.asking:
            self.asking.stop()
        self.asking = None

    def _catch_up(self) -> None:
        work = self.require_work()
        is_known = work.project.questions.keys() >= work.views.keys()
        has_rows = work.project.rows.keys() >= work.snapshots[0].view.places.keys()
        self._relearn() if is_known and has_rows and not work.is_whole else self._read_again()

    def _read_again(self) -> bool:
        work = self.require_work()
        return self._read(work.path, work.project, Request(), self.layout)

    def _read(self, path: Path, project: Project, request: Request, asked: Layout) -> bool:
        """Read the rows, and say whether that worked. If not, the reading before stays in use."""
        old, notices = self.work, list[Notice]()
        stamps = _stamps_of(path, project)  # first, so that a save during the reading is noticed
        try:
            with heard_by(notices.append):
                work = open_for_page(project, path, replace(request, options=self._options))
        except HandfulError as error:
            self.unread = Unread(path, project, asked, error.message)
            self.on_change()
            return False
        self.work, self.unread, self._layout_before, self.trouble = work, None, None, ""
        self._stamps, self.notices, now = stamps, [*dict.fromkeys(notices)], self.now
        self.latest_notices, self._shown_step = [], project.step
        if now.elsewhere:
            earlier = f"{counted(len(now.elsewhere), 'labelled row')} of earlier sheets teach too."
            self.notices.append(Notice(earlier, is_warning=False))
        if project.path:
            note_opened(project.path, path, now.view.sheet)
        before = old.snapshots[0] if old and old.project.path == project.path else None
        self._queue = Queue(project, now, self._exposed[project.path, now.question.id])
        if before is None or before.question.id != now.question.id:
            self._stop_asking()
        if before is None:
            self._first_step = project.step
        is_same = before and before.texts == now.texts
        self._relearn() if is_same and self.learning else self._start_learning()
        return True

    def _start_learning(self) -> None:
        work = self.require_work()
        texts, asked = work.snapshots[0].texts, work.options_for(work.snapshots[0])

        def start() -> Session:
            with heard_by(lambda notice: self.notices.append(notice)):
                self._chosen = options = with_encoder_for(texts, frozen_options(asked))
                encoder = frozen_encoder(options, texts, self._embed)
            return Session(encoder, texts, options.settings(), self._embed, asked.get("clean"))

        if self.learning:
            self.learning.stop()
        self.revision, self.tuning = self.revision + 1, None
        self.learning = Learning(start, self._lesson(), lambda: self.on_change())
        self.on_change()

    def _relearn(self) -> None:
        assert self.learning is not None
        self.work = replace(self.require_work())  # with new snapshots
        self._shown_step = self.work.project.step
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
        excluded = {*now.skipped, *now.waiting, *self.queue.reserved(now)}
        fit = Fit(self.require_work(), self.require_session, lambda: self._chosen)
        return Lesson(self.revision, examples, labelled, excluded, _codes_of(now), fit)


def _stamps_of(path: Path, project: Project) -> tuple[str, str]:
    sheet = "" if is_project(path) else stamp_of(path)
    return sheet, stamp_of(project.path) if project.path else ""


def _codes_of(now: Snapshot) -> set[Hashable]:
    book = now.codebook
    return {(now.question.id, book.require(label).id, label) for label in now.labels}
