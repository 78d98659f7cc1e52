"""A background job that asks a teacher while the person goes on labelling."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from handful.core.machine import limited_to
from handful.core.notices import Notice, heard_by
from handful.core.progress import Advance, shown_by
from handful.workbench.jobs import Jobs, message_of, start_thread


class _Stopped(Exception):
    pass


class Asking:
    """Run `consult` in a thread at once, and keep its progress and its notices."""

    def __init__(self, consult: Callable[[], object], on_change: Callable[[], None]) -> None:
        self.jobs, self.notices = Jobs(on_change), list[Notice]()
        self.is_running, self._is_stopped = True, False

        def run() -> None:
            try:
                with shown_by(self._display), heard_by(self.notices.append), limited_to(1):
                    consult()
            except _Stopped:
                pass
            except Exception as error:
                self.notices.append(Notice(message_of(error), is_warning=True))
            self.is_running = False
            on_change()

        start_thread(run)

    def stop(self) -> None:
        """Make no more calls. Replies to calls under way are still saved, without waiting here."""
        self.is_running, self._is_stopped = False, True

    @contextmanager
    def _display(self, description: str, total: int) -> Iterator[Advance]:
        """Show progress as `Jobs` does, and end the job at its next step once it is stopped."""
        with self.jobs(description, total) as advance:

            def advance_or_stop(steps: int) -> None:
                if self._is_stopped:
                    raise _Stopped
                advance(steps)

            advance_or_stop(0)
            yield advance_or_stop
