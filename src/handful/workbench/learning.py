"""The model that learns beside the person: threads that read, and solve after each change."""

import threading
import time
from collections import deque
from collections.abc import Callable, Collection, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from handful.core.dataset import Dataset
from handful.core.errors import HandfulError
from handful.core.machine import limited_to
from handful.core.notices import suppress_notices
from handful.core.progress import shown_by, silent
from handful.insight.suggestions import choose_rows, doubt_of
from handful.learning.options import FitOptions
from handful.learning.session import Session, Solution
from handful.workbench.fitting import Fit
from handful.workbench.jobs import message_of, start_thread

_QUEUE, _CONSIDERED, _FIRST_ROWS = 16, 2000, 64
# Rows are read in parts that take about this long, so that a new label never waits for longer.
_PART_SECONDS, _FEWEST_ROWS, _MOST_ROWS = 0.25, 16, 1024
_RECENT_LABELS = 20
# After this long without a label, the model is brought level with what `classify` would fit.
_IDLE_SECONDS = 1.5
# Up to so many rows, a full fit is hardly a wait. Past them, it may lack this share of the labels.
_QUICK_ROWS, _STALE_SHARE = 2000, 0.4


@dataclass(frozen=True)
class Lesson:
    """What to learn from."""

    revision: int
    dataset: Dataset
    options: FitOptions  # of which a quick solve takes the catch-all and the class balance
    excluded: Collection[int]  # the rows that are not to be offered as useful
    codes: Collection[Hashable]  # each label, with its id
    fit: Fit

    def is_close_to(self, later: "Lesson") -> bool:
        """Whether only a few examples differ."""
        if (self.codes, self.options) != (later.codes, later.options):
            return False
        old, new = ({row[:2] for row in each.dataset.labelled} for each in (self, later))
        is_close = len(old ^ new) <= _STALE_SHARE * len(old)
        return is_close and self.dataset.hints == later.dataset.hints


@dataclass(frozen=True)
class Learned:
    revision: int = -1  # of the lesson that it answers
    solution: Solution | None = None
    queue: Sequence[int] = ()  # the most useful rows to label next
    changed: float | None = None  # the share of the answers that the last labels changed
    codes: Collection[Hashable] = ()  # the lesson's
    has_every_row: bool = False  # whether the whole sheet had been read when it was solved


def next_useful(
    session: Session, solution: Solution | None, lesson: Lesson, count: int
) -> list[int]:
    order = session.read_so_far
    answers = lesson.dataset.answers
    labelled = [at for at, answer in enumerate(answers) if answer and session.read[at]]
    rows = order[~np.isin(order, [*labelled, *lesson.excluded])]
    doubt = np.ones(len(session.texts), np.float32)
    if solution:
        doubt = doubt_of(solution.model.head.rule, solution.probabilities)
    rows, known = rows[session.worth_asking[rows]], session.vectors(labelled)
    return choose_rows(session.vectors, doubt, rows, known, count)


class Learning:
    """Reads the sheet and solves for each lesson, in threads of its own."""

    def __init__(
        self, start: Callable[[], Session], lesson: Lesson, on_change: Callable[[], None]
    ) -> None:
        """Begin at once. `start` opens the encoder, which may take a download."""
        self.session: Session | None = None
        self.learned, self.error = Learned(), ""
        self.fitted: Lesson | None = None  # the last one whose full fit is made
        self._tried: Lesson | None = None
        self.lesson, self._on_change = lesson, on_change
        self._wake, self._stopped = threading.Event(), False
        self._calibrating = threading.Lock()
        self._history: deque[tuple[int, Any]] = deque(maxlen=2 * _RECENT_LABELS)
        self._threads = [self._start(self._run, start)]

    def learn(self, lesson: Lesson) -> None:
        self.lesson = lesson
        self._wake.set()

    @property
    def share_read(self) -> float:
        """How much of the sheet has been read. It is 1 only once every row has a prediction."""
        if (session := self.session) is None:
            return 0.0
        share = float(session.read.sum() / len(session.order))
        return share if self.learned.has_every_row else min(share, 0.99)

    @property
    def stand_in(self) -> Lesson | None:
        """An earlier lesson whose fit can serve until this one's is made, where that takes long."""
        current = self.lesson
        if self.fitted is current:
            return None
        if len(current.dataset.ids) <= _QUICK_ROWS and current.options.method == "instant":
            return None
        begun = (each for each in (self.fitted, self._tried) if each and each is not current)
        return next((earlier for earlier in begun if earlier.is_close_to(current)), None)

    def hurry(self) -> None:
        """Begin the full fit now, since a person is waiting for it."""
        if (session := self.session) and not len(session.unread) and self.lesson is not self._tried:
            self._start_calibrating(session, self.lesson)

    def stop(self, seconds: float = 0) -> None:
        self._stopped = True
        self._wake.set()
        for thread in self._threads:
            thread.join(seconds)

    def _start(self, work: Callable[..., None], *arguments: Any) -> threading.Thread:
        def run() -> None:
            try:
                with shown_by(silent):
                    work(*arguments)
            except Exception as error:
                self.error = message_of(error)
                self._on_change()

        return start_thread(run)

    def _run(self, start: Callable[[], Session]) -> None:
        session, size, solved_with = start(), _FIRST_ROWS, 0
        session.read_rows(session.order[:size])
        self.session = session
        while not self._stopped:
            unread, read = session.unread, int(session.read.sum())
            # As the sheet is read, its first answers are improved now and then.
            has_grown = read > 1.5 * solved_with or (read > solved_with and not len(unread))
            if self._wake.is_set() or has_grown:
                self._wake.clear()
                self._solve(session, self.lesson)
                solved_with = int(session.read.sum())
            if len(unread):
                began = time.monotonic()
                session.read_rows(unread[:size])
                pace = _PART_SECONDS / max(time.monotonic() - began, 1e-3)
                size = int(np.clip(size * min(pace, 4), _FEWEST_ROWS, _MOST_ROWS))
                self._on_change()
            elif not self._wake.wait(_IDLE_SECONDS) and self.lesson is not self._tried:
                self._start_calibrating(session, self.lesson)

    def _solve(self, session: Session, lesson: Lesson) -> None:
        solution, options = None, lesson.options
        session.options = replace(session.options, other=options.other, balance=options.balance)
        with suppress(HandfulError):  # there is too little to learn from
            solution = session.solve(lesson.dataset)
        queue = next_useful(session, solution, lesson, _QUEUE)
        changed = self._share_changed(solution, lesson) if solution else None
        is_read = not len(session.unread)
        self.learned = Learned(lesson.revision, solution, queue, changed, lesson.codes, is_read)
        self._on_change()
        if solution and session.needs_calibrating(lesson.dataset):
            self._start_calibrating(session, lesson)

    def _start_calibrating(self, session: Session, lesson: Lesson) -> None:
        if self.learned.solution and self._calibrating.acquire(False):
            self._threads[1:] = [self._start(self._calibrate, session, lesson)]

    def _calibrate(self, session: Session, lesson: Lesson) -> None:
        """Calibrate the live model: from the full fit, once every row has been read."""
        try:
            # Whoever asks for a fit that cannot be made is told why not.
            with limited_to(1), suppress_notices(), suppress(HandfulError):
                if not len(session.unread):
                    self._tried = lesson
                    session.follow(lesson.fit.scorer().model.last, lesson.dataset)
                    self.fitted = lesson
                if session.needs_calibrating(lesson.dataset):
                    session.calibrate(lesson.dataset)
        finally:
            self._calibrating.release()
        # After a later label, a solve now would keep that one waiting.
        if lesson is self.lesson and not session.needs_calibrating(lesson.dataset):
            self._wake.set()
        self._on_change()

    def _share_changed(self, solution: Solution, lesson: Lesson) -> float | None:
        count, rule = len(lesson.dataset.labelled), solution.model.head.rule
        sample = np.flatnonzero(solution.answered)[:: 1 + len(solution.answered) // _CONSIDERED]
        labels, chosen = solution.model.labels, rule.chosen(solution.probabilities[sample])
        answers = {
            row: [labels[at] for at in np.flatnonzero(own)]
            for row, own in zip(sample.tolist(), chosen, strict=True)
        }
        if lesson.codes != self.learned.codes:  # The answers have other names now.
            self._history.clear()
        while self._history and self._history[-1][0] >= count:
            self._history.pop()
        self._history.append((count, answers))
        earlier: dict[int, Any] = next(
            (own for n, own in reversed(self._history) if n <= count - _RECENT_LABELS), {}
        )
        rows = [row for row in earlier.keys() & answers.keys() if not lesson.dataset.answers[row]]
        return float(np.mean([earlier[row] != answers[row] for row in rows])) if rows else None
