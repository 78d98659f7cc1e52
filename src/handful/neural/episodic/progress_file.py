"""The checkpoint from which meta-training resumes. It holds tensors and JSON, and no pickle."""

import json
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from handful.core.atomic import replacing_file
from handful.core.errors import HandfulError
from handful.core.notices import note

# With all of BERT, a checkpoint is 1.7 GB, and writing it takes longer than a GPU's steps between
# two validations. So one with more bytes of trained weights than this is written only at intervals.
_LARGE_BYTES, _SECONDS_BETWEEN_LARGE = 100_000_000, 300


@dataclass
class History:
    """The step and the accuracy of each validation."""

    steps: list[int] = field(default_factory=list)
    accuracies: list[float] = field(default_factory=list)

    @property
    def since_best(self) -> int:
        """Return how many validations have followed the best one."""
        return len(self.steps) - 1 - self.accuracies.index(max(self.accuracies))


@dataclass
class ProgressFile:
    path: Path
    fingerprint: str  # a hash of the data and the settings
    _written: float = field(default_factory=time.monotonic)

    def write(
        self,
        history: History,
        weights: dict[str, Tensor],
        best: dict[str, Tensor],
        optimisers: Sequence[torch.optim.Optimizer],
    ) -> None:
        large = sum(tensor.nbytes for tensor in weights.values()) > _LARGE_BYTES
        if large and time.monotonic() < self._written + _SECONDS_BETWEEN_LARGE:
            return
        self._written = time.monotonic()
        tensors = {f"now/{k}": v for k, v in weights.items()}
        tensors |= {f"best/{k}": v for k, v in best.items()}
        for number, optimiser in enumerate(optimisers):
            for place, state in optimiser.state_dict()["state"].items():
                tensors |= {f"optimiser{number}/{place}/{k}": v for k, v in state.items()}
        metadata = {"fingerprint": self.fingerprint, "history": json.dumps(asdict(history))}
        with replacing_file(self.path) as draft:
            try:
                save_file(
                    {k: v.detach().cpu().clone() for k, v in tensors.items()}, draft, metadata
                )
            except SafetensorError as error:  # That library reports a full disk in this way.
                raise OSError(str(error)) from error

    def read(
        self,
        weights: dict[str, Tensor],
        best: dict[str, Tensor],
        optimisers: Sequence[torch.optim.Optimizer],
    ) -> History:
        """Fill the tensors and the optimisers in place, if there is a checkpoint."""
        if not self.path.exists():
            return History()
        try:
            with safe_open(self.path, "pt") as file:
                metadata, names = file.metadata() or {}, file.keys()
                tensors = {name: file.get_tensor(name) for name in names}
        except (OSError, SafetensorError):
            metadata = {}
        if metadata.get("fingerprint") != self.fingerprint:
            raise HandfulError(
                f"{self.path} is damaged, or is from a run with other data or settings. "
                "Repeat that run's command to resume it, or delete the file to start afresh."
            )
        with torch.no_grad():
            for name in weights:
                weights[name].copy_(tensors[f"now/{name}"])
                best[name].copy_(tensors[f"best/{name}"])
        for number, optimiser in enumerate(optimisers):
            states: dict[int, Any] = {}
            for name, tensor in tensors.items():
                if name.startswith(f"optimiser{number}/"):
                    _, place, key = name.split("/")
                    states.setdefault(int(place), {})[key] = tensor
            optimiser.load_state_dict({**optimiser.state_dict(), "state": states})
        history = History(**json.loads(metadata["history"]))
        note(f"Resuming from step {history.steps[-1]:,}.")
        return history
