"""What a face asks of a method, and what it gets back."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any, Self

import numpy as np

from handful.core.errors import HandfulError
from handful.core.labels import Label
from handful.core.model import Estimate, Floats, Part, Scope, Scorer
from handful.encoders.encoder import NetworkEncoder


def no_pool() -> Floats:
    return np.zeros((0, 0, 0), dtype=np.float32)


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
    remember: bool = False  # whether the model will be asked about the texts that it is fitted on
    for_pool: bool = False  # whether the unlabelled texts are the very ones to be labelled
    frozen: NetworkEncoder | None = None  # `encoder`, if it is open already, for `instant`
    pool: Floats = field(default_factory=no_pool)  # what `frozen` made of earlier unlabelled texts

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
        if not isinstance(random_state, Integral | None):
            raise HandfulError(f"random_state is {random_state!r}. Pass a whole number.")
        if not isinstance(settings, Mapping | None):
            raise HandfulError(f"settings is {settings!r}. Pass a mapping of names to values.")
        return cls(
            method=method,
            encoder=str(encoder or "default"),
            changes=settings or {},
            seed=int(random_state or 0),
            preset=preset,
            word_vectors=None if word_vectors is None else str(word_vectors),
            device=str(device),
            pretrained=None if pretrained is None else str(pretrained),
        )

    def with_extractor(self, extractor: bool, mi: float) -> Self:
        return replace(self, changes={"extractor": extractor, "mi": mi, **self.changes})


@dataclass(frozen=True)
class Fitted:
    encoder: NetworkEncoder
    scorer: Scorer
    scope: Scope
    estimate: Estimate | None = None
    pool: Floats = field(default_factory=no_pool)
    threshold: float | None = None
    learner: Part | None = None
