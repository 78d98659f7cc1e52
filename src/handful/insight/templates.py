"""Filling in this package's HTML templates. Every value is escaped."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from handful.core.errors import counted
from handful.core.printable import printable

_SHOWN_CHARACTERS = 240


def render(template: str, filters: Mapping[str, Callable[..., str]], **values: Any) -> str:
    """Fill in the template at this path within the package."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("handful.insight", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    shown = partial(printable, most=_SHOWN_CHARACTERS)
    environment.filters.update(filters, shown=shown, printable=printable, counted=counted)
    return environment.get_template(template).render(values)
