"""PowerPoint's own charts, each with its figures in a workbook that can be edited."""

import tempfile
from copy import deepcopy
from pathlib import Path
from typing import Any

from pptx.chart.data import CategoryChartData, XyChartData
from pptx.dml.color import RGBColor
from pptx.enum.chart import (
    XL_CHART_TYPE,
    XL_LABEL_POSITION,
    XL_LEGEND_POSITION,
    XL_MARKER_STYLE,
    XL_TICK_LABEL_POSITION,
    XL_TICK_MARK,
)
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls, qn
from pptx.util import Pt
from xlsxwriter.utility import xl_range_abs

from handful.insight.reporting.palette import light_colours
from handful.insight.reporting.plots import Plot
from handful.tables.formats.excel import new_workbook, write_rows

_KINDS = {
    "bar": XL_CHART_TYPE.BAR_CLUSTERED,
    "line": XL_CHART_TYPE.LINE_MARKERS,
    "scatter": XL_CHART_TYPE.XY_SCATTER,
}
_LABEL_ROOM = 0.08  # the share of the value axis that a bar's figure needs
_AXIS_SHARE = 0.9  # about the most of a chart's width that its value axis takes
# A line that led to a moved figure would look like a minus sign, or like part of the interval.
_NO_LEADER_LINES = (
    f'<c:extLst {nsdecls("c")}><c:ext uri="{{CE6537A1-D6FC-4f65-9D91-7224C49458BB}}" '
    'xmlns:c15="http://schemas.microsoft.com/office/drawing/2012/chart">'
    '<c15:showLeaderLines val="0"/></c:ext></c:extLst>'
)


def rgb(colour: str) -> Any:
    """Convert a token of the style sheet, or a colour such as "#dc722c", for PowerPoint."""
    return RGBColor.from_string(light_colours().get(colour, colour)[1:].upper())


def add_chart(shapes: Any, plot: Plot, box: tuple[int, int, int, int]) -> None:
    chart = shapes.add_chart(_KINDS[plot.kind], *box, _data_of(plot)).chart
    chart.part.chart_workbook.update_from_xlsx_blob(_workbook_of(plot))
    chart.has_title, chart.has_legend = False, len(plot.series) > 1
    chart.font.size, chart.font.color.rgb = Pt(13 if len(plot.names) < 14 else 11), rgb("ink-2")
    if chart.has_legend:
        chart.legend.position, chart.legend.include_in_layout = XL_LEGEND_POSITION.TOP, False
    _style_axes(chart, plot)
    style = {"bar": _style_bars, "line": _style_line, "scatter": _style_dots}[plot.kind]
    for place, series in enumerate(chart.plots[0].series):
        style(series, plot, place)
        if plot.series[place].error_bars:
            series._element.find(qn("c:cat")).addprevious(_error_bars(plot, place))
    if plot.kind == "bar":
        chart.plots[0].gap_width, chart.plots[0].overlap = 55, 100


def _data_of(plot: Plot) -> Any:
    if plot.x_values:
        dots = XyChartData()
        drawn = dots.add_series(plot.series[0].name)
        for share, value in zip(plot.x_values, plot.series[0].values, strict=True):
            drawn.add_data_point(share, value)
        return dots
    data = CategoryChartData()
    data.categories = plot.names
    for series in plot.series:
        data.add_series(series.name, series.values)
    return data


def _workbook_of(plot: Plot) -> bytes:
    """Write a chart's data. python-pptx would take a label such as "=A1" for a formula."""
    with tempfile.TemporaryDirectory() as folder:
        with new_workbook(path := Path(folder, "chart.xlsx")) as workbook:
            write_rows(workbook.add_worksheet(), 0, plot.table())
        return path.read_bytes()


def _style_axes(chart: Any, plot: Plot) -> None:
    values, names, ticks = chart.value_axis, chart.category_axis, plot.ticks
    values.minimum_scale, values.maximum_scale = ticks[0], ticks[-1]
    values.major_unit, values.has_major_gridlines = round(ticks[1] - ticks[0], 10), True
    values.major_gridlines.format.line.color.rgb = rgb("line")
    values.format.line.fill.background()
    values.tick_labels.number_format = plot.number_format
    values.tick_labels.number_format_is_linked = False
    names.format.line.color.rgb, names.has_major_gridlines = rgb("edge"), False
    names.major_tick_mark = values.major_tick_mark = XL_TICK_MARK.NONE
    if plot.kind == "bar":
        names.reverse_order, names.tick_label_position = True, XL_TICK_LABEL_POSITION.LOW
        values.tick_label_position = XL_TICK_LABEL_POSITION.HIGH
        values.minimum_scale, values.maximum_scale = _bar_axis_ends(plot)
    if plot.kind == "scatter":
        names.minimum_scale, names.maximum_scale = 0, round(1.3 * max(plot.x_values) + 0.005, 2)
        names.tick_labels.number_format, names.tick_labels.number_format_is_linked = "0%", False
        for axis, title in ((names, "How often it comes up"), (values, "Points lost when it does")):
            axis.axis_title.text_frame.text = title
            font = axis.axis_title.text_frame.paragraphs[0].runs[0].font
            font.size, font.bold = Pt(13), False


def _style_bars(series: Any, plot: Plot, place: int) -> None:
    colours = plot.series[place].colours
    series.invert_if_negative = False
    _fill(series.format, colours[0])
    for at, colour in enumerate(colours):
        if colour != colours[0]:
            _fill(series.points[at].format, colour)
    # Without this, PowerPoint fills a bar below zero with white.
    for point in series._element.findall(qn("c:dPt")):
        point.insert(1, parse_xml(f'<c:invertIfNegative {nsdecls("c")} val="0"/>'))
    _label_bars(series, plot, place)


def _bar_axis_ends(plot: Plot) -> tuple[float, float]:
    """Return the ends of a bar chart's axis, with room for the figures beyond the bars."""
    (low, high), ticks = plot.extent, plot.ticks
    room, first, last = _LABEL_ROOM * (ticks[-1] - ticks[0]), ticks[0], ticks[-1]
    if low < 0 and low - room < first:
        first -= ticks[1] - ticks[0]  # PowerPoint counts the ticks from this end.
    if high > 0:
        last = max(last, high + room)
    return round(first, 10), round(last, 10)


def _label_bars(series: Any, plot: Plot, place: int) -> None:
    """Put each bar's figure beyond its end, and move it out past any interval."""
    labels = series.data_labels
    labels.show_value, labels.number_format = True, plot.number_format
    labels.number_format_is_linked, labels.position = False, XL_LABEL_POSITION.OUTSIDE_END
    labels.font.size, labels.font.bold, labels.font.color.rgb = Pt(12), True, rgb("ink")
    labels._element.remove_all("c:showLeaderLines")
    # A label for one point inherits nothing, so it repeats the settings of the series.
    settings = [*labels._element]
    labels._element.append(parse_xml(_NO_LEADER_LINES))
    values, error_bars = plot.series[place].values, plot.series[place].error_bars
    first, last = _bar_axis_ends(plot)
    for at, value in enumerate(values):
        label = parse_xml(f'<c:dLbl {nsdecls("c")}><c:idx val="{at}"/></c:dLbl>')
        if value == 0 and len(plot.series) > 1:  # Its figure would stand on the opposite bar.
            label.append(parse_xml(f'<c:delete {nsdecls("c")} val="1"/>'))
        elif error_bars:
            down, up = error_bars
            shift = _AXIS_SHARE * (up[at] if value >= 0 else -down[at]) / (last - first)
            layout = f'<c:manualLayout><c:x val="{shift:.4f}"/><c:y val="0"/></c:manualLayout>'
            label.append(parse_xml(f"<c:layout {nsdecls('c')}>{layout}</c:layout>"))
            label.extend(map(deepcopy, settings))
        else:
            continue
        settings[0].addprevious(label)


def _style_line(series: Any, plot: Plot, place: int) -> None:
    colour, series.smooth = plot.series[place].colours[0], False
    series.format.line.color.rgb, series.format.line.width = rgb(colour), Pt(2.25)
    _marker(series.marker, colour, 6)


def _style_dots(series: Any, plot: Plot, place: int) -> None:
    series.format.line.fill.background()
    colours = plot.series[place].colours
    _marker(series.marker, colours[0], 11)
    for at, name in enumerate(plot.names):
        _marker(series.points[at].marker, colours[at], 11)
        _fill(series.points[at].format, colours[at])  # LibreOffice takes the colour from here.
        series.points[at].format.line.fill.background()
        label = series.points[at].data_label
        label.text_frame.text, label.position = name, _free_side(plot, at)
        label.text_frame.paragraphs[0].runs[0].font.size = Pt(12)


def _free_side(plot: Plot, at: int) -> Any:
    """Put a dot's name on its right or, for each dot that is in the way there, on another side."""
    ups, reach = plot.series[0].values, 0.013 * len(plot.names[at]) * max(plot.x_values)
    in_the_way = sum(
        0 <= x_values - plot.x_values[at] < reach and abs(up - ups[at]) < 0.05 * plot.ticks[-1]
        for x_values, up in zip(plot.x_values, ups, strict=True)
    )
    sides = XL_LABEL_POSITION.RIGHT, XL_LABEL_POSITION.ABOVE, XL_LABEL_POSITION.BELOW
    return sides[(in_the_way - 1) % len(sides)]


def _marker(marker: Any, colour: str, size: int) -> None:
    marker.style, marker.size = XL_MARKER_STYLE.CIRCLE, size
    _fill(marker.format, colour)
    marker.format.line.color.rgb = rgb(colour)


def _fill(shape: Any, colour: str) -> None:
    shape.fill.solid()
    shape.fill.fore_color.rgb = rgb(colour)


def _error_bars(plot: Plot, place: int) -> Any:
    """Return the XML of a series' error bars, for which python-pptx has no call."""
    down, up = plot.series[place].error_bars or ((), ())

    def cells(tag: str, column: int, lengths: Any) -> str:
        cached = "".join(f'<c:pt idx="{at}"><c:v>{n}</c:v></c:pt>' for at, n in enumerate(lengths))
        address = xl_range_abs(1, column, len(lengths), column)
        return (
            f"<c:{tag}><c:numRef><c:f>Sheet1!{address}</c:f>"
            f'<c:numCache><c:ptCount val="{len(lengths)}"/>{cached}</c:numCache>'
            f"</c:numRef></c:{tag}>"
        )

    first = plot.error_column(place)
    direction = '<c:errDir val="y"/>' if plot.kind == "line" else ""
    return parse_xml(
        f'<c:errBars {nsdecls("c", "a")}>{direction}<c:errBarType val="both"/>'
        '<c:errValType val="cust"/><c:noEndCap val="1"/>'
        f"{cells('plus', first + 1, up)}{cells('minus', first, down)}"
        f'<c:spPr><a:ln w="9525"><a:solidFill><a:srgbClr val="{rgb("ink-3")}"/></a:solidFill>'
        "</a:ln></c:spPr></c:errBars>"
    )
