"""The open project, the question that is shown, and the model that learns beside the person."""

import threading
from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

from handful.actions.tasks import fit_options, frozen_options
from handful.core.atomic import version_of
from handful.core.embedded import Embed
from handful.core.errors import HandfulError, Spelling, counted, in_python
from handful.core.judgements import Judgement
from handful.core.notices import Notice, heard_by, suppress_notices
from handful.core.preparation import Preparation
from handful.exchange.continuing import project_for
from handful.exchange.intake import keeping_private
from handful.exchange.locating import note_opened, place_for
from handful.exchange.request import Request
from handful.exchange.work import Work
from handful.learning.checkpoints import frozen_encoder, with_encoder_for
from handful.learning.session import Session, Solution
from handful.project.project import Project, StepTest
from handful.project.snapshot import Snapshot
from handful.project.view import View
from handful.storage.project_records import Step
from handful.storage.project_store import is_project
from handful.tables.reader import Reader
from handful.teacher.options import TeacherOptions
from handful.workbench.asking import Asking
from handful.workbench.fitting import Fit
from handful.workbench.layout import Layout
from handful.workbench.learning import Learned, Learning, Lesson
from handful.workbench.queue import Queue
from handful.workbench.reading import Preview, import_for_page, open_for_page, preview_of
from handful.workbench.results import Results
from handful.workbench.revisions import is_from
from handful.workbench.tuning import Tuning

Edit = Callable[[Project, Snapshot], object]
Reading = Callable[[Project, Path, Request], Work]


class Workbench:
    """What all tabs of the page share. Without an `encoder`, a project's own is used."""

    def __init__(self, encoder: str | None, embed: Embed) -> None:
        self.on_change: Callable[[], None] = lambda: None
        self._embed = embed
        self._options = {"encoder": encoder} if encoder else {}
        self.lock = threading.RLock()
        self.revision = 0
        self.work: Work | None = None
        self.preview: Preview | None = None
        self.trouble = ""  # why the project's file cannot be used
        self.notices: list[Notice] = []  # from reading the file
        self.latest_notices: list[Notice] = []  # from the last file that was added
        self.learning: Learning | None = None
        self.tuning: Tuning | None = None
        self.teacher = TeacherOptions()  # as last named
        self.asking: Asking | None = None
        self._queue: Queue | None = None
        self._path, self._shows_all = Path(), False  # the file that was opened
        self._versions, self._first_step = ("", ""), 0
        self._read_from: object = None  # what of the project the rows in view depend on
        self._read_as: object = None  # what the vectors in memory depend on
        # Where the project stood when its rows were last drawn. Even a change that is refused takes
        # in the steps of other processes, so the project may be further on.
        self._shown_step = 0
        self._results: tuple[Hashable, Results] | None = None

    def open(self, path: Path, request: Request | None = None, is_upload: bool = False) -> None:
        """Show a sheet or a project. An upload that has no project yet is only previewed."""
        with self.lock:
            notices, request = list[Notice](), request or Request()
            with heard_by(notices.append):
                project = project_for(path, is_upload)
            if project is None and is_upload:
                with suppress_notices():
                    if not Reader().table(path).size:
                        raise HandfulError(f"{path.name} has no rows. Choose another file.")
                self.preview = preview_of(Project(place_for(path)), path, request, Layout())
                self.on_change()
            elif self._read(path, project or Project(place_for(path)), request):
                self.notices += notices

    def close(self) -> None:
        with self.lock:
            if self.learning:
                self.learning.stop(seconds=3)
            self._stop_asking()
            self.work = self.preview = self.learning = self.tuning = None
            self.trouble = ""
            self.on_change()

    def try_layout(self, layout: Layout | None) -> None:
        """Preview the file with another layout, or stop previewing. The project does not change."""
        with self.lock:
            if layout is None:
                self.preview = None
            else:
                shown = self.preview or self.require_work()
                self.preview = preview_of(
                    shown.project, shown.path, layout.request(self.layout), layout
                )
            self.on_change()

    def accept_preview(self, request: str = "") -> None:
        """Import the file as it is previewed. A change of one question's layout can be undone."""
        with self.lock:
            if (preview := self.preview) is None:
                return
            if preview.problem:
                raise HandfulError(preview.problem)
            is_open = self.work is not None and self.work.store is preview.project
            old, new = Layout.of(self.dataset.question) if is_open else Layout(), preview.layout
            is_same = is_open and (old.sheet, old.label_columns) == (new.sheet, new.label_columns)

            def read(project: Project, _: Path, asked: Request) -> Work:
                page = self.dataset.question.id if is_same else 0
                with (
                    keeping_private(project),
                    project.changing("the change of columns", page, request),
                ):
                    return import_for_page(project, preview.path, asked)

            self._read(
                self._path if is_open else preview.path, preview.project, preview.request, read
            )

    def read_again(self, shows_all: bool = False) -> bool:
        with self.lock:
            self._shows_all |= shows_all
            read = partial(open_for_page, shows_all=self._shows_all)
            return self._read(self._path, self.require_work().store, Request(), read)

    @property
    def layout(self) -> Layout:
        if self.preview:
            return self.preview.layout
        return Layout.of(self.dataset.question) if self.work else Layout()

    def follow_files(self) -> None:
        """Take in what has changed in the sheet, and what commands have saved in the project."""
        with self.lock:
            work = self.work
            if work is None or self._versions == (versions := _versions_of(self._path, work.store)):
                return
            is_saved_again = self._versions[0] != versions[0]
            self._versions, self.trouble = versions, ""
            try:
                work.store.refresh()
            except HandfulError as error:
                self.trouble = error.message
                self.on_change()
                return
            if is_saved_again and self._path.is_file():
                if self.read_again():
                    news = f"{self._path.name} changed on disk, and was read again."
                    self.notices.append(Notice(news, is_warning=False))
            elif work.store.step != self._shown_step:
                self._catch_up()

    def change(self, edit: Edit, title: str, request: str = "") -> None:
        """Make an edit as one step, unless this `request` has been made already."""
        with self.lock:
            self.follow_files()
            work = self.require_work()
            with (project := work.store).changing(title, work.dataset.question.id, request):
                if not (request and request in project.requests):
                    is_behind = project.step != self._shown_step
                    edit(project, (replace(work) if is_behind else work).dataset)
            self._catch_up()

    def note_shown(self, places: Iterable[int], view: View) -> None:
        """Record that these rows' predictions are shown. If that fails, they must not be sent."""
        with self.lock:
            keys = (view.keys[place] for place in places)
            self.require_work().store.note_shown(self.dataset.question.id, keys)

    def undo(self, tab: str = "", request: str = "", again: bool = False) -> list[int]:
        """Take back the tab's last change or, `again`, its last undo. It gives the rows' places."""
        with self.lock:
            project = self.require_work().store
            if request and request in project.requests:
                return []
            move = project.redo if again else project.undo
            step = move(self.dataset.question.id, request, self._is_own(tab)).step
            self._catch_up()
            keys = {r.row for r in project.log if r.step == step and isinstance(r, Judgement)}
            return [
                self.dataset.view.places[key] for key in keys if key in self.dataset.view.places
            ]

    def undoable(self, tab: str) -> tuple[str | None, str | None]:
        """What an undo would take back, and what a redo would make again."""
        project, asked = self.require_work().store, (self.dataset.question.id, self._is_own(tab))
        last, undone = project.next_to_undo(*asked), project.next_to_redo(*asked)
        return last.title if last else None, undone[1].title if undone else None

    def require_work(self) -> Work:
        if self.work is None:
            raise HandfulError((self.preview and self.preview.problem) or "No sheet is open.")
        return self.work

    @property
    def dataset(self) -> Snapshot:
        with self.lock:
            return self.require_work().dataset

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
        is_current = self.work and _codes_of(self.dataset).issuperset(learned.codes)
        return learned if is_current else replace(learned, solution=None)

    @property
    def tuned(self) -> Solution | None:
        """The tuned model's answers, until the codebook changes."""
        is_current = self.tuning and self.tuning.codes == _codes_of(self.dataset)
        return self.tuning.solution if self.tuning and is_current else None

    @property
    def solution(self) -> Solution | None:
        return self.tuned or self.learned.solution

    def tune(self) -> None:
        with self.lock:
            if self.tuning and not (self.tuning.solution or self.tuning.error):
                return
            dataset, tune = self.dataset, self.results().tune
            self.tuning = Tuning(
                tune,
                dataset.texts,
                len(dataset.labelled),
                _codes_of(dataset),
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
                self._results = (
                    key,
                    Results(
                        work, lesson.fit, self.queue.reserved(self.dataset), warnings, spelling
                    ),
                )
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
        is_same = self._read_from == _rows_of(self.require_work())
        self._relearn() if is_same else self.read_again()

    def _read(
        self, path: Path, project: Project, request: Request, read: Reading = open_for_page
    ) -> bool:
        """Read the rows, and say whether that worked. If not, the reading before stays in use."""
        old, notices = self.work, list[Notice]()
        versions = _versions_of(path, project)  # first, so that a save meanwhile is noticed
        try:
            with heard_by(notices.append):
                work = read(project, path, replace(request, options=self._options))
        except HandfulError as error:
            is_open = old and old.store is project
            layout = self.layout if is_open else Layout.asked_by(request)
            self.preview = Preview(path, project, request, layout, error.message)
            self.on_change()
            return False
        self.work, self.preview, self.trouble, self._path = work, None, "", path
        self._versions, self.notices, dataset = versions, [*dict.fromkeys(notices)], self.dataset
        self.latest_notices, self._read_from = [], _rows_of(work)
        if dataset.elsewhere:
            earlier = (
                f"{counted(len(dataset.elsewhere), 'labelled row')} of earlier sheets teach too."
            )
            self.notices.append(Notice(earlier, is_warning=False))
        if project.path:
            note_opened(project.path, path)
        before = old.dataset if old and old.store.path == project.path else None
        self._queue = Queue(project, dataset)
        if before is None or before.question.id != dataset.question.id:
            self._stop_asking()
        if before is None:
            self._first_step, self._shows_all = project.step, False
        self._relearn(before is None or before.texts != dataset.texts)
        return True

    def _relearn(self, has_other_texts: bool = False) -> None:
        """Give the model the latest labels. It starts anew if it must read the texts again."""
        work = self.work = replace(self.require_work())  # with a new dataset
        self.revision, self._shown_step, dataset = self.revision + 1, work.store.step, work.dataset
        asked = work.options_for(dataset)
        options = frozen_options(asked)
        with suppress_notices():
            preparation = Preparation((), asked.get("clean"), asked.get("window"))
            preparation = preparation.without_opening_of(
                {row.text for row in dataset.labelled} - {""}
            )
        excluded = {*dataset.skipped, *dataset.waiting, *self.queue.reserved(dataset)}
        fit = Fit(work, self.require_session)
        lesson = Lesson(
            self.revision, dataset, fit_options(asked), excluded, _codes_of(dataset), fit
        )
        read_as = preparation, replace(options, other=None, balance="learn")

        def start() -> Session:
            with heard_by(lambda notice: self.notices.append(notice)):
                chosen = with_encoder_for(dataset.texts, options)
                encoder = frozen_encoder(chosen, dataset.texts, self._embed)
            return Session(encoder, dataset.texts, chosen, preparation, self._embed)

        if (
            self.learning
            and not (has_other_texts or self.learning.error)
            and read_as == self._read_as
        ):
            self.learning.learn(lesson)
        else:
            if self.learning:
                self.learning.stop()
            self.tuning = None if has_other_texts else self.tuning
            self.learning, self._read_as = (
                Learning(start, lesson, lambda: self.on_change()),
                read_as,
            )
        self.on_change()


def _versions_of(path: Path, project: Project) -> tuple[str, str]:
    sheet = "" if is_project(path) else version_of(path)
    return sheet, version_of(project.path) if project.path else ""


def _rows_of(work: Work) -> object:
    project, question = work.store, work.store.questions.get(work.dataset.question.id)
    layout = question and question._replace(step=0, options={})
    return (
        project.row_records,
        [*project.batches.values()],
        [*project.outline.columns],
        layout,
        len(project.questions),
    )


def _codes_of(dataset: Snapshot) -> set[Hashable]:
    book = dataset.codebook
    return {(dataset.question.id, book.require(label).id, label) for label in dataset.labels}
