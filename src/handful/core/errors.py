"""What Handful raises, and the wording of messages. Each names the cause and the fix.

A message names an option as data, with `option`. Each interface then spells it in its own way.
"""

import re
from collections.abc import Callable, Iterable
from importlib.util import find_spec

# A function from an option's name and the `repr` of its value (or "") to an interface's wording.
Spelling = Callable[[str, str], str]

# An option stands between two Unicode noncharacters, which no text is meant to hold.
_OPTION = re.compile("\ufde0(\\w+)=([^\ufde1]*)\ufde1")


def option(name: str, value: object = None) -> str:
    """Return a placeholder for an option in a message. `name` is that of the Python parameter."""
    return f"\ufde0{name}={'' if value is None else repr(value)}\ufde1"


def spelled(message: str, spelling: Spelling) -> str:
    """Replace each option's placeholder in a message by an interface's wording."""
    return _OPTION.sub(lambda match: spelling(*match.groups()), message)


def without_options(message: str) -> str:
    """Leave out the sentences that name an option, for a reader who cannot give one."""
    sentences = re.findall(r'(?:"[^"]*"|.)+?(?:[.?!](?= )|$) ?', message, re.DOTALL)
    return "".join(each for each in sentences if not _OPTION.search(each)).strip()


def in_python(name: str, value: str) -> str:
    return f"{name}={value}" if value else f"`{name}`"


class HandfulError(ValueError):
    """A mistake that the user can mend. The command prints it and exits with status 2."""

    def __init__(self, message: object = "") -> None:
        self.message = str(message)  # Its options are still placeholders.
        super().__init__(spelled(self.message, in_python))


class HandfulWarning(UserWarning):
    """The work went on, but the result may not be what the user expects."""


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    """Refuse `purpose`, with the install command, unless the extra's modules are present."""
    missing = [module for module in modules if find_spec(module) is None]
    if missing:
        # Importing this at the top of the file would slow every start.
        from handful.core.installation import advice_to_install

        raise HandfulError(
            f'{purpose} needs the "{extra}" extra ({listed(missing)} not found). '
            + advice_to_install(extra)
        )


def listed(items: Iterable[object], most: int = 8) -> str:
    """Join items into a list that is short enough for a message: `1, 2, 3 and 40 more`."""
    names = [str(item) for item in items]
    shown = ", ".join(names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def quoted(text: str, most: int = 60) -> str:
    """Return the start of a user's text, on one line and in quotes."""
    line = " ".join(text[: 4 * most].split())
    return f'"{line}"' if len(line) <= most else f'"{line[:most]}..."'


def with_full_stop(words: str) -> str:
    """Add a full stop, unless the words end as a sentence does already."""
    return words if words.endswith((".", "?", "!")) else f"{words}."
