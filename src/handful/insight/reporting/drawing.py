"""The one renderer of charts, for the report's page, the workbench and pictures."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from handful.insight.findings.sentences import in_points, percent, percent_range, points
from handful.insight.findings.timeline import start_of
from handful.insight.reporting.canvas import (
    LINE_HEIGHT,
    Canvas,
    Link,
    round_ticks,
    scale,
    text_width,
    wrapped,
)
from handful.insight.reporting.report import (
    Bars,
    Chart,
    Effects,
    Point,
    Priorities,
    ToneBars,
    Trend,
)

WIDE, NARROW = 660, 322  # the least widths of a chart, which fit a whole and half an A4 page
_ROW, _HEAD, _AXIS, _BAR, _INDENT, _PLOT_HEIGHT = 30, 26, 20, 14, 12, 280  # in pixels
_Box = tuple[float, float, float, float]  # left, top, right and bottom


def draw(chart: Chart, width: float, link: Link | None = None) -> Canvas:
    """Draw a chart at this width in pixels. With a `link`, each figure leads to its rows."""
    canvas = Canvas(width, link)
    match chart:
        case Bars():
            _bars(canvas, chart)
        case ToneBars():
            _tone_bars(canvas, chart)
        case Effects():
            _effects(canvas, chart)
        case Priorities():
            _priorities(canvas, chart)
        case Trend():
            _trend(canvas, chart)
    return canvas


def _bars(canvas: Canvas, chart: Bars) -> None:
    has_intervals, right = any(point.has_interval for point in chart.points), canvas.width
    left = _names_width(chart.points, 0.38 * right)
    figures_at = right - 62 if has_intervals else right
    highest = max((point.ends[1] for point in chart.points), default=1)
    x = scale([0, max(highest, 1e-3)], left, figures_at - 46)
    canvas.height = _ROW * len(chart.points)
    canvas.line((left, left), (0, canvas.height), "edge")
    for point, y in _named_rows(canvas, chart.points, left, 0):
        with canvas.figure(point.rows, _share_in_words(point)):
            _share_bar(canvas, point, x, y)
            canvas.text(figures_at, y, percent(point.value), "ink", "end", not point.is_child)
            canvas.text(right, y, percent_range(point.low, point.high), anchor="end")


def _tone_bars(canvas: Canvas, chart: ToneBars) -> None:
    totals, right = [total for total, _ in chart.lines], canvas.width
    headings = ["◐ Mixed", "○ Neutral", "Any tone"] if right >= WIDE else []
    has_intervals = bool(headings) and any(total.has_interval for total in totals)
    last_column = right - 56 if has_intervals else right
    columns = [last_column - 60 * at for at in reversed(range(len(headings)))]
    left = _names_width(totals, (0.26 if headings else 0.36) * right)
    lowest, highest = (
        max([0.01, *(tones[tone].ends[1] for _, tones in chart.lines if tones)])
        for tone in ("negative", "positive")
    )
    x = scale([-lowest, highest], left + 34, (columns[0] - 54 if columns else right) - 34)
    canvas.height = _HEAD + _ROW * len(totals)
    canvas.text(x(0), 10, "Negative −", "neg-ink", "end", is_bold=True, shift=-8)
    canvas.text(x(0), 10, "+ Positive", "pos-ink", "start", is_bold=True, shift=8)
    for place, heading in zip(columns, headings, strict=True):
        canvas.text(place, 10, heading, anchor="end")
    canvas.text(right, 10, "Interval" if has_intervals else "", anchor="end")
    canvas.line((0, right), (_HEAD - 2, _HEAD - 2), "line")
    canvas.line((x(0), x(0)), (_HEAD - 2, canvas.height), "edge")
    named = _named_rows(canvas, totals, left, _HEAD)
    for (total, y), (_, tones) in zip(named, chart.lines, strict=True):
        if tones:  # A parent has none.
            _tone_bar(canvas, tones["negative"], x, y, -1)
            _tone_bar(canvas, tones["positive"], x, y, 1)
        others = [tones.get("mixed"), tones.get("neutral"), total]
        for place, other in zip(columns, others, strict=False):
            if other:
                with canvas.figure(other.rows, _share_in_words(other)):
                    is_total = other is total
                    colour = "ink" if is_total else "ink-3"
                    canvas.text(place, y, _rounded(other.value), colour, "end", is_total)
        if has_intervals:
            canvas.text(right, y, percent_range(total.low, total.high), anchor="end")


def _tone_bar(
    canvas: Canvas, point: Point, x: Callable[[float], float], y: float, sign: int
) -> None:
    with canvas.figure(point.rows, _share_in_words(point)):
        _share_bar(canvas, point, x, y, sign)
        place, anchor = x(sign * point.ends[1]), "start" if sign > 0 else "end"
        canvas.text(place, y, _rounded(point.value), "ink", anchor, shift=5 * sign)


def _effects(canvas: Canvas, chart: Effects) -> None:
    right, ends = canvas.width, [end for point in chart.points for end in point.ends]
    has_intervals = right >= WIDE and any(point.has_interval for point in chart.points)
    left = _names_width(chart.points, 0.38 * right)
    figures_at = right - 104 if has_intervals else right
    ticks = round_ticks(min(0, *ends), max(0, *ends), 6 if right >= WIDE else 3)
    span, largest = [min(0, *ends), max(1e-3, *ends)], max(abs(p.value) for p in chart.points)
    x, bottom = scale(span, left + 8, figures_at - 54), _HEAD + _ROW * len(chart.points)
    canvas.height = bottom + _AXIS
    canvas.text(figures_at, 10, "Points", anchor="end")
    canvas.text(right, 10, "Interval" if has_intervals else "", anchor="end")
    canvas.line((0, right), (_HEAD - 2, _HEAD - 2), "line")
    for tick in (tick for tick in ticks if span[0] <= tick <= span[1]):
        canvas.line((x(tick), x(tick)), (_HEAD - 2, bottom), "line" if tick else "edge")
        canvas.text(x(tick), bottom + 12, _tick(tick), anchor="middle")
    for point, y in _named_rows(canvas, chart.points, left, _HEAD):
        colour, (low, high) = point.colour if point.is_clear else "neu", point.ends
        size, *reach = (points(value, True, largest) for value in (point.value, low, high))
        interval = " to ".join(reach) if point.has_interval else ""
        with canvas.figure(point.rows, f"{point.name}: {size} {interval}"):
            if point.has_interval:
                style = {"stroke_width": 6, "stroke_opacity": 0.42, "stroke_linecap": "round"}
                canvas.line((x(low), x(high)), (y, y), colour, **style)
            canvas.dot(x(point.value), y, colour, point.is_clear, 4)
            canvas.text(figures_at, y, size, "ink", "end", point.is_clear)
            canvas.text(right, y, interval if has_intervals else "", anchor="end")


def _priorities(canvas: Canvas, chart: Priorities) -> None:
    highest = max(point.value for point in chart.points)
    across, up = round_ticks(0, 1.1 * max(chart.shares)), round_ticks(0, 1.08 * highest)
    x, y = scale(across, 36, canvas.width - 14), scale(up, _HEAD + _PLOT_HEIGHT, _HEAD)
    canvas.height = y(0) + _AXIS + 18
    zone = x(max(chart.shares) / 2), x(across[-1])
    canvas.box(zone, _HEAD, y(highest / 2) - _HEAD, "neg-wash", fill_opacity=0.6)
    _value_axis(canvas, up, y, (36, x(across[-1])), _tick)
    canvas.text(0, 8, "Points lost when it comes up")
    canvas.text(
        x(across[-1]), _HEAD + 12, "Common and costly", "neg-ink", "end", is_bold=True, shift=-8
    )
    for tick in across:
        canvas.text(x(tick), y(0) + 12, _percent_tick(tick), anchor="middle")
    canvas.text(canvas.width, y(0) + 30, "How often it comes up", anchor="end")
    places = [(x(share), y(p.value)) for share, p in zip(chart.shares, chart.points, strict=True)]
    taken: list[_Box] = [(a - 5, b - 5, a + 5, b + 5) for a, b in places]
    taken.append((canvas.width - 150, _HEAD, canvas.width, _HEAD + 20))
    for at, (point, place) in enumerate(zip(chart.points, places, strict=True)):
        words = f"{point.name}: {in_points(point.value)}, in {percent(chart.shares[at])}"
        with canvas.figure(point.rows, words):
            colour = "neg" if point.is_clear else "neu"
            canvas.dot(*place, colour, point.is_clear, 4 if at else 5.5)
            _place_name(canvas, point.name, place, taken, is_bold=not at)


def _trend(canvas: Canvas, chart: Trend) -> None:
    count, colour = len(chart.points), chart.points[0].colour
    ticks = round_ticks(0, min(1, max(0.01, *(point.ends[1] for point in chart.points))))
    x, y = scale([0, max(count - 1, 1)], 44, canvas.width - 8), scale(ticks, 230, 10)
    canvas.height = y(0) + _AXIS + 4
    _value_axis(canvas, ticks, y, (36, canvas.width), _percent_tick)
    placed = [*enumerate(chart.points)]
    highs, lows = ([(x(at), y(point.ends[end])) for at, point in placed] for end in (1, 0))
    canvas.area([*highs, *reversed(lows)], colour)
    for (at, one), (_, other) in pairwise(placed):
        heights = y(one.value), y(other.value)
        canvas.line((x(at), x(at + 1)), heights, colour, stroke_width=2.25, stroke_linecap="round")
    for first, last, mean in chart.means:
        ends = x(max(0, first - 0.3)), x(min(count - 1, last + 0.3))
        canvas.line(ends, (y(mean), y(mean)), "ink-2", stroke_dasharray="3 3")
        top = max(point.ends[1] for point in chart.points[first : last + 1])
        anchor = "middle"
        if last == 0:
            anchor = "start"
        elif first == count - 1:
            anchor = "end"
        canvas.text(sum(ends) / 2, max(6, y(top) - 9), f"Mean {percent(mean)}", "ink", anchor, True)
    for at, point in placed:
        with canvas.figure(point.rows, _share_in_words(point)):
            canvas.dot(x(at), y(point.value), colour, radius=2 if count < 30 else 0.6)
    _period_names(canvas, [point.name for point in chart.points], x, y(0) + 14)


def _period_names(
    canvas: Canvas, names: Sequence[str], x: Callable[[float], float], y: float
) -> None:
    """Write as many of the periods' names as fit, at even steps from the latest back."""
    names = [wrapped(start_of(name), 90, 1)[0] for name in names]
    is_one_year = len({name[-5:] for name in names}) == 1 and names[0][-4:].isdecimal()
    if is_one_year:
        names = [name[:-5] or name for name in names]
    room = max(map(text_width, names)) * 1.2 + 6
    step = next((n for n in range(1, len(names)) if x(n) - x(0) >= room), len(names))
    for at in range(len(names) - 1, -1, -step):
        canvas.line((x(at), x(at)), (y - 14, y - 9), "edge")
        if at == len(names) - 1 and room > 40:  # Centred, a long last name would pass the edge.
            canvas.text(x(at), y, names[at], anchor="end", shift=6)
        else:
            canvas.text(x(at), y, names[at], anchor="middle")


def _names_width(shown: Sequence[Point], most: float) -> float:
    widths = (text_width(point.name[:100]) + _INDENT * point.is_child for point in shown)
    return min(most, max(widths, default=0) + 10)


def _named_rows(
    canvas: Canvas, shown: Sequence[Point], width: float, top: float
) -> Iterator[tuple[Point, float]]:
    """Write each point's name, and yield it with the middle of its row."""
    for at, point in enumerate(shown):
        y, indent = top + _ROW * (at + 0.5), _INDENT * point.is_child
        with canvas.figure(None, point.name):
            lines = wrapped(point.name, width - indent - 8)
            canvas.lines_of_text(indent, y, lines, "ink-2" if point.is_child else "ink")
        yield point, y


def _share_bar(
    canvas: Canvas, point: Point, x: Callable[[float], float], y: float, sign: int = 1
) -> None:
    canvas.box((x(0), x(sign * point.value)), y - _BAR / 2, _BAR, point.colour, rx=2)
    if point.has_interval:
        low, high = point.ends
        canvas.line((x(sign * low), x(sign * high)), (y, y), "ink", stroke_opacity=0.7)


def _value_axis(
    canvas: Canvas,
    ticks: Sequence[float],
    y: Callable[[float], float],
    across: tuple[float, float],
    write: Callable[[float], str],
) -> None:
    for tick in ticks:
        canvas.line(across, (y(tick), y(tick)), "line" if tick else "edge")
        canvas.text(across[0], y(tick), write(tick), anchor="end", shift=-5)


def _place_name(
    canvas: Canvas, name: str, dot: tuple[float, float], taken: list[_Box], is_bold: bool
) -> None:
    """Write a name at the first place beside its dot that is free, shortened if it must be."""
    for most in (0.45 * canvas.width, 90, 50):
        (words,) = wrapped(name, most, 1)
        width = text_width(words) * (1.08 if is_bold else 1)
        for down in (0, -13, 13, -26, 26):
            for anchor, shift in (("start", 9), ("end", -9)):
                left, y = dot[0] + shift - width * (anchor == "end"), dot[1] + down
                box = left, y - LINE_HEIGHT / 2 + 1, left + width, y + LINE_HEIGHT / 2 - 1
                is_inside = box[0] >= 36 and box[2] <= canvas.width and y < _HEAD + _PLOT_HEIGHT
                if is_inside and not any(_overlap(box, other) for other in taken):
                    taken.append(box)
                    canvas.text(dot[0], y, words, "ink", anchor, is_bold, shift)
                    if abs(down) > LINE_HEIGHT:
                        canvas.line((dot[0], dot[0] + shift / 2), (dot[1], y), "edge")
                    return


def _overlap(one: _Box, other: _Box) -> bool:
    return one[0] < other[2] and other[0] < one[2] and one[1] < other[3] and other[1] < one[3]


def _tick(value: float) -> str:
    return f"{round(value, 6):g}".replace("-", "−")


def _percent_tick(share: float) -> str:
    return f"{_tick(100 * share)}%" if share else "0"


def _rounded(share: float) -> str:
    if share >= 0.0095:
        return percent(share)
    return "<1%" if share >= 0.0005 else "0%"


def _share_in_words(point: Point) -> str:
    ends = percent_range(point.low, point.high)
    return f"{point.name}: {percent(point.value)}" + (f" ({ends})" if ends else "")
