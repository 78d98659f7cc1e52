"""Making many calls to a teacher, a few at once, and stopping when they go wrong."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Any

from handful.core.errors import HandfulError, counted, option, quoted
from handful.core.notices import announce, note, warn
from handful.core.progress import Advance
from handful.teacher.chat import Chat, OutOfCalls
from handful.teacher.connection import Completion
from handful.teacher.failures import TURN_THINKING_OFF, Cause, Failure
from handful.teacher.kept import KeptAnswers
from handful.teacher.options import TeacherOptions
from handful.teacher.request import Message
from handful.teacher.wording import without_reasoning

_CALLS_AT_ONCE = 4
_MOST_FAILURES = 8  # After so many useless replies in a row, no more are asked for.
_ANSWERS_ARE_KEPT = "The answers so far are kept, so running it again pays for none of them twice."
_MARGIN = 4  # A reply may take so many times as long as the first, and still not time out.
# After one of these, the next text may still get a reply.
_REFUSALS = (Cause.FILTERED, Cause.TOO_LONG, Cause.BAD_REQUEST)


class Caller:
    """Asks a teacher about many subjects, after announcing `what` it will send.

    Each reply is kept, as None if it lacks what is `wanted`. A text that a content filter stopped
    is kept as None too. Any other refusal may not be the text's fault, so that text is only
    `passed_over` in this run.
    """

    def __init__(
        self, options: TeacherOptions, calls: int, kept: KeptAnswers, wanted: str, what: str
    ) -> None:
        self._chat, self._kept, self._wanted = Chat(options, calls, kept), kept, wanted
        self._options, self._troubles, self._failures_in_a_row = options, list[str](), 0
        self._replies, self._is_spent, self._has_failed = 0, False, False
        self._last_refusal: Failure | None = None
        self.passed_over = set[str]()
        announce(
            f"Sending {what} to {options.model} at {options.url} ({_describe_server(options)}), "
            f"in at most {counted(calls, 'call')}. Names, addresses and long numbers are masked "
            "where they are recognised."
        )

    @property
    def left(self) -> int:
        """How many calls may still be made."""
        return self._chat.left

    def ask(
        self,
        subjects: Sequence[str],
        messages: Callable[[str], Sequence[Message]],
        read: Callable[[str], Any],
        advance: Advance,
    ) -> None:
        """Send the `messages` for each subject, and keep what `read` makes of its reply."""
        errors: list[Exception] = []
        context = copy_context()  # It lets the other threads' notes reach the same listener.

        def ask_one(subject: str) -> None:
            if errors or self._is_spent:
                return
            try:
                try:
                    completion = self._chat.reply(subject, messages(subject), lambda: advance(0))
                    self._keep_reply(subject, completion, read)
                except Failure as failure:
                    self._pass_over(subject, failure)
                advance(1)
            except OutOfCalls:
                self._is_spent = True
            except Exception as error:  # The replies to calls under way are still kept.
                errors.append(error)
                self._chat.stop()

        # The first call goes alone, so that a wrong address costs only one. Its time limits how
        # many go at once, since a slow server may queue them until they time out.
        try:
            began = time.monotonic()
            if subjects:
                ask_one(subjects[0])
            room = self._chat.seconds / (_MARGIN * (time.monotonic() - began) + 1e-3)
            with ThreadPoolExecutor(max(1, min(_CALLS_AT_ONCE, int(room)))) as pool:
                try:
                    [*pool.map(lambda each: context.copy().run(ask_one, each), subjects[1:])]
                except KeyboardInterrupt:
                    self._chat.stop()  # Otherwise the pool would wait for every retry.
                    raise
        except KeyboardInterrupt:
            note(_ANSWERS_ARE_KEPT)
            raise
        if self._last_refusal and self._replies == len(self.passed_over) and not self._kept:
            errors.append(self._error_of(self._last_refusal))
        self._has_failed = bool(errors)
        if errors and isinstance(errors[0], HandfulError) and self._kept:
            raise HandfulError(f"{errors[0].message} {_ANSWERS_ARE_KEPT}")
        if errors:
            raise errors[0]

    def close(self) -> None:
        self._chat.close()
        if self._is_spent and not self._has_failed:
            warn(f"Retries used up some of the budget. For more answers, raise {option('budget')}.")
        if self._troubles and not self._has_failed:
            warn(
                f"{len(self._troubles):,} of the teacher's {self._replies:,} replies had no "
                f"{self._wanted}, and were passed over. In the first, {self._troubles[0]}."
            )

    def _keep_reply(self, subject: str, completion: Completion, read: Callable[[str], Any]) -> None:
        reply, fix = without_reasoning(completion.text), "Try a model that follows instructions."
        self._kept[subject] = answer = read(completion.text) if reply else None
        if answer is not None:
            trouble = ""
        elif reply:
            trouble = f"it said {quoted(reply)}"
        elif completion.is_cut_off:
            trouble = "it thought until its tokens ran out"
            fix = f"Allow it more tokens, or {TURN_THINKING_OFF}."
        else:
            trouble = "it refused, or said nothing"
        if self._count_reply(trouble):
            raise HandfulError(
                f"{_MOST_FAILURES} replies of {self._options.model} in a row had no "
                f"{self._wanted}, so no more were asked for. In the last, {trouble}. {fix}"
            )

    def _pass_over(self, subject: str, failure: Failure) -> None:
        """Go on after a refusal of one text, or raise the error for any other failure."""
        if failure.cause not in _REFUSALS:
            raise self._error_of(failure) from None
        if failure.cause is Cause.FILTERED:
            self._kept[subject] = None
        else:
            self.passed_over.add(subject)
            self._last_refusal = failure
        if self._count_reply(f"the server {failure.what}"):
            raise self._error_of(failure) from None

    def _count_reply(self, trouble: str) -> bool:
        """Count a reply, and return whether too many in a row have been useless."""
        self._replies += 1
        self._failures_in_a_row = self._failures_in_a_row + 1 if trouble else 0
        if trouble:
            self._troubles.append(trouble)
        return self._failures_in_a_row >= _MOST_FAILURES

    def _error_of(self, failure: Failure) -> HandfulError:
        return HandfulError(f"The teacher at {self._options.url} {failure.explanation}")


def _describe_server(options: TeacherOptions) -> str:
    """Say where the texts go. An address cannot show that they stay, since a server may forward."""
    if options.is_local:
        return "a server that may pass them on, as Ollama does for its cloud models"
    return "off this computer" + (", unencrypted" if options.url.startswith("http:") else "")
