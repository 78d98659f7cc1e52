"""Background jobs: their threads, their progress, and the message for their errors."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import dataclass

from handful.core.errors import HandfulError
from handful.core.progress import Advance

_PROGRESS_UPDATES = 50  # how many times a job's progress is sent to the page


@dataclass(eq=False)
class Job:
    title: str
    done: float = 0.0  # from 0 to 1


class Jobs:
    """The jobs that are running. Pass it to `shown_by` to have it track their progress."""

    def __init__(self, on_change: Callable[[], None]) -> None:
        self.running: list[Job] = []
        self._on_change = on_change

    @contextmanager
    def __call__(self, description: str, total: int) -> Iterator[Advance]:
        job = Job(description)

        def advance(steps: int) -> None:
            before, job.done = job.done, job.done + steps / max(total, 1)
            if int(_PROGRESS_UPDATES * before) != int(_PROGRESS_UPDATES * job.done):
                self._on_change()

        self.running.append(job)
        try:
            yield advance
        finally:
            self.running.remove(job)
            self._on_change()


def start_thread(work: Callable[[], None]) -> threading.Thread:
    """Run `work` in a daemon thread that keeps the caller's context variables."""
    thread = threading.Thread(target=copy_context().run, args=[work], daemon=True)
    thread.start()
    return thread


def message_of(error: Exception) -> str:
    """Return the page's message for an error, and log an unexpected one to the terminal."""
    if isinstance(error, HandfulError):
        return error.message
    if isinstance(error, OSError):
        return (
            f"A file could not be read or written ({error.strerror or error}). Check that the disk "
            "has room. Your saved labels are safe."
        )
    logging.getLogger("handful").error("The workbench met a fault.", exc_info=error)
    return "Handful met a fault of its own, which its terminal shows. Your saved labels are safe."
