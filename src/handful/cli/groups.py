"""Options that several commands take together. Typer has no way to share them as one."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import wraps
from typing import Any


@dataclass(frozen=True)
class OptionGroup:
    """In `Annotated[Value, OptionGroup(make)]`: the options are the parameters of `make`, and the
    command is handed what it returns. Parameters of one name are one option."""

    make: Callable[..., Any]


def expand_groups(command: Callable[..., None]) -> Callable[..., None]:
    """The command as Typer must see it, with a parameter for each option of its groups."""

    @wraps(command)
    def run(**values: Any) -> None:
        _call(command, values)

    parameters = {p.name: p.replace(kind=p.KEYWORD_ONLY) for p in _options(command)}
    run.__signature__ = inspect.Signature([*parameters.values()])  # type: ignore[attr-defined]
    run.__annotations__ = {name: each.annotation for name, each in parameters.items()}
    return run


def _options(function: Callable[..., Any]) -> Iterator[inspect.Parameter]:
    for parameter, group in _parameters(function):
        yield from _options(group.make) if group else [parameter]


def _call(function: Callable[..., Any], values: Mapping[str, Any]) -> Any:
    given = _parameters(function)
    return function(**{p.name: _call(g.make, values) if g else values[p.name] for p, g in given})


def _parameters(
    function: Callable[..., Any],
) -> Iterator[tuple[inspect.Parameter, OptionGroup | None]]:
    for parameter in inspect.signature(function).parameters.values():
        notes = getattr(parameter.annotation, "__metadata__", ())
        yield parameter, next((note for note in notes if isinstance(note, OptionGroup)), None)
