"""Notes and warnings that Handful gives while it works.

Python gets a log record or a warning, unless an interface listens in its place.
"""

import logging
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeVar

from handful.core.errors import HandfulWarning, in_python, spelled

Value = TypeVar("Value")


@dataclass(frozen=True)
class Notice:
    message: str  # Its options are still placeholders.
    is_warning: bool
    is_announced: bool = False  # Whether it is shown even where notes are not.


def _to_python(notice: Notice) -> None:
    text = spelled(notice.message, in_python)
    if notice.is_warning:
        warnings.warn(text, HandfulWarning, stacklevel=3)
    else:
        level = logging.WARNING if notice.is_announced else logging.INFO
        logging.getLogger("handful").log(level, "%s", text)


_listener: ContextVar[Callable[[Notice], None]] = ContextVar("listener", default=_to_python)


def note(message: str) -> None:
    """Say what was inferred or done."""
    _listener.get()(Notice(message, is_warning=False))


def announce(message: str) -> None:
    """Say what is about to be done, which every user must be told."""
    _listener.get()(Notice(message, is_warning=False, is_announced=True))


def warn(message: str) -> None:
    """Say that the result may not be what the user expects."""
    _listener.get()(Notice(message, is_warning=True))


@contextmanager
def collect_warnings() -> Iterator[list[str]]:
    """Yield a list that collects the block's distinct warnings. They are still passed on."""
    listener, messages = _listener.get(), list[str]()

    def keep(notice: Notice) -> None:
        if notice.is_warning and notice.message not in messages:
            messages.append(notice.message)
        listener(notice)

    with heard_by(keep):
        yield messages


def cache_with_warnings(work: Callable[[], Value]) -> Callable[[], Value]:
    """Return a function that does the work only once, and repeats its warnings to each caller."""
    lock, done = threading.Lock(), list[tuple[Value, list[str]]]()

    def result() -> Value:
        with lock, suppress_notices(), collect_warnings() as heard:
            if not done:
                done.append((work(), heard))
        value, messages = done[0]
        for message in messages:
            warn(message)
        return value

    return result


def suppress_notices() -> AbstractContextManager[None]:
    return heard_by(lambda notice: None)


@contextmanager
def heard_by(listener: Callable[[Notice], None]) -> Iterator[None]:
    """Send the block's notices to this listener alone."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)
