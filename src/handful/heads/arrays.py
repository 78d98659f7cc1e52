"""Saving a scorer that is nothing but arrays."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
from safetensors.numpy import load_file, save_file

WEIGHTS = "weights.safetensors"


class SavedAsArrays:
    """For a dataclass whose fields are arrays, or None where they have that default."""

    needs_states = False

    def save(self, folder: Path) -> dict[str, Any]:
        arrays = {name: array for name, array in vars(self).items() if array is not None}
        save_file({k: np.ascontiguousarray(v, "f4") for k, v in arrays.items()}, folder / WEIGHTS)
        return {}

    @classmethod
    def load(cls, folder: Path, settings: Mapping[str, Any]) -> Self:
        return cls(**load_file(folder / WEIGHTS))
