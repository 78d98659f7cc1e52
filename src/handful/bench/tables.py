"""Results as Markdown tables, which read well in a terminal and paste into a page."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import numpy as np

Item = TypeVar("Item")
Key = TypeVar("Key")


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
    """In points, with the standard deviation where there is more than one draw."""
    points = 100 * np.array(accuracies)
    if len(points) < 2:
        return "".join(f"{value:.1f}" for value in points) or "–"
    return f"{points.mean():.1f} ± {points.std(ddof=1):.1f}"
