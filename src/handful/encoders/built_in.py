"""The small arrays that ship with Handful, each of which belongs to one encoder's weights."""

import hashlib
import json
from functools import cache
from pathlib import Path

from safetensors.numpy import load_file

from handful.core.arrays import Floats
from handful.core.checkpoint import Checkpoint

FOLDER = Path(__file__).parent / "shipped"


def file_name(kind: str, checkpoint: Checkpoint) -> str:
    """Return the name of an encoder's file, with a hash of all that shapes its vectors.

    A tuned encoder keeps its name, so its weights tell it apart. The biases are enough for that.
    """
    config = checkpoint.config
    reading = [config.prefix, config.pooling, config.normalise, config.first_marker]
    digest = hashlib.sha256(json.dumps(reading).encode())
    for _, weights in sorted(checkpoint.weights.items()):
        if weights.ndim == 1 and weights.dtype.kind == "f":
            digest.update(weights.tobytes())
    return f"{kind}-{digest.hexdigest()[:12]}.safetensors"


def shipped_arrays(kind: str, checkpoint: Checkpoint) -> dict[str, Floats] | None:
    """Return the arrays of this kind for an encoder, or None if none were made for it."""
    file = FOLDER / file_name(kind, checkpoint)
    return read_arrays(file) if file.exists() else None


@cache
def read_arrays(file: Path) -> dict[str, Floats]:
    return {name: array.astype("f4") for name, array in load_file(file).items()}
