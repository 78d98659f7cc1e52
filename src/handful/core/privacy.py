"""File permissions: what Handful writes is no more readable than the files it was made from."""

import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import reduce
from operator import and_
from pathlib import Path

_modes: ContextVar[set[int] | None] = ContextVar("modes", default=None)


@contextmanager
def as_private_as_inputs(mode: int = 0o777) -> Iterator[None]:
    """Limit what the block writes to this `mode`, and to the readers of all that it has read."""
    token = _modes.set({mode})
    try:
        yield
    finally:
        _modes.reset(token)


def note_read(path: Path) -> None:
    """Record that a file was read, so that only those who may read it can read what is written."""
    if (modes := _modes.get()) is not None:
        with suppress(OSError):
            mode = path.stat().st_mode
            group = stat.S_IRWXG if mode & stat.S_IRGRP else 0
            others = stat.S_IRWXO if mode & stat.S_IROTH else 0
            modes.add(stat.S_IRWXU | group | others)


def readable_mode() -> int:
    """Return the permissions that a file which is written now may have."""
    return reduce(and_, _modes.get() or (), 0o777)
