"""Groups of options that several commands take together, which Typer itself cannot share."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import wraps
from typing import Any


@dataclass(frozen=True)
class OptionGroup:
    """A mark on a parameter that stands for several options: `Annotated[Value, OptionGroup(make)]`.

    The options are the parameters of `make`, and the command receives what `make` returns. Groups
    may be nested, and parameters that have the same name become one option.
    """

    make: Callable[..., Any]


def expand_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Wrap a command, so that Typer sees a parameter for each option of its groups."""

    @wraps(command)
    def run(**values: Any) -> None:
        _call(command, values)

    parameters = {p.name: p.replace(kind=p.KEYWORD_ONLY) for p in _options(command)}
    run.__signature__ = inspect.Signature([*parameters.values()])  # type: ignore[attr-defined]
    run.__annotations__ = {name: each.annotation for name, each in parameters.items()}
    return run


def _options(function: Callable[..., Any]) -> Iterator[inspect.Parameter]:
    for parameter, group in _parameters(function):
        if group:
            yield from _options(group.make)
        else:
            yield parameter


def _call(function: Callable[..., Any], values: Mapping[str, Any]) -> Any:
    """Call a function with the options' values, after making the value of each of its groups."""
    arguments = {
        parameter.name: _call(group.make, values) if group else values[parameter.name]
        for parameter, group in _parameters(function)
    }
    return function(**arguments)


def _parameters(
    function: Callable[..., Any],
) -> Iterator[tuple[inspect.Parameter, OptionGroup | None]]:
    for parameter in inspect.signature(function).parameters.values():
        notes = getattr(parameter.annotation, "__metadata__", ())
        yield parameter, next((note for note in notes if isinstance(note, OptionGroup)), None)
