"""What a face asks of a fit."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any, Self

from handful.core.balance import AskedBalance
from handful.core.errors import HandfulError, listed
from handful.core.labels import Label
from handful.methods.registry import find_method


def as_seed(random_state: object) -> int:
    if not isinstance(random_state, Integral | None):
        raise HandfulError(f"random_state is {random_state!r}. Pass a whole number.")
    return int(random_state or 0)


@dataclass(frozen=True)
class FitOptions:
    method: str = "instant"
    encoder: str = "default"
    changes: Mapping[str, Any] = field(default_factory=dict)  # to the method's settings
    seed: int = 0
    preset: str = "default"
    word_vectors: str | None = None
    device: str = "auto"
    pretrained: str | None = None
    precision: str = "auto"
    other: Label | None = None  # the catch-all label
    prefix: str | None = None  # for every text, in the place of the encoder's own
    balance: AskedBalance = "learn"

    def __post_init__(self) -> None:
        if not 0 <= self.seed < 2**32:
            raise HandfulError(f"The seed is {self.seed}, but must be from 0 to {2**32 - 1}.")

    @classmethod
    def from_python(
        cls,
        method: str,
        encoder: object,
        settings: object,
        random_state: object,
        preset: str,
        word_vectors: object,
        device: object,
        pretrained: object = None,
    ) -> Self:
        if not isinstance(settings, Mapping | None):
            raise HandfulError(f"settings is {settings!r}. Pass a mapping of names to values.")
        return cls(
            method=method,
            encoder=str(encoder or "default"),
            changes=settings or {},
            seed=as_seed(random_state),
            preset=preset,
            word_vectors=None if word_vectors is None else str(word_vectors),
            device=str(device),
            pretrained=None if pretrained is None else str(pretrained),
        )

    def with_extractor(self, extractor: bool, mi: float) -> Self:
        return replace(self, changes={"extractor": extractor, "mi": mi, **self.changes})

    def settings(self) -> Any:
        method = find_method(self.method)
        if self.preset not in method.presets:
            raise HandfulError(
                f'{self.method} has no preset "{self.preset}". It has: {listed(method.presets)}.'
            )
        defaults = method.defaults(self.preset, self.encoder)
        return defaults.changed(self.changes, self.method)
