"""The figure, the style and the saving that the benchmarks' pictures share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from handful.core.atomic import replacing_file
from handful.core.errors import require_extra


@contextmanager
def picture(path: Path, panels: int = 1, size: tuple[float, float] = (6.4, 4.4)) -> Iterator[Any]:
    """Yield a row of axes, each of `size` inches, and save them as a PNG file."""
    require_extra("plots", "A benchmark's picture", "matplotlib")
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    # Labels are users' text, in which a dollar sign does not start a formula.
    style: Any = {"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}
    with rc_context(style):
        figure = Figure((panels * size[0], size[1]), layout="constrained")
        yield figure.subplots(1, panels, squeeze=False)[0]
        with replacing_file(path) as draft:
            figure.savefig(draft, format="png", dpi=100)
