"""Where work runs: on how many cores, and on which device."""

import ctypes
import os
import platform
import re
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from functools import cache
from numbers import Integral
from typing import Any

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

from handful.core.errors import HandfulError

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # These are defined in malloc.h.
_LARGE_BYTES = 12_000_000  # Giving back smaller arrays would slow each solve.
_limit: ContextVar[int | None] = ContextVar("threads", default=None)
_own_cores = cache(cpu_count)  # This heeds the process's affinity and its container's quota.
_pools = cache(ThreadpoolController)


def usable_cores() -> int:
    """Return the number of cores to use: those of the process, within any `limited_to` block."""
    return int(min(_limit.get() or _own_cores(), _own_cores()))


def all_cores_usable() -> bool:
    return usable_cores() >= (os.cpu_count() or 1)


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
    """Limit NumPy's BLAS threads in a block. The limit holds for the whole process."""
    limit: AbstractContextManager[Any] = _pools().limit(limits=count, user_api="blas")
    return limit


def return_freed_memory() -> None:
    """Have a long-lived process give large arrays back to the system as soon as they are freed.

    Otherwise glibc keeps them for later, in a heap for each thread, which doubles the peak.
    """
    if platform.libc_ver()[0] == "glibc":
        set_option = ctypes.CDLL(None).mallopt
        set_option(_M_ARENA_MAX, 1)
        set_option(_M_MMAP_THRESHOLD, _LARGE_BYTES)
        set_option(_M_TRIM_THRESHOLD, 4 * _LARGE_BYTES)


def require_device_name(name: str) -> None:
    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d{1,2})?", name):
        raise HandfulError(f'The device is "{name}". Choose auto, cpu, cuda, cuda:N or mps.')


def one_to_a_core(work: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    """Map `work` over the items in parallel, with one BLAS thread for each core.

    This suits small matrices, where threads that share one product mostly wait.
    """
    with numpy_threads(1), ThreadPoolExecutor(usable_cores()) as workers:
        return list(workers.map(work, items))
