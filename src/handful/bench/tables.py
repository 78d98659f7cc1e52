"""Results as Markdown tables, which read well in a terminal and paste into a page."""

import textwrap
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import numpy as np

Item = TypeVar("Item")
Key = TypeVar("Key")

_PROSE_WIDTH = 100


class ModelNames:
    """Short names for models, such as "bilstm [2]", whose number stands for its changed settings.

    The settings would make a table too wide, so they are listed in a key below it. A number means
    the same in all the tables that one instance serves.
    """

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}
        self._unexplained: dict[int, str] = {}

    def name(self, model: str, changes: str) -> str:
        """Return the model's name, followed by the number of its changes if it has any."""
        if not changes:
            return model
        number = self._numbers.setdefault(changes, len(self._numbers) + 1)
        self._unexplained[number] = changes
        return f"{model} [{number}]"

    def key(self) -> str:
        """Return a list that explains each number that was used since the last key."""
        items = [
            textwrap.fill(f"- [{number}] {changes}", _PROSE_WIDTH, subsequent_indent="  ")
            for number, changes in sorted(self._unexplained.items())
        ]
        self._unexplained.clear()
        return "\n".join(items)


def encoder_name(encoder: str) -> str:
    """Return an encoder's name without its owner, its folder or the hash of its revision."""
    return encoder.rpartition("/")[2].partition("@")[0]


def prose(text: str) -> str:
    return textwrap.fill(text, _PROSE_WIDTH, break_on_hyphens=False)


def paragraphs(*parts: str) -> str:
    """Join the parts that are not empty, with a blank line between each two."""
    return "\n\n".join(part for part in parts if part)


def grouped(results: Iterable[Item], key: Callable[[Item], Key]) -> defaultdict[Key, list[Item]]:
    """Group results by a key, in the order in which the keys first occur."""
    groups = defaultdict(list)
    for result in results:
        groups[key(result)].append(result)
    return groups


def figure_or_dash(value: float | None, form: str) -> str:
    return "–" if value is None else format(value, form)


def markdown(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    lines = [header, ["-" * width for width in widths], *rows]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def mean_and_spread(accuracies: Sequence[float]) -> str:
    """Write the mean in points, with the standard deviation if there is more than one draw."""
    points = 100 * np.array(accuracies)
    if len(points) == 0:
        return "–"
    if len(points) == 1:
        return f"{points[0]:.1f}"
    return f"{points.mean():.1f} ± {points.std(ddof=1):.1f}"
