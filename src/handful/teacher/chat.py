"""Asking about one subject until there is a reply, with retries and within a budget."""

import threading
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from time import sleep

from handful.core.notices import note
from handful.teacher.connection import Completion, Connection
from handful.teacher.failures import Cause, Failure
from handful.teacher.kept import KeptAnswers
from handful.teacher.options import TeacherOptions
from handful.teacher.request import Fields, Message, RequestFields
from handful.teacher.wording import without_reasoning

# The seconds to wait before each retry, unless the server names a time. Together, they outlast a
# rate limit that is counted by the minute.
_WAITS = (2, 15, 45)
# A teacher that has replied in this run is only throttled, and is worth more patience.
_THROTTLED_WAITS = (*_WAITS, 60, 60, 60, 60)
# In seconds, a longer wait than the first ends the run, and one as long as the second is announced.
_LONGEST_WAIT, _NOTED_WAIT = 120, 10
# These requests count towards the budget, because the provider counts or bills them too.
_COUNTED = (Cause.RATE_LIMIT, Cause.TIMEOUT)


class OutOfCalls(Exception):
    """The budget is spent, or the run was stopped."""


class Chat:
    """Makes at most so many `calls`, and records each in `kept`. Threads may share it."""

    def __init__(self, options: TeacherOptions, calls: int, kept: KeptAnswers) -> None:
        self._model, self.left, self._kept = options.model, calls, kept
        self._connection, self._fields = Connection(options), RequestFields(options.request)
        self.seconds = self._connection.seconds
        self._lock, self._turn = threading.Lock(), threading.Lock()
        self._has_replied = self._is_throttled = self._is_stopped = False

    def stop(self) -> None:
        """Send no more requests. The replies to those under way are still read."""
        self._is_stopped = True

    def close(self) -> None:
        self.stop()
        self._connection.close()

    def reply(
        self, subject: str, messages: Sequence[Message], while_waiting: Callable[[], None]
    ) -> Completion:
        """Return the teacher's reply. If this raises a `Failure`, its retries cost no budget."""
        failures: list[Failure] = []
        retries, has_turn = 0, False
        with ExitStack() as turn:
            try:
                while True:
                    # After a rate limit, calls go one at a time, so that only one meets it again.
                    if self._is_throttled and not has_turn:
                        has_turn = turn.enter_context(self._turn)
                    if failures and self.left > 0:
                        self._wait(failures, while_waiting)
                    fields = self._fields.current()
                    try:
                        completion = self._send(subject, messages, fields)
                    except Failure as failure:
                        if failure.cause in _COUNTED:
                            retries += 1
                        self._prepare_retry(failure, failures, fields)
                        continue
                    only_thought = completion.is_cut_off and not without_reasoning(completion.text)
                    if not (only_thought and self._fields.make_room_to_answer(fields)):
                        self._kept.add_retries(subject, retries)
                        return completion
                    del self._kept[subject]
                    self._kept.add_retries(subject, retries + 1)
                    retries, failures = 0, []
            except OutOfCalls:
                if failures and not self._has_replied:
                    self._give_back(retries)
                    raise failures[-1] from None
                if not self._is_stopped:
                    self._kept.add_retries(subject, retries)
                raise
            except Failure:
                self._give_back(retries)
                raise

    def _send(self, subject: str, messages: Sequence[Message], fields: Fields) -> Completion:
        """Make one request. If the run is killed meanwhile, it counts as made."""
        with self._lock:
            if self.left <= 0 or self._is_stopped:
                raise OutOfCalls
            self.left -= 1
        self._kept[subject] = None
        try:
            completion = self._connection.send(
                {"model": self._model, "messages": messages, **fields}
            )
        except Failure as failure:
            del self._kept[subject]
            if failure.cause not in (*_COUNTED, Cause.FILTERED):
                self._give_back(1)
            raise
        self._has_replied = True
        return completion

    def _prepare_retry(self, failure: Failure, failures: list[Failure], sent: Fields) -> None:
        """Adapt the request, or add the failure to those to wait out, or else raise it."""
        if failure.cause is Cause.BAD_REQUEST and self._fields.avoid(failure, sent):
            failures.clear()
            return
        is_throttled = failure.cause is Cause.RATE_LIMIT
        # An address that has never replied is more likely wrong than briefly out of reach.
        was_reachable = failure.cause is Cause.UNREACHABLE and self._has_replied
        may_pass = failure.cause in (*_COUNTED, Cause.BUSY) or was_reachable
        waits = _THROTTLED_WAITS if is_throttled and self._has_replied else _WAITS
        is_too_long = (failure.seconds_to_wait or 0) > _LONGEST_WAIT
        if not may_pass or is_too_long or len(failures) >= len(waits):
            raise failure
        self._is_throttled |= is_throttled
        failures.append(failure)

    def _wait(self, failures: Sequence[Failure], while_waiting: Callable[[], None]) -> None:
        last = failures[-1]
        usual = 0 if last.cause is Cause.TIMEOUT else _THROTTLED_WAITS[len(failures) - 1]
        seconds = usual if last.seconds_to_wait is None else last.seconds_to_wait
        if seconds >= _NOTED_WAIT:
            note(f"The teacher {last.what}. Trying again in {seconds:.0f} s.")
        while seconds > 0 and not self._is_stopped:
            while_waiting()
            sleep(min(seconds, 1))
            seconds -= 1

    def _give_back(self, calls: int) -> None:
        with self._lock:
            self.left += calls
