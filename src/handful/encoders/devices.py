"""The names that a device may have, whether ONNX Runtime or PyTorch will use it."""

import re

from handful.core.errors import HandfulError


def require_device_name(name: str) -> None:
    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d{1,2})?", name):
        raise HandfulError(f'The device is "{name}". Choose auto, cpu, cuda, cuda:N or mps.')
