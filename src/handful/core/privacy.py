"""What Handful writes is no easier to read than the files that it was made from."""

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
    if (modes := _modes.get()) is not None:
        with suppress(OSError):
            mode = path.stat().st_mode
            modes.add(0o700 | (0o070 if mode & 0o040 else 0) | (0o007 if mode & 0o004 else 0))


def readable_mode() -> int:
    """Return the permissions that a file which is written now may have."""
    return reduce(and_, _modes.get() or (), 0o777)
