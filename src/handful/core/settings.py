"""A method's settings: frozen dataclasses whose fields say what values they allow."""

import math
from collections.abc import Mapping
from dataclasses import Field, field, fields, replace
from difflib import get_close_matches
from numbers import Integral, Real
from typing import Any, TypeVar

from handful.core.errors import HandfulError, listed

Settings = TypeVar("Settings")

_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "a word"}


def at_least(low: float, *, default: Any) -> Any:
    return _limited(default, f"at least {low}", lambda value: value >= low)


def above(low: float, *, default: Any) -> Any:
    return _limited(default, f"above {low}", lambda value: value > low)


def fraction(*, default: float) -> Any:
    return _limited(default, "at least 0 and below 1", lambda value: 0 <= value < 1)


def one_of(*choices: str) -> Any:
    """The first choice is the default."""
    return _limited(choices[0], f"one of {', '.join(choices)}", lambda value: value in choices)


def changed(settings: Settings, changes: Mapping[str, Any], owner: str) -> Settings:
    """A copy with `changes`, whose values may be text, as they are on the command line."""
    known = {entry.name: entry for entry in fields(settings)}  # type: ignore[arg-type]
    values = {}
    for key, value in changes.items():
        name = str(key).strip().replace("-", "_")
        if name not in known:
            close = "".join(f' Did you mean "{n}"?' for n in get_close_matches(name, known, 1))
            raise HandfulError(
                f'{owner} has no setting "{key}".{close} Its settings: {listed(sorted(known), 60)}.'
            )
        values[name] = _checked(known[name], value)
    return replace(settings, **values)  # type: ignore[type-var]


def _limited(default: Any, wording: str, allows: Any) -> Any:
    return field(default=default, metadata={"wording": wording, "allows": allows})


def _checked(entry: Field[Any], given: Any) -> Any:
    value = _converted(given, entry.type)
    if value is None:
        wording = _KINDS[entry.type]  # type: ignore[index]
    elif entry.metadata and not entry.metadata["allows"](value):
        wording = entry.metadata["wording"]
    else:
        return value
    raise HandfulError(f"The setting {entry.name} is {given!r}, but must be {wording}.")


def _converted(value: Any, kind: Any) -> Any:
    if kind is bool:
        return _TRUTH.get(str(value).strip().lower())
    if not isinstance(value, str | {int: Integral, float: Real, str: str}[kind]):
        return None
    try:
        converted = kind(value)
    except ValueError:
        return None
    return converted if kind is str or math.isfinite(converted) else None
