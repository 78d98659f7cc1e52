"""A method's settings: frozen dataclasses whose annotations say what values they allow."""

from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Annotated, Any, Self

from annotated_types import Ge, Gt, Lt

from handful.core.errors import HandfulError, listed

Count = Annotated[int, Ge(0)]
PositiveCount = Annotated[int, Ge(1)]
Weight = Annotated[float, Ge(0)]
Positive = Annotated[float, Gt(0)]
Fraction = Annotated[float, Ge(0), Lt(1)]


@dataclass(frozen=True)
class Settings:
    """The base of a method's settings. A subclass is a frozen dataclass, with all defaults."""

    __pydantic_config__ = {"allow_inf_nan": False}  # noqa: RUF012

    def changed(self, changes: Mapping[str, Any], owner: str) -> Self:
        """Return a checked copy with the `changes`, whose values may be given as text.

        `owner` is what an error calls the method that has these settings.
        """
        values = dict(vars(self))
        for key, value in changes.items():
            name = str(key).strip().replace("-", "_")
            if name in values:
                values[name] = value.strip() if isinstance(value, str) else value
            else:
                close = "".join(f' Did you mean "{n}"?' for n in get_close_matches(name, values, 1))
                known = listed(sorted(values), 60) or "none"
                raise HandfulError(f'{owner} has no setting "{key}".{close} Its settings: {known}.')
        return self._validate(values) if changes else self

    def _validate(self, values: Mapping[str, Any]) -> Self:
        from pydantic import TypeAdapter, ValidationError

        try:
            return TypeAdapter(type(self)).validate_python(values)
        except ValidationError as error:
            fault = error.errors()[0]
            rule = fault["msg"].replace("Input should", "must")
            raise HandfulError(
                f"The setting {fault['loc'][0]} is {fault['input']!r}, but {rule}."
            ) from error
