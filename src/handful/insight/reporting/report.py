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
_LINES = "Lines show 95% intervals."


class Rows(NamedTuple):
    """The rows behind a figure. A field that is empty takes every row."""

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
    """A table of labels by groups. Each heading has its group's rows."""

    headings: Sequence[tuple[str, int]]
    lines: Sequence[tuple[str, Sequence[Cell]]]
    colour: Colour


@dataclass(frozen=True)
class Quotes:
    heading: str
    figure: str
    rows: Rows
    quotes: Sequence[Quote]


Chart = Bars | ToneBars | Effects | Priorities | Trend


@dataclass(frozen=True)
class Section:
    """Its title states a finding, and its subtitle says what is shown."""

    title: str
    subtitle: str
    chart: Chart | None = None
    grid: Grid | None = None
    quotes: Sequence[Quotes] = ()
    notes: Sequence[str] = ()
    is_narrow: bool = False  # whether it fits half a page
    optional_notes: Sequence[str] = ()  # those of the notes that a full slide can do without

    @property
    def has_intervals(self) -> bool:
        if isinstance(self.chart, ToneBars):
            return any(total.has_interval for total, _ in self.chart.lines)
        return self.chart is not None and any(point.has_interval for point in self.chart.points)

    @property
    def notes_for_page(self) -> list[str]:
        """The notes, and then a key to the chart as the page draws it."""
        is_trend = isinstance(self.chart, Trend)
        key = ["The band is the 95% interval." if is_trend else _LINES] * self.has_intervals
        key += ["Dashed lines are means."] * (is_trend and bool(getattr(self.chart, "means", ())))
        return self._with_key(key, "A hollow dot")

    @property
    def notes_for_office(self) -> list[str]:
        """PowerPoint's and Excel's charts have error bars for a band, and grey for hollow."""
        return self._with_key([_LINES] * self.has_intervals, "Grey")

    def _with_key(self, key: list[str], unclear: str) -> list[str]:
        if not all(point.is_clear for point in getattr(self.chart, "points", ())):
            key.append(f"{unclear} means no clear effect.")
        return [*self.notes[:-1], *filter(None, [" ".join([*self.notes[-1:], *key])])]


class Tile(NamedTuple):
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
    name: str  # of the sheet
    date: str
    title: str
    base: str
    cautions: Sequence[str]
    tiles: Sequence[Tile]
    brief: Sequence[Statement]
    sections: Sequence[Section]
    method: Mapping[str, str]
    accuracy: Sequence[Sequence[str]]  # a table of recall and precision, with its headings first
