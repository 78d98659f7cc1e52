"""A chart as a table of series, from which PowerPoint and Excel draw a chart of their own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from handful.core.printable import printable
from handful.insight.reporting.canvas import round_ticks
from handful.insight.reporting.palette import light_colours
from handful.insight.reporting.report import Bars, Chart, Effects, Point, Priorities, ToneBars

_LONGEST_NAME = 70  # characters


@dataclass(frozen=True)
class Series:
    name: str
    values: Sequence[float]
    colours: Sequence[str]  # one for each point
    # How far each point's interval reaches below its value, and how far above.
    error_bars: tuple[Sequence[float], Sequence[float]] | None = None

    @classmethod
    def of(cls, name: str, points: Sequence[Point], sign: int = 1) -> "Series":
        colours = [light_colours()[point.colour if point.is_clear else "share"] for point in points]
        down = [round(point.value - point.ends[0], 5) for point in points]
        up = [round(point.ends[1] - point.value, 5) for point in points]
        error_bars = (down, up) if sign > 0 else (up, down)
        values = [sign * point.value for point in points]
        return cls(name, values, colours, error_bars if any(down + up) else None)


@dataclass(frozen=True)
class Plot:
    kind: Literal["bar", "line", "scatter"]
    names: Sequence[str]
    series: Sequence[Series]
    number_format: str
    x_values: Sequence[float] = ()  # the shares along a scatter chart's horizontal axis

    @property
    def extent(self) -> tuple[float, float]:
        """The lowest and the highest of zero, the values and the ends of their intervals."""
        ends = [0.0]
        for series in self.series:
            down, up = series.error_bars or ([0.0] * len(series.values),) * 2
            ends += [value - length for value, length in zip(series.values, down, strict=True)]
            ends += [value + length for value, length in zip(series.values, up, strict=True)]
        return min(ends), max(ends)

    @property
    def ticks(self) -> list[float]:
        """The ticks of the value axis, which leave room for every interval."""
        low, high = self.extent
        return round_ticks(low, 1.1 * high if self.x_values else high, 5)

    def table(self) -> list[list[Any]]:
        """Return the categories or shares, each series, and then their error bars, as columns."""
        columns: list[list[Any]] = [
            ["Share", *self.x_values] if self.x_values else ["", *self.names]
        ]
        columns += [[series.name, *series.values] for series in self.series]
        for series in self.series:
            for way, length in zip(("down", "up"), series.error_bars or (), strict=False):
                columns.append([f"{series.name}: interval {way}", *length])
        if self.x_values:
            columns.append(["Label", *self.names])
        return [*map(list, zip(*columns, strict=True))]

    def error_column(self, place: int) -> int:
        """Return the first of the table's two columns of error bars for the series at `place`."""
        earlier = sum(bool(series.error_bars) for series in self.series[:place])
        return 1 + len(self.series) + 2 * earlier


def plot_of(chart: Chart) -> Plot:
    if isinstance(chart, ToneBars):
        lines = [(total, tones) for total, tones in chart.lines if tones]
        negative = Series.of("Negative", [tones["negative"] for _, tones in lines], -1)
        positive = Series.of("Positive", [tones["positive"] for _, tones in lines])
        return Plot("bar", _names([total for total, _ in lines]), [negative, positive], "0%;0%")
    names = _names(chart.points)
    if isinstance(chart, Priorities):
        # LibreOffice draws all the dots in one colour, so the names say which are unclear.
        points = zip(names, chart.points, strict=True)
        names = [name if point.is_clear else f"{name} (unclear)" for name, point in points]
        return Plot(
            "scatter", names, [Series.of("Points lost", chart.points)], "0.0#", chart.shares
        )
    if isinstance(chart, Effects):
        # All have the same decimals, as on the page.
        decimals = 2 if max(abs(point.value) for point in chart.points) < 0.95 else 1
        digits = "0." + "0" * decimals
        # A value that rounds to zero would be shown as "−0.0".
        effects = [
            point if round(point.value, decimals) else _at_zero(point) for point in chart.points
        ]
        return Plot("bar", names, [Series.of("Points", effects)], f"+{digits};−{digits};0")
    kind: Literal["bar", "line"] = "bar" if isinstance(chart, Bars) else "line"
    return Plot(kind, names, [Series.of("Share", chart.points)], "0%")


def _at_zero(point: Point) -> Point:
    """Return the point at zero, with any interval stretched to reach it."""
    if not point.has_interval:
        return replace(point, value=0.0, low=None, high=None)
    low, high = point.ends
    return replace(point, value=0.0, low=min(low, 0), high=max(high, 0))


def _names(points: Sequence[Point]) -> list[str]:
    return [
        ("› " if point.is_child else "") + printable(point.name, _LONGEST_NAME) for point in points
    ]


def heat_colour(colour: str, heat: int) -> str:
    """Return a table cell's colour, mixed with white as in the style sheet."""
    share, channels = max(0, 0.14 * heat - 0.09), bytes.fromhex(light_colours()[colour][1:])
    return "#" + bytes(round(255 - share * (255 - channel)) for channel in channels).hex()
