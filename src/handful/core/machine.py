"""How many cores a piece of work may use."""

import math
import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from functools import cache
from numbers import Integral
from pathlib import Path
from typing import Any

from handful.core.errors import HandfulError

_limit: ContextVar[int | None] = ContextVar("threads", default=None)


def usable_cores() -> int:
    """The caller's limit, within the process's own."""
    return min(_limit.get() or _own_cores(), _own_cores())


def all_cores_usable() -> bool:
    return usable_cores() >= _visible_cores()


@contextmanager
def limited_to(threads: int | None) -> Iterator[None]:
    """Keep the encoder and NumPy within `threads`, and within a container's limit."""
    if threads is not None and not (isinstance(threads, Integral) and threads >= 1):
        raise HandfulError(f"threads is {threads!r}. Give 1 or more, or leave it out to use all.")
    token = _limit.set(threads and int(threads))
    try:
        with nullcontext() if all_cores_usable() else numpy_threads(usable_cores()):
            yield
    finally:
        _limit.reset(token)


def numpy_threads(count: int) -> AbstractContextManager[Any]:
    """This limit holds for the whole process, while it lasts."""
    limit: AbstractContextManager[Any] = _pools().limit(limits=count, user_api="blas")
    return limit


def container_cores(
    root: Path = Path("/sys/fs/cgroup"), membership: Path = Path("/proc/self/cgroup")
) -> int | None:
    """The tightest CPU quota of the process's control groups and their parents, rounded up."""
    own = [Path(line.rpartition(":/")[2]) for line in _words(membership)]
    quotas = []
    for group in {Path(), *own, *(parent for path in own for parent in path.parents)}:
        first = [root / "cpu" / group / f"cpu.cfs_{name}_us" for name in ("quota", "period")]
        words = _words(root / group / "cpu.max") or [w for file in first for w in _words(file)]
        if len(words) == 2 and all(word.isdigit() and int(word) for word in words):
            quotas.append(math.ceil(int(words[0]) / int(words[1])))
    return min(quotas, default=None)


def _visible_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _own_cores() -> int:
    return min(_visible_cores(), _quota() or _visible_cores())


@cache
def _quota() -> int | None:
    return container_cores()


@cache
def _pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def _words(file: Path) -> list[str]:
    try:
        return file.read_text(errors="replace").split()
    except OSError:
        return []
