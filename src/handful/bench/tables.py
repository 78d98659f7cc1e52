"""Results as Markdown tables, which read well in a terminal and paste into a page."""

from collections.abc import Sequence

import numpy as np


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
