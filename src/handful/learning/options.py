"""What a face asks of a fit."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any, Self

from handful.core.balance import AskedBalance
from handful.core.codebook import Codebook
from handful.core.errors import HandfulError, listed
from handful.core.labels import Label, label_text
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


def follow_renames(
    options: Mapping[str, Any], old: Codebook, new: Codebook, labels: Collection[Label]
) -> dict[str, Any]:
    """Carry the two options that name labels from an old codebook to today's `labels`.

    Shares add up in a merge. The catch-all survives a new name, but not a merge into another label.
    """
    options, current = dict(options), {label_text(label): label for label in labels}

    def successor(label: Label, merges: bool) -> Label | None:
        named = (code for code in [*old.codes.values()][::-1] if label_text(label) in code.former)
        code = old.find(label) or next(named, None)
        heir = code and new.trace(code.id, 0)[0]
        if code and heir and (merges or heir.id == code.id):
            return current.get(label_text(heir.label))
        return None

    other = options.pop("other", None)
    if other is not None and (heir := successor(other, False)) is not None:
        options["other"] = heir
    if isinstance(stated := options.get("balance"), Mapping):
        shares: dict[Label, float] = {}
        for label, share in stated.items():
            if (heir := successor(label, True)) is not None:
                shares[heir] = shares.get(heir, 0) + share
        options["balance"] = shares or "learn"
    return options
