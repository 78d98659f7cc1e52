"""What Handful raises and warns. Every message names the cause and the fix."""

import warnings
from collections.abc import Iterable
from importlib.util import find_spec


class HandfulError(ValueError):
    """A mistake that the user can mend. The command prints it and exits with status 2."""


class HandfulWarning(UserWarning):
    """The work went on, but the result may not be what the user expects."""


def warn(message: str) -> None:
    warnings.warn(message, HandfulWarning, stacklevel=2)


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    """Refuse `purpose`, with the install command, unless the extra's modules are present."""
    missing = [module for module in modules if find_spec(module) is None]
    if missing:
        raise HandfulError(
            f'{purpose} needs the "{extra}" extra ({listed(missing)} not found). '
            f'In the folder of Handful\'s source, run: pip install ".[{extra}]"'
        )


def listed(items: Iterable[object], most: int = 8) -> str:
    """A list that is short enough for a message: `1, 2, 3 and 40 more`."""
    names = [str(item) for item in items]
    shown = ", ".join(names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def quoted(text: str, most: int = 60) -> str:
    """The start of a user's text, on one line, in quotes."""
    line = " ".join(text[: 4 * most].split())
    return f'"{line}"' if len(line) <= most else f'"{line[:most]}..."'
