"""Output: tables and JSON on standard output, and notices and progress on standard error."""

import json
import re
import shlex
import sys
import time
from ast import literal_eval
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from functools import cache

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TaskID
from rich.table import Column, Table
from rich.text import Text

from handful.core.errors import spelled
from handful.core.notices import Notice, heard_by
from handful.core.printable import printable
from handful.core.progress import Advance, shown_by

_SECONDS_BETWEEN_LINES = 30
# The flags whose names differ from those of their Python parameters.
_FLAGS = {"teacher_options": "teacher-option", "settings": "set", "author": "as"}

errors = Console(stderr=True, highlight=False)


def plain(value: object, style: str = "") -> Text:
    """Wrap a user's text, so that neither Rich nor the terminal reads any of it as markup."""
    return Text(printable(value), style)


def plain_table(*headings: str | Column, numbers: Sequence[str] = ()) -> Table:
    """Make a table without borders. The columns of `numbers` come last, aligned to the right."""
    figures = (Column(name, justify="right") for name in numbers)
    return Table(*headings, *figures, box=None, pad_edge=False)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, default=asdict))


def say(message: str, style: str = "") -> None:
    """Print a message on standard error, with any option that it names written as a flag."""
    errors.print(plain(spelled(message, as_flag), style), soft_wrap=True)


def show_notice(notice: Notice) -> None:
    if notice.is_warning:
        say(f"Warning: {notice.message}", "yellow")
    else:
        say(notice.message)


def as_flag(name: str, written: str) -> str:
    """Write an option as it is typed. `written` is the `repr` of its value, or else empty."""
    value = literal_eval(written) if written else True
    flag = _FLAGS.get(name, name.replace("_", "-"))
    if isinstance(value, bool):
        return f"--{flag}" if value else f"--no-{flag}"
    values = [f"{k}={v}" for k, v in value.items()] if isinstance(value, dict) else [value]
    return " ".join(f"--{flag} {shell_word(str(each))}" for each in values)


def shell_word(word: str, platform: str = sys.platform) -> str:
    """Quote a word for the shell, which on Windows may be either cmd.exe or PowerShell."""
    if platform != "win32":
        return shlex.quote(word)
    if re.fullmatch(r"[\w\\/.:=+-]+", word):
        return word
    return '"{}"'.format(re.sub(r"(\\+)$", r"\1\1", word).replace('"', '""'))


@contextmanager
def show_messages() -> Iterator[None]:
    """Show the library's progress while a command runs, and each of its notices once."""
    with (
        heard_by(cache(show_notice)),
        shown_by(_ProgressBars() if errors.is_terminal else _progress_lines),
    ):
        yield


class _ProgressBars:
    """Progress in a terminal: a bar for each task under way, which is removed when it ends."""

    def __init__(self) -> None:
        self._progress: Progress | None = None

    @contextmanager
    def __call__(self, description: str, total: int) -> Iterator[Advance]:
        with ExitStack() as stack:
            if self._progress is None:
                columns = (*Progress.get_default_columns(), MofNCompleteColumn())
                bars = Progress(*columns, console=errors, transient=True, redirect_stdout=False)
                self._progress = stack.enter_context(bars)
                stack.callback(setattr, self, "_progress", None)
            progress = self._progress
            task: TaskID = progress.add_task(description, total=total)
            stack.callback(progress.remove_task, task)
            yield lambda steps: progress.advance(task, steps)


@contextmanager
def _progress_lines(description: str, total: int) -> Iterator[Advance]:
    """Print progress as an occasional line, for a log file in which a bar cannot be redrawn."""
    done = 0
    start = last_printed = time.monotonic()

    def advance(steps: int) -> None:
        nonlocal done, last_printed
        done += steps
        moment = time.monotonic()
        if moment - last_printed >= _SECONDS_BETWEEN_LINES and 0 < done < total:
            last_printed = moment
            seconds_left = (moment - start) * (total - done) / done
            say(f"{description}: {done:,} of {total:,}, about {seconds_left:,.0f} s left")

    yield advance
