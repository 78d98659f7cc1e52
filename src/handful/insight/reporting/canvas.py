"""Drawing in SVG.

A chart is laid out at its least width, and its horizontal positions are written in per cent, so
that it stretches while its text keeps its size.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from html import escape
from math import ceil, floor, log10
from unicodedata import east_asian_width

from handful.core.printable import printable
from handful.insight.reporting.report import Rows

# A link returns the address of the rows behind a figure.
Link = Callable[[Rows], str]
FONT_SIZE, LINE_HEIGHT = 12, 14
_NARROW, _WIDE = frozenset(" .,:;'!|ijlftr()-I"), frozenset("mwMW%@&")


class Canvas:
    """Collects SVG elements. Each colour is the name of a token in the style sheet."""

    def __init__(self, width: float, link: Link | None = None) -> None:
        self.width, self.height, self._link = width, 0.0, link
        self._parts: list[str] = []

    def svg(self, description: str) -> str:
        role = "group" if self._link else "img"
        return (
            f'<svg class="plot" width="100%" height="{ceil(self.height)}" font-size="{FONT_SIZE}" '
            f'role="{role}" aria-label="{escape(printable(description))}">{self.content}</svg>'
        )

    @property
    def content(self) -> str:
        return "".join(self._parts)

    def text(
        self,
        x: float,
        y: float,
        words: str,
        colour: str = "ink-3",
        anchor: str = "start",
        is_bold: bool = False,
        shift: float = 0,
    ) -> None:
        """Write on a line whose middle is at `y`. `shift` moves it sideways, by fixed pixels."""
        weight = ' font-weight="600"' if is_bold else ""
        self._parts.append(
            f'<text x="{self._x(x)}" y="{y + 4:.1f}" dx="{shift:.1f}" text-anchor="{anchor}" '
            f'fill="var(--{colour})"{weight}>{escape(printable(words))}</text>'
        )

    def lines_of_text(self, x: float, y: float, lines: Sequence[str], colour: str) -> None:
        for at, line in enumerate(lines):
            self.text(x, y + LINE_HEIGHT * (at - (len(lines) - 1) / 2), line, colour)

    def line(
        self, xs: tuple[float, float], ys: tuple[float, float], colour: str, **style: object
    ) -> None:
        self._parts.append(
            f'<line x1="{self._x(xs[0])}" x2="{self._x(xs[1])}" y1="{ys[0]:.1f}" y2="{ys[1]:.1f}" '
            f'stroke="var(--{colour})"{_attributes(style)}/>'
        )

    def box(
        self, xs: tuple[float, float], y: float, height: float, colour: str, **style: object
    ) -> None:
        self._parts.append(
            f'<rect x="{self._x(min(xs))}" width="{self._x(abs(xs[1] - xs[0]))}" y="{y:.1f}" '
            f'height="{height:.1f}" fill="var(--{colour})"{_attributes(style)}/>'
        )

    def dot(
        self, x: float, y: float, colour: str, is_filled: bool = True, radius: float = 4.5
    ) -> None:
        self._parts.append(
            f'<circle cx="{self._x(x)}" cy="{y:.1f}" r="{radius}" stroke="var(--{colour})" '
            f'stroke-width="1.5" fill="var(--{colour if is_filled else "card"})"/>'
        )

    def area(self, corners: Sequence[tuple[float, float]], colour: str) -> None:
        """Fill a polygon. Its corners cannot be in per cent, so it gets a frame that stretches."""
        path = " ".join(f"{x:.1f},{y:.1f}" for x, y in corners)
        self._parts.append(
            f'<svg width="100%" height="{self.height:.0f}" preserveAspectRatio="none" '
            f'viewBox="0 0 {self.width:.0f} {self.height:.0f}"><polygon points="{path}" '
            f'fill="var(--{colour})" fill-opacity=".18"/></svg>'
        )

    @contextmanager
    def figure(self, rows: Rows | None, description: str) -> Iterator[None]:
        """Group what is drawn of one figure, under a description and any link to its rows."""
        href = self._link(rows) if self._link and rows else ""
        self._parts.append(f'<a href="{escape(href)}">' if href else "<g>")
        self._parts.append(f"<title>{escape(printable(description, 300))}</title>")
        yield
        self._parts.append("</a>" if href else "</g>")

    def _x(self, x: float) -> str:
        return f"{100 * x / self.width:.2f}%"


def _attributes(style: dict[str, object]) -> str:
    return "".join(f' {name.replace("_", "-")}="{value}"' for name, value in style.items())


def text_width(text: str, size: float = FONT_SIZE) -> float:
    """Estimate a text's width in pixels, in the widest of the usual system fonts."""

    def ems(letter: str) -> float:
        if letter in _WIDE or east_asian_width(letter) in "WF":
            return 1.0
        if letter in _NARROW:
            return 0.36
        return 0.72 if letter.isupper() else 0.62

    return size * sum(map(ems, text))


def wrapped(text: str, width: float, most_lines: int = 2, size: float = FONT_SIZE) -> list[str]:
    """Break a text between words where it can, and end it with an ellipsis if it is too long."""
    lines, rest = list[str](), printable(text, 100_000).strip()
    while rest and len(lines) < most_lines:
        end = _letters_that_fit(rest, width, size)
        if end == len(rest):
            return [*lines, rest]
        if len(lines) == most_lines - 1:
            return [*lines, rest[: max(1, end - 1)].rstrip() + "…"]
        word_break = max(rest.rfind(" ", 0, end + 1), rest.rfind("_", 0, end) + 1)
        end = word_break or max(1, end)
        lines.append(rest[:end])
        rest = rest[end:].lstrip()
    return lines or [""]


def _letters_that_fit(text: str, width: float, size: float) -> int:
    used = 0.0
    for at, letter in enumerate(text):
        used += text_width(letter, size)
        if used > width + 0.01:
            return at
    return len(text)


def round_ticks(low: float, high: float, count: int = 4) -> list[float]:
    """Return about `count` round steps, from `low` or below to `high` or above."""
    rough = max(high - low, 1e-3) / count
    power = 10 ** floor(log10(rough))
    step = next(power * times for times in (1, 2, 5, 10) if power * times >= 0.8 * rough)
    first, last = floor(low / step + 1e-9), ceil(high / step - 1e-9)
    return [round(step * at, 10) for at in range(first, max(last, first + 1) + 1)]


def scale(ticks: Sequence[float], start: float, end: float) -> Callable[[float], float]:
    """Map values from the first tick to the last onto places from `start` to `end`."""
    return lambda value: start + (end - start) * (value - ticks[0]) / (ticks[-1] - ticks[0])
