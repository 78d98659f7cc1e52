"""A report as data. The page, the slides and the workbook each show all of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from handful.core.answers import Tone
from handful.insight.findings.quotes import Quote

Colour = Literal["pos", "neg", "neu", "data", "share"]  # each is a token of the style sheet
TONE_COLOURS: Mapping[Tone | None, Colour] = {
    "positive": "pos",
    "negative": "neg",
    "neutral": "neu",
    "mixed": "neu",
    None: "data",
}
_INTERVALS_KEY = "Lines show 95% intervals."


class Rows(NamedTuple):
    """A filter for the rows behind a figure. A field that is empty lets every row through."""

    label: str = ""
    tone: Tone | None = None
    column: str = ""
    groups: tuple[str, ...] = ()
    places: tuple[int, ...] = ()


@dataclass(frozen=True)
class Point:
    """A share or an effect, with its interval if it has one."""

    name: str
    value: float
    low: float | None = None
    high: float | None = None
    colour: Colour = "data"
    rows: Rows | None = None
    is_child: bool = False
    is_clear: bool = True

    @property
    def has_interval(self) -> bool:
        return self.low is not None and self.high is not None and self.low < self.high

    @property
    def ends(self) -> tuple[float, float]:
        """The ends of the interval, which are the value itself if there is none."""
        low, high = self.low, self.high
        return self.value if low is None else low, self.value if high is None else high


@dataclass(frozen=True)
class Bars:
    points: Sequence[Point]


@dataclass(frozen=True)
class ToneBars:
    """For each topic, its share in all, and that of each tone."""

    lines: Sequence[tuple[Point, Mapping[Tone, Point]]]


@dataclass(frozen=True)
class Effects:
    points: Sequence[Point]


@dataclass(frozen=True)
class Priorities:
    """How many points each label costs a row, beside the share of rows that have it."""

    shares: Sequence[float]
    points: Sequence[Point]


@dataclass(frozen=True)
class Trend:
    """A share in each period. Each of the `means` has its first and last place, and its value."""

    points: Sequence[Point]
    means: Sequence[tuple[int, int, float]] = ()


class Cell(NamedTuple):
    share: float
    rows: Rows
    mark: Literal["", "▲", "▼"] = ""  # whether it is clearly above or below the others
    heat: int = 0  # from 1 to 5, or 0 for no colour


@dataclass(frozen=True)
class Grid:
    """A table of labels by groups. Each heading is a group's name, with its number of rows."""

    headings: Sequence[tuple[str, int]]
    lines: Sequence[tuple[str, Sequence[Cell]]]
    colour: Colour


@dataclass(frozen=True)
class Quotes:
    """The quotes for one label, under its name and its share."""

    heading: str
    figure: str
    rows: Rows
    quotes: Sequence[Quote]


Chart = Bars | ToneBars | Effects | Priorities | Trend


@dataclass(frozen=True)
class Section:
    """One part of a report. Its title states a finding, and its subtitle says what is shown."""

    title: str
    subtitle: str
    chart: Chart | None = None
    grid: Grid | None = None
    quotes: Sequence[Quotes] = ()
    notes: Sequence[str] = ()
    is_narrow: bool = False  # whether it fits half a page
    optional_notes: Sequence[str] = ()  # those of the notes that a full slide can do without

    @property
    def _points(self) -> Sequence[Point]:
        if isinstance(self.chart, ToneBars):
            return [total for total, _ in self.chart.lines]
        return self.chart.points if self.chart else ()

    @property
    def notes_for_page(self) -> list[str]:
        """The notes, and then a key to the chart as the page draws it."""
        if not isinstance(self.chart, Trend):
            return self._with_key(_INTERVALS_KEY, "A hollow dot")
        means = "Dashed lines are means." if self.chart.means else ""
        return self._with_key("The band is the 95% interval.", "A hollow dot", means)

    @property
    def notes_for_office(self) -> list[str]:
        """The notes with a key for PowerPoint and Excel, which draw no bands or hollow dots."""
        unclear = "“Unclear”" if isinstance(self.chart, Priorities) else "Grey"
        return self._with_key(_INTERVALS_KEY, unclear)

    def _with_key(self, intervals: str, unclear: str, means: str = "") -> list[str]:
        """Append to the last note those parts of a key that the chart needs."""
        last = [*self.notes[-1:]]
        if any(point.has_interval for point in self._points):
            last.append(intervals)
        if means:
            last.append(means)
        if not all(point.is_clear for point in self._points):
            last.append(f"{unclear} means no clear effect.")
        return [*self.notes[:-1], " ".join(last)] if last else []


class Tile(NamedTuple):
    """A headline figure, with a few words `beside` it and a `note` under it."""

    name: str
    figure: str
    beside: str = ""
    note: str = ""


class Statement(NamedTuple):
    headline: str
    detail: str
    rows: Rows | None = None


@dataclass(frozen=True)
class Report:
    name: str  # the name of the sheet or project
    date: str
    title: str
    base: str  # which rows the figures are of
    cautions: Sequence[str]
    tiles: Sequence[Tile]
    brief: Sequence[Statement]
    sections: Sequence[Section]
    method: Mapping[str, str]
    accuracy: Sequence[Sequence[str]]  # a table of recall and precision, with its headings first

    @property
    def byline(self) -> str:
        """The line above the title, which says what the report is of and when it was made."""
        return f"Findings from {self.name} · {self.date}"
