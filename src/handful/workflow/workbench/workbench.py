"""The open sheet, its store and its model, kept in step. Any thread may call it."""

import threading
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict
from pathlib import Path

from handful.core.embedded import Embed
from handful.core.errors import HandfulError
from handful.core.notices import Notice, heard_by, suppress_notices
from handful.core.spelling import spelling_key
from handful.storage.label_store import Entries, LabelStore, NotSaved, store_path
from handful.tables.files import read_table
from handful.tables.reader import Reader
from handful.tables.source import stamp_of
from handful.workflow.checkpoints import frozen_encoder, with_encoder_for
from handful.workflow.options import FitOptions
from handful.workflow.session import Session
from handful.workflow.workbench.labelling import Labelling, Layout
from handful.workflow.workbench.learning import Learned, Learning, Request
from handful.workflow.workbench.results import Results

_LAYOUT, _QUESTION = "layout", "question"


class Workbench:
    def __init__(
        self, options: FitOptions, embed: Embed, on_change: Callable[[], None] = lambda: None
    ) -> None:
        """`on_change` is called whenever there is news."""
        self.on_change, self._options, self._embed = on_change, options, embed
        self.lock = threading.RLock()
        self.path: Path | None = None
        self.layout, self.revision = Layout(), 0
        self.problem = ""  # why the file cannot be read as the layout says
        self.notes: list[str] = []
        self.store: LabelStore | None = None
        self.labelling: Labelling | None = None
        self.learning: Learning | None = None
        self._chosen, self._stamp = options, ""
        self._results: tuple[int, Results] | None = None

    def open(self, path: Path, reader: Reader | None = None) -> None:
        """What the `reader` says overrules what the store remembers of how to read it."""
        if not path.exists():
            raise HandfulError(f"{path} does not exist. Check the path.")
        with self.lock:
            if self.path != path:
                if self.labelling:  # a file that is no table must not close the one in use
                    with suppress_notices():
                        read_table(path)
                store = LabelStore(store_path(path))
                self.close()
                self.path, self.store = path, store
            assert self.store is not None
            saved = Layout.of(self.store.entries.get(_LAYOUT, {}))
            self._read(saved)
            if reader and saved.overruled_by(reader) != saved:
                self.lay_out(saved.overruled_by(reader))

    def propose(self, described: Mapping[str, str]) -> None:
        """Add those of these labels that the sheet has not got."""
        if self.labelling is None:
            raise HandfulError(self.problem)
        known = {*map(spelling_key, self.labelling.labels)}
        if new := {y: text for y, text in described.items() if spelling_key(y) not in known}:
            self.change(lambda labelling: labelling.described(new), "the new labels")

    def close(self) -> None:
        with self.lock:
            if self.learning:
                self.learning.stop(seconds=3)
            if self.store:
                self.store.close()
                if not self.store.entries:
                    self.store.path.unlink(missing_ok=True)
            self.path = self.store = self.labelling = self.learning = None

    def lay_out(self, layout: Layout) -> None:
        with self.lock:
            old, store = self.labelling, self.store
            if store is None:
                raise HandfulError("No sheet is open. Open one first.")
            if old:
                if old.layout.multi_label and not layout.multi_label:
                    old.require_one_label_a_row()
                questions = store.entries.get("questions", {}) | {old.subject: old.question}
                store.change({"questions": questions}, None)
            if self._read(layout, is_new=True):
                assert self.labelling is not None
                moved = {
                    _QUESTION: self.labelling.question,
                    **(self.labelling.carried_over(old) if old else {}),
                }
                try:
                    store.change(
                        {_LAYOUT: asdict(layout), **moved}, "the change of columns" if old else None
                    )
                except NotSaved:
                    self.labelling = old
                    raise
                self.labelling.refresh(moved)
                self._start_learning(old)

    def follow_file(self) -> None:
        with self.lock:
            if (
                self.path
                and self.path.is_file()
                and stamp_of(self.path) != self._stamp
                and self._read(self.labelling.layout if self.labelling else self.layout)
            ):
                self.notes.append(f"{self.path.name} changed on disk, and was read again.")

    def change(self, edit: Callable[[Labelling], Entries], title: str, request: str = "") -> None:
        with self.lock:
            labelling = self.require_labelling()
            assert self.store is not None
            if not self.store.has_done(request):
                entries = {**edit(labelling), _QUESTION: labelling.question}
                self.store.change(entries, title, request)
                self._changed(entries)

    def undo(self, request: str = "") -> list[int]:
        """It gives the places of the rows that changed."""
        with self.lock:
            labelling = self.require_labelling()
            assert self.store is not None
            if self.problem and self.layout != labelling.layout:  # a choice that was refused
                self._read(labelling.layout)
                return []
            entries = {} if self.store.has_done(request) else self.store.undo(request)
            if _LAYOUT in entries:
                self._read(Layout.of(entries[_LAYOUT] or {}))
                return []
            self._changed(entries)
            keys = (name.partition(" ")[2] for name in entries)
            return [labelling.places[key] for key in keys if key in labelling.places]

    def require_labelling(self) -> Labelling:
        if self.labelling is None:
            raise HandfulError("No sheet is open. Open one first.")
        return self.labelling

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

    def results(self) -> Results:
        with self.lock:
            self.follow_file()
            if self._results is None or self._results[0] != self.revision:
                self._results = (
                    self.revision,
                    Results(self.require_labelling(), self.require_session(), self._chosen),
                )
            return self._results[1]

    def _read(self, layout: Layout, is_new: bool = False) -> bool:
        """A reading that fails leaves the one before it in use."""
        assert self.path is not None and self.store is not None
        old, notices = self.labelling, list[Notice]()
        self._stamp, question = (
            stamp_of(self.path),
            None if is_new else self.store.entries.get(_QUESTION),
        )
        try:
            with heard_by(notices.append):
                self.labelling = Labelling(self.path, layout, self.store, question)
        except HandfulError as error:
            self.problem, self.layout = error.message, layout
            self.on_change()
            return False
        self.problem, self.layout = "", layout
        self.notes = [*dict.fromkeys(notice.message for notice in notices)]
        if not is_new:
            self._start_learning(old)
        return True

    def _start_learning(self, old: Labelling | None) -> None:
        texts = self.require_labelling().texts
        if self.learning and not self.learning.error and old and old.texts == texts:
            self._changed({})
            return

        def start() -> Session:
            with heard_by(lambda notice: self.notes.append(notice.message)):
                self._chosen = options = with_encoder_for(texts, self._options)
                encoder = frozen_encoder(options, texts, self._embed)
            return Session(encoder, texts, options.settings(), self._embed)

        if self.learning:
            self.learning.stop()
        self.revision += 1
        self.learning = Learning(start, self._request(), lambda: self.on_change())
        self.on_change()

    def _changed(self, entries: Iterable[str]) -> None:
        assert self.learning is not None
        self.require_labelling().refresh(entries)
        self.revision += 1
        if self.learning.error:  # its thread has ended
            self._start_learning(None)
        else:
            self.learning.learn(self._request())
        self.on_change()

    def _request(self) -> Request:
        labelling = self.require_labelling()
        labelled = [place for place, answer in enumerate(labelling.answers) if answer is not None]
        passed_over = {*labelling.skipped, *labelling.waiting}
        return Request(self.revision, labelling.examples(), labelled, passed_over)
