"""The options of a fit, as the command, Python and the workbench all give them."""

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
    """The method, the encoder and the other choices for one fit."""

    method: str = "instant"
    encoder: str = "default"
    changes: Mapping[str, Any] = field(default_factory=dict)  # the changes to the method's settings
    seed: int = 0
    preset: str = "default"
    word_vectors: str | None = None
    device: str = "auto"
    pretrained: str | None = None
    precision: str = "auto"
    other: Label | None = None  # the catch-all label
    prefix: str | None = None  # put before every text, instead of the encoder's own prompt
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
        """Check and convert the parameters of `Classifier` or `pretrain`."""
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
        """Add these two settings of the episodic methods, unless `changes` has them already."""
        return replace(self, changes={"extractor": extractor, "mi": mi, **self.changes})

    def settings(self) -> Any:
        """Return the preset's settings with the `changes`, or raise an error if any is invalid."""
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
    """Return the options with `other` and `balance` in the names that the `labels` now have.

    Shares add up in a merge. The catch-all survives a new name, but not a merge into another label.
    """
    options, current = dict(options), {label_text(label): label for label in labels}

    def successor(label: Label, follows_merges: bool) -> Label | None:
        latest_first = reversed([*old.codes.values()])
        once_named = (code for code in latest_first if label_text(label) in code.former)
        code = old.find(label) or next(once_named, None)
        heir = code and new.trace(code.id, 0)[0]
        if code and heir and (follows_merges or heir.id == code.id):
            return current.get(label_text(heir.label))
        return None

    other = options.pop("other", None)
    if other is not None and (heir := successor(other, follows_merges=False)) is not None:
        options["other"] = heir
    if isinstance(stated := options.get("balance"), Mapping):
        shares: dict[Label, float] = {}
        for label, share in stated.items():
            if (heir := successor(label, follows_merges=True)) is not None:
                shares[heir] = shares.get(heir, 0) + share
        options["balance"] = shares or "learn"
    return options
