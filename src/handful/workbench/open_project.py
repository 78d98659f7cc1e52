"""A project that the page has open: its preview, its changes and its file on disk."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

from handful.core.atomic import version_of
from handful.core.errors import HandfulError, counted, quoted
from handful.core.notices import Notice, heard_by, note, suppress_notices
from handful.exchange.continuing import project_for
from handful.exchange.intake import add_to, keeping_private
from handful.exchange.locating import note_opened, place_for
from handful.exchange.request import Request
from handful.exchange.work import Work
from handful.project.edits import add_entries
from handful.project.project import Project, StepTest
from handful.project.snapshot import Snapshot
from handful.project.view import View
from handful.storage.project_records import Step
from handful.storage.project_store import is_project
from handful.tables.reader import Reader
from handful.workbench.layout import Layout
from handful.workbench.queue import Queue
from handful.workbench.reading import (
    Preview,
    first_preview,
    import_for_page,
    open_for_page,
    preview_addition,
    preview_of,
)
from handful.workbench.revisions import is_from

Edit = Callable[[Project, Snapshot], object]
Opener = Callable[[Project, Path, Request], Work]


class OpenProject(ABC):
    """One question of a project, which any number of browser tabs share.

    If `encoder` is None, the one that the project has recorded is used.
    """

    def __init__(self, encoder: str | None) -> None:
        self.on_change: Callable[[], None] = lambda: None
        self._options = {"encoder": encoder} if encoder else {}
        self.lock = threading.RLock()
        self.revision = 0
        self.work: Work | None = None
        self.preview: Preview | None = None
        self.trouble = ""  # why the project's file cannot be used
        self.notices: list[Notice] = []  # what was noticed while reading the file
        self.latest_notices: list[Notice] = []  # the same, for the file that was added last
        self.path = Path()  # the sheet or project file that was opened
        self.question = 0  # the question's id, or 0 until one has been read
        self._queue: Queue | None = None
        self._shows_all = False  # whether the person asked for all of the project's rows
        self._file_versions = ("", "")  # of the sheet and the project, when last checked
        self._row_sources: object = None  # what the rows in view were read from
        # The project's step when the dataset was made. The project may be further on, because even
        # a change that is refused takes in the steps of other processes.
        self._shown_step = 0

    def open(self, path: Path, request: Request | None = None, question: int = 0) -> None:
        """Open a sheet or a project, with this `question` or else the one that it showed last."""
        with self.lock:
            notices, self.question = list[Notice](), question
            with heard_by(notices.append):
                project = project_for(path) or Project(place_for(path))
            if self._read(path, project, request or Request()):
                self.notices += notices

    def preview_file(self, path: Path) -> None:
        """Preview a file as a new project or, if one is open, as a further batch of that."""
        with self.lock:
            with suppress_notices():
                if not Reader().table(path).size:
                    raise HandfulError(f"{path.name} has no rows. Choose another file.")
            if self.work:
                self.preview = preview_addition(self.work.store, path, Layout())
            else:
                self.preview = first_preview(Project(place_for(path)), path)
            self.on_change()

    def try_layout(self, layout: Layout | None) -> None:
        """Preview the file with another layout, or stop previewing if that is None.

        The project does not change.
        """
        with self.lock:
            if layout is None:
                self.preview = None
            elif self.preview and self.preview.is_addition:
                self.preview = preview_addition(self.preview.project, self.preview.path, layout)
            else:
                project = self.preview.project if self.preview else self.require_work().store
                path = self.preview.path if self.preview else self.path
                request = layout.request(self.layout)
                self.preview = preview_of(project, path, request, layout, self.question)
            self.on_change()

    def accept_preview(self, request: str = "") -> None:
        """Import the file as it is previewed.

        A change of one question's layout can be undone on the page. `request` identifies the
        change, as for `change`.
        """
        with self.lock:
            if (preview := self.preview) is None:
                return
            if preview.problem:
                raise HandfulError(preview.problem)
            if preview.is_addition:
                self.add_file(preview.path, preview.request, request)
                self.try_layout(None)
                return
            is_open = self.work is not None and self.work.store is preview.project
            self.preview, new = None, preview.layout
            old = self.layout if is_open else Layout()
            is_same_question = (old.sheet, old.label_columns) == (new.sheet, new.label_columns)
            # The page's Undo takes back only the steps that are recorded with its question.
            page = self.question if is_open and is_same_question else 0

            def read(project: Project, path: Path, asked: Request) -> Work:
                title = "the change of columns"
                with keeping_private(project), project.changing(title, page, request):
                    return import_for_page(project, path, asked, new, self.question)

            self._read(preview.path, preview.project, preview.request, read)

    def add_file(self, path: Path, asked: Request, request: str = "", author: str = "") -> None:
        """Add a file as a further batch or, with an `author`, as a colleague's labels."""

        def add(project: Project, _: Snapshot) -> None:
            note(str(*add_to(project, [path], asked, author or None)))

        self._take_in(add, f"adding {quoted(path.name)}", request)

    def import_codebook(self, path: Path, request: str = "") -> None:
        def add(project: Project, dataset: Snapshot) -> None:
            entries = Request(codebook=path).entries
            add_entries(project, dataset.question.id, entries)
            note(f"{path.name} has {counted(len(entries), 'label')}.")

        self._take_in(add, f"importing {quoted(path.name)}", request)

    def read_again(self, shows_all: bool = False) -> bool:
        """Read the open file again, and return whether that worked."""
        with self.lock:
            self._shows_all |= shows_all
            return self._read(self.path, self.require_work().store, Request())

    @property
    def layout(self) -> Layout:
        if self.preview:
            return self.preview.layout
        return Layout.of(self.dataset.question, self.work.store.outline) if self.work else Layout()

    @property
    def project_path(self) -> Path | None:
        """The project's file or, for a sheet that is only previewed, where that would be."""
        if self.work:
            return self.work.store.path
        return self.preview.project.path if self.preview else None

    def follow_files(self) -> None:
        """Take in what has changed in the sheet, and what commands have saved in the project."""
        with self.lock:
            work = self.work
            if work is None:
                return
            versions = _versions_of(self.path, work.store)
            if versions == self._file_versions:
                return
            has_sheet_changed = self._file_versions[0] != versions[0]
            self._file_versions, self.trouble = versions, ""
            try:
                work.store.refresh()
            except HandfulError as error:
                self.trouble = error.message
                self.on_change()
                return
            if has_sheet_changed and self.path.is_file():
                if self.read_again():
                    message = f"{self.path.name} changed on disk, and was read again."
                    self.notices.append(Notice(message, is_warning=False))
            elif work.store.step != self._shown_step:
                self._catch_up()

    def change(self, edit: Edit, title: str, request: str = "") -> None:
        """Make an edit as one step of the project's log.

        `title` is how Undo names the step. `request` identifies the change, so that one which is
        sent twice is made only once.
        """
        with self.lock:
            self.follow_files()
            work = self.require_work()
            project = work.store
            with project.changing(title, work.dataset.question.id, request):
                if not (request and request in project.requests):
                    if project.step != self._shown_step:
                        work = replace(work)  # The copy makes its dataset anew.
                    edit(project, work.dataset)
            self._catch_up()

    def note_shown(self, places: Iterable[int], view: View) -> None:
        """Record that these rows' predictions are shown. If this raises, do not send them."""
        with self.lock:
            keys = (view.keys[place] for place in places)
            self.require_work().store.note_shown(self.dataset.question.id, keys)

    def undo(self, tab: str = "", request: str = "", again: bool = False) -> Step | None:
        """Undo the tab's last change or, with `again`, redo it. Return that change's step."""
        with self.lock:
            self.follow_files()
            project = self.require_work().store
            if request and request in project.requests:
                return None
            move = project.redo if again else project.undo
            step = move(self.question, request, self._steps_for(tab, again))
            self._catch_up()
            return step

    def undoable(self, tab: str) -> tuple[str | None, str | None]:
        """Return the titles of the steps that the tab's Undo and Redo would act on."""
        project = self.require_work().store
        last = project.next_to_undo(self.question, self._steps_for(tab, False))
        undone = project.next_to_redo(self.question, self._steps_for(tab, True))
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

    def _steps_for(self, tab: str, again: bool) -> StepTest:
        """Return a test for the steps that a tab may undo: its own or, with none left, any."""
        project, is_own = self.require_work().store, partial(is_from, tab)
        find = project.next_to_redo if again else project.next_to_undo
        return is_own if find(self.question, is_own) else bool

    def _take_in(self, edit: Edit, title: str, request: str) -> None:
        """Make an edit that reads another file, and keep its notices for the page."""
        notices = list[Notice]()
        with self.lock, heard_by(notices.append):
            with keeping_private(self.require_work().store):
                self.change(edit, title, request)
            self.latest_notices = notices

    def _catch_up(self) -> None:
        """Show the project's latest step, and read the rows again only if that changed them."""
        if self._row_sources == _row_sources_of(self.require_work()):
            self._show_changes(self.dataset)
        else:
            self.read_again()

    def _read(
        self, path: Path, project: Project, request: Request, read: Opener | None = None
    ) -> bool:
        """Read a file's rows, and return whether that worked.

        If it did not, the rows that were open stay open, and `preview` holds the problem.
        """
        old, notices = self.work, list[Notice]()
        shows_all = self._shows_all and old is not None and old.store is project
        read = read or partial(open_for_page, question=self.question, shows_all=shows_all)
        # The versions are taken before the read, so that a save during it is noticed later.
        versions = _versions_of(path, project)
        try:
            with heard_by(notices.append):
                options = {**request.options, **self._options}
                work = read(project, path, replace(request, options=options))
        except HandfulError as error:
            is_open = old and old.store is project
            layout = self.layout if is_open else Layout.asked_by(request)
            self.preview = Preview(path, project, request, layout, error.message)
            self.on_change()
            return False
        before = old.dataset if old and old.store.path == project.path else None
        self._file_versions = versions
        self._adopt(work, path, notices, before)
        return True

    def _adopt(
        self, work: Work, path: Path, notices: list[Notice], before: Snapshot | None
    ) -> None:
        """Show the rows that have just been read from `path`. `before` is as for `_learn`."""
        self.work, self.trouble, self.path = work, "", path
        if self.preview and not self.preview.is_addition:
            self.preview = None
        project, dataset = work.store, work.dataset
        self.question, self._row_sources = dataset.question.id, _row_sources_of(work)
        self.notices, self.latest_notices = [*dict.fromkeys(notices)], []
        if dataset.elsewhere:
            rows = counted(len(dataset.elsewhere), "labelled row")
            self.notices.append(Notice(f"{rows} of earlier sheets teach too.", is_warning=False))
        if project.path:
            note_opened(project.path, path)
        self._queue = Queue(project, dataset)
        if before is None:
            self._shows_all = False
        self._show_changes(before)

    def _show_changes(self, before: Snapshot | None) -> None:
        self.work = replace(self.require_work())  # The copy makes its dataset anew.
        self.revision, self._shown_step = self.revision + 1, self.work.store.step
        self._learn(before)
        self.on_change()

    @abstractmethod
    def _learn(self, before: Snapshot | None) -> None:
        """React to a change. `before` is the previous dataset, or None for another project."""


def _versions_of(path: Path, project: Project) -> tuple[str, str]:
    """Return two strings that change whenever the sheet and the project are saved."""
    sheet = "" if is_project(path) else version_of(path)
    return sheet, version_of(project.path) if project.path else ""


def _row_sources_of(work: Work) -> object:
    """Return a value that changes whenever the rows in view must be read again."""
    project, question = work.store, work.store.questions.get(work.dataset.question.id)
    layout = question and question._replace(step=0, options={})
    batches, columns = [*project.batches.values()], [*project.outline.columns]
    return project.row_records, batches, columns, layout, len(project.questions)
