"""Everything that the command says on standard error: notes, warnings and progress bars."""

import logging
import time
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TaskID
from rich.text import Text

from handful.core.errors import HandfulWarning
from handful.core.printable import printable
from handful.core.progress import Advance, shown_by

_SECONDS_BETWEEN_LINES = 30

errors = Console(stderr=True, highlight=False)


def plain(value: object, style: str = "") -> Text:
    """A user's text, such that neither Rich nor the terminal reads any of it as an instruction."""
    return Text(printable(value), style)


def say(message: str, style: str = "") -> None:
    errors.print(plain(message, style), soft_wrap=True)


@contextmanager
def reporting() -> Iterator[None]:
    """Show the library's notes, warnings and progress while a command runs."""
    log, notes = logging.getLogger("handful"), _Notes()
    level = log.level
    log.setLevel(logging.INFO)
    log.addHandler(notes)
    try:
        with warnings.catch_warnings(), shown_by(_Bars() if errors.is_terminal else _lines):
            warnings.simplefilter("always", HandfulWarning)
            warnings.showwarning = notes.show_warning
            yield
    finally:
        log.removeHandler(notes)
        log.setLevel(level)


class _Notes(logging.Handler):
    """Says each thing once."""

    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        self._once(record.getMessage(), "")

    def show_warning(self, message: Warning | str, *_: Any, **__: Any) -> None:
        self._once(f"Warning: {message}", "yellow")

    def _once(self, message: str, style: str) -> None:
        if message not in self._said:
            self._said.add(message)
            say(message, style)


class _Bars:
    """One bar for each piece of work under way, gone when it is done."""

    def __init__(self) -> None:
        self._progress: Progress | None = None

    @contextmanager
    def __call__(self, description: str, total: int) -> Iterator[Advance]:
        with ExitStack() as stack:
            if self._progress is None:
                columns = (*Progress.get_default_columns(), MofNCompleteColumn())
                self._progress = stack.enter_context(
                    Progress(*columns, console=errors, transient=True, redirect_stdout=False)
                )
                stack.callback(setattr, self, "_progress", None)
            progress = self._progress
            task: TaskID = progress.add_task(description, total=total)
            stack.callback(progress.remove_task, task)
            yield lambda steps: progress.advance(task, steps)


@contextmanager
def _lines(description: str, total: int) -> Iterator[Advance]:
    """In a log file, where a bar cannot be redrawn: a line now and then."""
    done, start = 0, time.monotonic()
    last = start

    def advance(steps: int) -> None:
        nonlocal done, last
        done += steps
        if (now := time.monotonic()) - last >= _SECONDS_BETWEEN_LINES and 0 < done < total:
            last, left = now, (now - start) * (total - done) / done
            say(f"{description}: {done:,} of {total:,}, about {left:,.0f} s left")

    yield advance
