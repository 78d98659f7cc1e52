"""The device that training runs on, its precision, its threads and its seeds."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any

import torch
from numpy.typing import ArrayLike
from torch import Tensor

from handful.core.errors import HandfulError, option
from handful.core.machine import require_device_name, usable_cores


def find_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    require_device_name(name)
    device = torch.device(name)
    counts = {"cpu": lambda: 1, "cuda": torch.cuda.device_count, "mps": torch.mps.device_count}
    if (device.index or 0) >= counts[device.type]():
        raise HandfulError(
            f"PyTorch {torch.__version__} finds no device {name}. Use {option('device', 'cpu')}, "
            "or install a build of PyTorch and a driver that support it."
        )
    return device


def to_device(values: Tensor | ArrayLike, device: torch.device) -> Tensor:
    """Copy values to a device, without waiting for a GPU's queued work as a plain copy does."""
    tensor = torch.as_tensor(values)
    if device.type == "cuda" and tensor.is_cpu:
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)


def half_type(device: torch.device) -> torch.dtype | None:
    """Return the type for mixed precision, or None if the device has no instructions for one."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.bfloat16 if native else torch.float16
    # Older releases of PyTorch cannot list the processor's instructions.
    instructions: dict[str, Any] = getattr(torch.cpu, "get_capabilities", dict)()
    return torch.bfloat16 if device.type == "cpu" and instructions.get("avx512_bf16") else None


def mixed_precision(device: torch.device) -> AbstractContextManager[Any]:
    half = half_type(device)
    return torch.autocast(device.type if half else "cpu", half, enabled=half is not None)


@contextmanager
def thread_limit(threads: int) -> Iterator[None]:
    """Let PyTorch use at most this many threads inside the block."""
    before = torch.get_num_threads()
    torch.set_num_threads(min(before, threads))
    try:
        yield
    finally:
        torch.set_num_threads(before)


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Make the block repeatable, and restore PyTorch's global state afterwards.

    The global generators have to be seeded, because dropout draws from them.
    """
    was_strict = torch.are_deterministic_algorithms_enabled()
    only_warned = torch.is_deterministic_algorithms_warn_only_enabled()
    memory: Any = torch.utils.deterministic
    was_filled = memory.fill_uninitialized_memory
    accelerators = [] if device.type == "cpu" else [device]
    with (
        torch.random.fork_rng(accelerators, device_type=device.type if accelerators else "cuda"),
        thread_limit(usable_cores()),
    ):
        torch.default_generator.manual_seed(seed)
        if device.type == "mps":
            torch.mps.manual_seed(seed)
        elif device.type == "cuda":
            with torch.cuda.device(device):
                torch.cuda.manual_seed(seed)
            os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
            torch.use_deterministic_algorithms(True)
            memory.fill_uninitialized_memory = False  # Filling costs a kernel for every new tensor.
        try:
            yield
        finally:
            torch.use_deterministic_algorithms(was_strict, warn_only=only_warned)
            memory.fill_uninitialized_memory = was_filled
