"""A part of a model is saved as the fields of its dataclass, so their names are part of the format.

The saved models among the tests fail if one is renamed.
"""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any, TypeVar

Part = TypeVar("Part")


def write_fields(part: Any, *left_out: str) -> dict[str, Any]:
    return {f.name: getattr(part, f.name) for f in fields(part) if f.name not in left_out}


def read_fields(kind: type[Part], saved: Mapping[str, Any], **more: Any) -> Part:
    """Make a dataclass of saved fields. One that an earlier format lacks keeps its default."""
    names = (field.name for field in fields(kind))  # type: ignore[arg-type]
    return kind(**{name: saved[name] for name in names if name in saved} | more)


def read_optional(kind: type[Part], saved: Mapping[str, Any] | None) -> Part | None:
    return read_fields(kind, saved) if saved else None
