"""The live model: background threads that encode the sheet, and solve again after each change.

A solve is a quick fit that reuses the last calibration. The full fit, which is the one that
`classify` makes, follows when the person pauses.
"""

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
from handful.core.labels import Label
from handful.core.machine import limited_to
from handful.core.notices import suppress_notices
from handful.core.progress import shown_by, silent
from handful.insight.suggestions import choose_rows, doubt_of
from handful.learning.options import FitOptions
from handful.learning.session import Session, Solution
from handful.workbench.fitting import Fit
from handful.workbench.jobs import message_of, start_thread

_QUEUE_LENGTH = 16  # how many useful rows each solve chooses
# Rows are encoded in parts that take about this long, so that a new label never waits for longer.
_PART_SECONDS = 0.25
_FIRST_PART_ROWS, _FEWEST_PART_ROWS, _MOST_PART_ROWS = 64, 16, 1024
# While the sheet is being encoded, solve again whenever the encoded rows have grown by this factor.
_GROWTH = 1.5
# To see whether the model has settled, its predictions for about this many rows are compared with
# those from this many labels ago.
_COMPARED_ROWS, _RECENT_LABELS = 2000, 20
_IDLE_SECONDS = 1.5  # the pause in labelling after which the full fit begins
# Up to this many rows, the full fit is quick enough to wait for. For a larger sheet, the counts may
# use an earlier fit meanwhile, if no more than this share of its examples have changed.
_QUICK_ROWS, _STALE_SHARE = 2000, 0.4

_PredictedLabels = dict[int, list[Label]]  # by the row's place


@dataclass(frozen=True)
class FitInput:
    """The labels and options to fit on, as they stood at one revision of the workbench."""

    revision: int
    dataset: Dataset
    options: FitOptions  # A solve takes only `other` and `balance` from these.
    excluded: Collection[int]  # the rows that must not be offered as useful
    codes: Collection[Hashable]  # each label's id and name
    fit: Fit

    def is_close_to(self, later: "FitInput") -> bool:
        """Return whether the two differ in nothing but a small share of their examples."""
        if (self.codes, self.options) != (later.codes, later.options):
            return False
        old = {(row.text, row.answer) for row in self.dataset.labelled}
        new = {(row.text, row.answer) for row in later.dataset.labelled}
        is_close = len(old ^ new) <= _STALE_SHARE * len(old)
        return is_close and self.dataset.hints == later.dataset.hints


@dataclass(frozen=True)
class Learned:
    """The result of the latest solve."""

    revision: int = -1  # the revision that was solved, or -1 before the first solve
    solution: Solution | None = None
    queue: Sequence[int] = ()  # the most useful rows to label next
    changed: float | None = None  # the share of predictions that the recent labels changed
    codes: Collection[Hashable] = ()  # each label's id and name at that revision
    has_every_row: bool = False  # whether the whole sheet had been encoded by then


def _useful_rows(session: Session, solution: Solution | None, fit_input: FitInput) -> list[int]:
    """Choose the encoded rows whose labels would teach the model most."""
    answers = fit_input.dataset.answers
    labelled = [place for place, answer in enumerate(answers) if answer and session.read[place]]
    rows = session.read_so_far
    rows = rows[~np.isin(rows, [*labelled, *fit_input.excluded])]
    rows = rows[session.worth_asking[rows]]
    doubt = np.ones(len(session.texts), np.float32)
    if solution:
        doubt = doubt_of(solution.model.head.rule, solution.probabilities)
    return choose_rows(session.vectors, doubt, rows, session.vectors(labelled), _QUEUE_LENGTH)


class Learning:
    """One thread that encodes the sheet and solves, and another that makes the full fit."""

    def __init__(
        self, start: Callable[[], Session], fit_input: FitInput, on_change: Callable[[], None]
    ) -> None:
        """Start the first thread. It calls `start`, which may have to download the encoder."""
        self.session: Session | None = None
        self.learned, self.error = Learned(), ""
        self.fitted: FitInput | None = None  # the latest input whose full fit has finished
        self._tried: FitInput | None = None  # the latest input whose full fit has begun
        self.fit_input, self._on_change = fit_input, on_change
        self._wake, self._stopped = threading.Event(), False
        self._calibrating = threading.Lock()
        # Each recent solve's number of examples, with its predictions.
        self._history: deque[tuple[int, _PredictedLabels]] = deque(maxlen=2 * _RECENT_LABELS)
        self._threads = [self._start(self._run, start)]

    def learn(self, fit_input: FitInput) -> None:
        """Ask for a solve of this input, and return without waiting for it."""
        self.fit_input = fit_input
        self._wake.set()

    @property
    def share_read(self) -> float:
        """The share of rows that are encoded. It is 1 only once every row has a prediction."""
        if (session := self.session) is None:
            return 0.0
        share = float(session.read.sum() / len(session.order))
        return share if self.learned.has_every_row else min(share, 0.99)

    @property
    def stand_in(self) -> FitInput | None:
        """An earlier input whose full fit can serve while a slow one is being made, if any."""
        current = self.fit_input
        is_quick = len(current.dataset.ids) <= _QUICK_ROWS and current.options.method == "instant"
        if self.fitted is current or is_quick:
            return None
        for earlier in (self.fitted, self._tried):
            if earlier and earlier is not current and earlier.is_close_to(current):
                return earlier
        return None

    def hurry(self) -> None:
        """Begin the full fit without waiting for a pause, because a person needs its result."""
        session = self.session
        if session and not len(session.unread) and self.fit_input is not self._tried:
            self._start_calibrating(session, self.fit_input)

    def stop(self, seconds: float = 0) -> None:
        """Tell the threads to stop, and wait up to `seconds` for each."""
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
        """Take turns at solving and at encoding a part of the sheet, until told to stop."""
        session, part_size, solved_count = start(), _FIRST_PART_ROWS, 0
        session.read_rows(session.order[:part_size])
        self.session = session
        while not self._stopped:
            unread, read_count = session.unread, int(session.read.sum())
            has_just_finished = read_count > solved_count and not len(unread)
            if self._wake.is_set() or read_count > _GROWTH * solved_count or has_just_finished:
                self._wake.clear()
                self._solve(session, self.fit_input)
                solved_count = int(session.read.sum())
            if len(unread):
                began = time.monotonic()
                session.read_rows(unread[:part_size])
                factor = min(_PART_SECONDS / max(time.monotonic() - began, 1e-3), 4)
                part_size = int(np.clip(part_size * factor, _FEWEST_PART_ROWS, _MOST_PART_ROWS))
                self._on_change()
            elif not self._wake.wait(_IDLE_SECONDS) and self.fit_input is not self._tried:
                self._start_calibrating(session, self.fit_input)

    def _solve(self, session: Session, fit_input: FitInput) -> None:
        solution, options = None, fit_input.options
        session.options = replace(session.options, other=options.other, balance=options.balance)
        with suppress(HandfulError):  # There may be too few labels to fit on.
            solution = session.solve(fit_input.dataset)
        queue = _useful_rows(session, solution, fit_input)
        changed = self._share_changed(solution, fit_input) if solution else None
        is_read = not len(session.unread)
        self.learned = Learned(
            fit_input.revision, solution, queue, changed, fit_input.codes, is_read
        )
        self._on_change()
        if solution and session.needs_calibrating(fit_input.dataset):
            self._start_calibrating(session, fit_input)

    def _start_calibrating(self, session: Session, fit_input: FitInput) -> None:
        if self.learned.solution and self._calibrating.acquire(blocking=False):
            self._threads[1:] = [self._start(self._calibrate, session, fit_input)]

    def _calibrate(self, session: Session, fit_input: FitInput) -> None:
        """Calibrate the live model. Once every row is encoded, the full fit supplies that."""
        try:
            # An error is not reported here, because a request for the counts meets it again.
            with limited_to(1), suppress_notices(), suppress(HandfulError):
                if not len(session.unread):
                    self._tried = fit_input
                    session.follow(fit_input.fit.scorer().model.last, fit_input.dataset)
                    self.fitted = fit_input
                if session.needs_calibrating(fit_input.dataset):
                    session.calibrate(fit_input.dataset)
        finally:
            self._calibrating.release()
        # If a newer label has come, a solve for this calibration would only delay its own.
        if fit_input is self.fit_input and not session.needs_calibrating(fit_input.dataset):
            self._wake.set()
        self._on_change()

    def _share_changed(self, solution: Solution, fit_input: FitInput) -> float | None:
        """Record a solve, and return the share of predictions that the recent labels changed."""
        count, predicted = len(fit_input.dataset.labelled), _sample_predictions(solution)
        if fit_input.codes != self.learned.codes:  # The earlier predictions use other labels.
            self._history.clear()
        while self._history and self._history[-1][0] >= count:
            self._history.pop()
        self._history.append((count, predicted))
        old_enough = [labels for size, labels in self._history if size <= count - _RECENT_LABELS]
        earlier = old_enough[-1] if old_enough else {}
        answers = fit_input.dataset.answers
        rows = [row for row in earlier.keys() & predicted.keys() if not answers[row]]
        return float(np.mean([earlier[row] != predicted[row] for row in rows])) if rows else None


def _sample_predictions(solution: Solution) -> _PredictedLabels:
    """Return the predicted labels of an evenly spaced sample of the rows."""
    sample = np.flatnonzero(solution.answered)[:: 1 + len(solution.answered) // _COMPARED_ROWS]
    chosen = solution.model.head.rule.chosen(solution.probabilities[sample])
    return {
        row: [solution.model.labels[at] for at in np.flatnonzero(is_chosen)]
        for row, is_chosen in zip(sample.tolist(), chosen, strict=True)
    }
