"""AdamW with a schedule, gradient clipping, and a check that the loss stays finite."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from handful.core.errors import HandfulError, option
from handful.neural.devices import half_type

# Reading a loss makes the CPU wait for the GPU, so there the losses are checked this many at once.
_GPU_CHECK_EVERY = 50


@dataclass(frozen=True)
class Schedule:
    steps: int
    warm_up: float = 0.0  # the share of the steps over which the rate rises
    decay: bool = False  # whether the rate then falls linearly to zero
    weight_decay: float = 0.0
    clip: float = 0.0  # the largest norm of the gradient; 0 for no limit

    def factor(self, step: int) -> float:
        """Return the learning rate at this step, as a share of the highest."""
        rising = (step + 1) / max(1.0, self.warm_up * self.steps)
        falling = (self.steps - step) / max(1.0, (1 - self.warm_up) * self.steps)
        return min(1.0, rising, falling if self.decay else 1.0)


class Optimiser:
    def __init__(
        self,
        rates: Sequence[tuple[Iterable[nn.Parameter], float]],
        schedule: Schedule,
        device: torch.device,
        clipped_apart: Iterable[nn.Parameter] = (),
    ) -> None:
        """Take groups of parameters, each with its learning rate.

        The gradient of `clipped_apart` is clipped by its own norm, and that of the rest by theirs.
        """
        groups = [([p for p in group if p.requires_grad], rate) for group, rate in rates]
        trained, apart = [p for group, _ in groups for p in group], set(map(id, clipped_apart))
        self._clipped = [
            [p for p in trained if id(p) not in apart],
            [p for p in trained if id(p) in apart],
        ]
        self._rates = [rate for _, rate in groups]
        self.schedule = schedule
        self.adam = torch.optim.AdamW(
            [{"params": group} for group, _ in groups],
            weight_decay=schedule.weight_decay,
            fused=device.type != "mps",
        )
        self._scaler = torch.GradScaler("cuda", enabled=half_type(device) == torch.float16)
        self._check_every = _GPU_CHECK_EVERY if device.type == "cuda" else 1
        self._unchecked: list[Tensor] = []
        self.steps = 0

    def descend(self, loss: Tensor) -> None:
        """Take one step down the gradient of the loss."""
        for group, rate in zip(self.adam.param_groups, self._rates, strict=True):
            group["lr"] = rate * self.schedule.factor(self.steps)
        self._scaler.scale(loss).backward()
        self._scaler.unscale_(self.adam)
        if self.schedule.clip:
            for parameters in filter(None, self._clipped):
                nn.utils.clip_grad_norm_(parameters, self.schedule.clip)
        self._scaler.step(self.adam)
        self._scaler.update()
        self.adam.zero_grad()
        self.steps += 1
        self._unchecked.append(loss.detach())
        if len(self._unchecked) == self._check_every:
            self.check_losses()

    def check_losses(self) -> None:
        """Raise an error if a loss was not finite. Call it before using or saving the weights."""
        losses, self._unchecked = self._unchecked, []
        values = torch.stack(losses).tolist() if losses else []
        for step, value in enumerate(values, self.steps - len(values) + 1):
            if not math.isfinite(value):
                raise HandfulError(
                    f"The loss became {value} at step {step}, so training was stopped and nothing "
                    "was saved. Lower the rates, as with "
                    f"{option('settings', {'learning_rate': 1e-5})}."
                )
