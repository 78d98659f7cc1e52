"""Many calls to a teacher: a few at once, each answer kept, and a stop where they go wrong."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from handful.core.errors import HandfulError, counted, quoted
from handful.core.notices import announce, note, warn
from handful.core.progress import Advance
from handful.teacher.chat import Chat, Message, OutOfCalls, Reply
from handful.teacher.kept import KeptAnswers
from handful.teacher.options import TeacherOptions
from handful.teacher.wording import without_reasoning

_AT_ONCE, _FAILURES = 4, 8  # calls; and useless replies in a row, after which no more are asked
_KEPT = "The answers so far are kept, so running it again pays for none of them twice."
_MARGIN = 4  # for a reply that takes longer than the first


class Caller:
    """Asks a teacher, after saying `what` it will send.

    Each reply is kept, as None if it had nothing `wanted`.
    """

    def __init__(
        self, options: TeacherOptions, calls: int, kept: KeptAnswers, wanted: str, what: str
    ) -> None:
        self._chat, self._kept, self._wanted = Chat(options, calls), kept, wanted
        self._options, self._troubles, self._in_a_row = options, list[str](), 0
        self._replies, self._is_spent = 0, False
        where = "on this computer" if options.is_local else "off this computer"
        where += ", unencrypted" * (not options.is_local and options.url.startswith("http:"))
        announce(
            f"Sending {what} to {options.model} at {options.url} ({where}), in at most "
            f"{counted(calls, 'call')}. Mail addresses, phone and card numbers are masked."
        )

    @property
    def left(self) -> int:
        return self._chat.left

    def ask(
        self,
        subjects: Sequence[str],
        messages: Callable[[str], Sequence[Message]],
        read: Callable[[str], Any],
        advance: Advance,
    ) -> None:
        failures: list[Exception] = []

        def ask_one(subject: str) -> None:
            if failures or self._is_spent:
                return
            try:
                self._take(subject, *self._call(subject, messages(subject)), read)
                advance(1)
            except OutOfCalls:
                self._is_spent = True
            except Exception as error:  # the calls under way are still heard out, and kept
                failures.append(error)

        # One goes alone, so that a wrong address costs one call. A slow server may only queue the
        # others, until they time out.
        try:
            began = time.monotonic()
            [*map(ask_one, subjects[:1])]
            room = self._chat.seconds / (_MARGIN * (time.monotonic() - began) + 1e-3)
            with ThreadPoolExecutor(max(1, min(_AT_ONCE, int(room)))) as pool:
                [*pool.map(ask_one, subjects[1:])]
        except KeyboardInterrupt:
            note(_KEPT)
            raise
        if failures and isinstance(failures[0], HandfulError) and self._kept:
            raise HandfulError(f"{failures[0].message} {_KEPT}")
        if failures:
            raise failures[0]
        if self._is_spent and not self._replies:
            raise HandfulError(
                f"The teacher at {self._options.url} failed every try that the budget allowed. "
                "Check that its server is running, and try again."
            )

    def close(self) -> None:
        self._chat.close()
        if self._is_spent and self._replies:
            warn("Retries used up some of the budget. To make up for them, run it again.")
        if self._troubles and self._in_a_row < _FAILURES:
            warn(
                f"{len(self._troubles):,} of the teacher's {self._replies:,} replies had no "
                f"{self._wanted}, and were passed over. In the first, {self._troubles[0]}."
            )

    def _call(self, subject: str, messages: Sequence[Message]) -> Reply:
        """Make one call. If the run is killed meanwhile, it counts as made, and is not repeated."""
        self._kept[subject] = None
        try:
            return self._chat.reply(messages)
        except Exception:
            del self._kept[subject]
            raise

    def _take(self, subject: str, reply: str, trouble: str, read: Callable[[str], Any]) -> None:
        self._kept[subject] = found = None if trouble else read(reply)
        self._replies, self._in_a_row = self._replies + 1, (self._in_a_row + 1) * (found is None)
        if found is None:
            said = self._chat.without_key(without_reasoning(reply) or reply)
            self._troubles.append(trouble or f"it said {quoted(said)}")
        if self._in_a_row >= _FAILURES:
            raise HandfulError(
                f"{_FAILURES} replies of {self._options.model} in a row had no {self._wanted}, so "
                f"no more were asked for. In the last, {self._troubles[-1]}. Try a model that "
                f"follows instructions better."
            )
