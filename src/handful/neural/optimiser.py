"""AdamW with its schedule, its clipping and its check for a loss that has gone wrong."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from handful.core.errors import HandfulError, option
from handful.neural.devices import half_type


@dataclass(frozen=True)
class Schedule:
    steps: int
    warm_up: float = 0.0  # a share of the steps
    decay: bool = False  # linearly, to zero
    weight_decay: float = 0.0
    clip: float = 0.0  # the largest norm of the gradient; 0 for no limit

    def factor(self, step: int) -> float:
        rising = (step + 1) / max(1.0, self.warm_up * self.steps)
        falling = (self.steps - step) / max(1.0, (1 - self.warm_up) * self.steps)
        return min(1.0, rising, falling if self.decay else 1.0)


class Optimiser:
    def __init__(
        self,
        rates: Sequence[tuple[Iterable[nn.Parameter], float]],
        schedule: Schedule,
        device: torch.device,
    ) -> None:
        groups = [([p for p in group if p.requires_grad], rate) for group, rate in rates]
        self._parameters = [parameter for group, _ in groups for parameter in group]
        self._rates = [rate for _, rate in groups]
        self._schedule = schedule
        self.adam = torch.optim.AdamW(
            [{"params": group} for group, _ in groups],
            weight_decay=schedule.weight_decay,
            fused=device.type != "mps",
        )
        self._scaler = torch.GradScaler("cuda", enabled=half_type(device) == torch.float16)
        self.steps = 0

    def descend(self, loss: Tensor) -> None:
        if not loss.isfinite():
            raise HandfulError(
                f"The loss became {loss.item()} at step {self.steps + 1}, so training was stopped "
                "and nothing was saved. Lower the rates, as with "
                f"{option('settings', {'learning_rate': 1e-5})}."
            )
        for group, rate in zip(self.adam.param_groups, self._rates, strict=True):
            group["lr"] = rate * self._schedule.factor(self.steps)
        self._scaler.scale(loss).backward()
        self._scaler.unscale_(self.adam)
        if self._schedule.clip:
            nn.utils.clip_grad_norm_(self._parameters, self._schedule.clip)
        self._scaler.step(self.adam)
        self._scaler.update()
        self.adam.zero_grad()
        self.steps += 1
