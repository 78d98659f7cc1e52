"""The findings as a workbook, whose charts are Excel's own and follow its cells."""

import re
from collections.abc import Sequence
from dataclasses import replace
from math import ceil
from pathlib import Path
from typing import TYPE_CHECKING, Any

from handful.insight.counting.counts import Counts
from handful.insight.findings import charts
from handful.insight.findings.cards import contrast_cards, subject_cards
from handful.insight.findings.finding import Finding, Subject
from handful.tables.formats.excel import new_workbook, write_cell

if TYPE_CHECKING:
    from handful.insight.findings.results import Findings

_FIGURES = ("share", "low", "high", "other_share", "gap", "gap_low", "gap_high")
_POINT = ("name", "share", "low", "high", "rows", "share - low", "high - share")
_STRONG, _FAINT = "#6B9BE8", "#B3BFCE"
_ROW_PIXELS, _CHART_PIXELS = 20, 600


def write_workbook(found: "Findings", path: Path) -> None:
    with new_workbook(path) as workbook:
        book = _Book(workbook)
        book.add_findings(found)
        book.add_charts(found)
        book.add_counts("Shares", found.counts)
        for number, (name, counts) in enumerate(found.breakdowns.items(), 1):
            words = " ".join(re.findall(r"\w+", name))[:12]  # a tab's name has strict rules
            book.add_counts(f"{number} by {words}".strip(), counts)
        notes = [*found.method.items(), *(("Caution", notice) for notice in found.notices)]
        book.add_table("Method", ["part", "text"], notes, {0: 14, 1: 110})


class _Book:
    def __init__(self, workbook: Any) -> None:
        self._workbook = workbook
        self._bold, self._share, self._wrapped = (
            workbook.add_format({"valign": "top", **style})
            for style in ({"bold": True}, {"num_format": "0.0%"}, {"text_wrap": True})
        )

    def add_findings(self, found: "Findings") -> None:
        names = ["text", "kind", "label", "column", "group", "rows", *_FIGURES]

        def row(each: Finding | Subject) -> list[Any]:
            cells = {"kind": "new subject"} | vars(each)
            return [*map(cells.get, names), *(quote.text for quote in each.quotes)]

        rows = [*map(row, found.statements)]
        quotes = [f"quote {n + 1}" for n in range(max(map(len, rows), default=0) - len(names))]
        rows += [[], [found.counts.basis], *([notice] for notice in found.notices)]
        widths = {0: 70, 2: 24, 4: 18} | {len(names) + at: 60 for at in range(len(quotes))}
        self.add_table("Findings", names + quotes, rows, widths)

    def add_counts(self, name: str, counts: Counts) -> None:
        table = replace(counts, notices=()).to_table()
        widths = dict.fromkeys(range(len(counts.by) + 1), 30)
        self.add_table(name, table.columns, [row.cells for row in table.rows], widths)

    def add_table(
        self, name: str, columns: Sequence[str], rows: Sequence[Any], widths: dict[int, int]
    ) -> None:
        sheet = self._add_sheet(name)
        sheet.freeze_panes(1, 0)
        sheet.set_row(0, None, self._bold)
        has_shares = _FIGURES if name == "Findings" else ("share", "share_low", "share_high")
        for at, column in enumerate(columns):
            style = self._share if column in has_shares else self._wrapped
            sheet.set_column(at, at, widths.get(at, 12), style)
        _write_rows(sheet, 0, [columns, *rows])
        for down, cells in enumerate(rows, 1):  # only Excel fits a row to its wrapped text
            lines = [len(str(c or "")) / widths[at] for at, c in enumerate(cells) if at in widths]
            sheet.set_row_pixels(down, _ROW_PIXELS * max(1, ceil(1.1 * max(lines, default=0))))

    def _add_sheet(self, name: str) -> Any:
        sheet = self._workbook.add_worksheet(name)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
        return sheet

    def add_charts(self, found: "Findings") -> None:
        sheet, top = self._add_sheet("Charts"), 0
        sheet.set_column(0, 0, 34)
        for at in (1, 2, 3, 5, 6):
            sheet.set_column(at, at, 11, self._share)
        blocks = [("The share of each label", charts.shares_chart(found.counts))]
        cards = [*contrast_cards(found), *subject_cards(found)]
        blocks += [(" ".join(card.sentences), card.chart) for card in cards]
        breaks = []
        for title, chart in blocks:
            height = 14 if chart.is_line else 5 + 3 * len(chart.points) // 2
            sheet.set_row(top, None, self._bold)
            _write_rows(sheet, top, [[title], _POINT, *map(_cells_of, chart.points)])
            sheet.insert_chart(top + 1, len(_POINT) + 1, self._chart(chart, top + 2, height))
            top += max(height, len(chart.points)) + 4
            breaks.append(top)
        sheet.set_h_pagebreaks(breaks[:-1])

    def _chart(self, chart: charts.Chart, first: int, height: int) -> Any:
        last = first + len(chart.points) - 1
        series: dict[str, Any] = {
            "categories": ["Charts", first, 0, last, 0],
            "values": ["Charts", first, 1, last, 1],
        }
        colours = [{"fill": {"color": _STRONG if p.is_marked else _FAINT}} for p in chart.points]
        if chart.is_line:
            series |= {"line": {"color": _STRONG}, "marker": {"type": "circle", "size": 6}}
        else:
            series |= {"gap": 40, "points": colours}
        if any(point.low is not None for point in chart.points):
            down, up = (f"=Charts!${column}${first + 1}:${column}${last + 1}" for column in "FG")
            reach = {"type": "custom", "minus_values": down, "plus_values": up}
            series["y_error_bars" if chart.is_line else "x_error_bars"] = reach
        made = self._workbook.add_chart({"type": "line" if chart.is_line else "bar"})
        made.add_series(series)
        shares = {
            "num_format": "0%",
            "min": 0,
            "max": chart.ticks[-1],
            "major_gridlines": {"visible": False},
        }
        made.set_x_axis({} if chart.is_line else shares)
        made.set_y_axis(shares if chart.is_line else {"reverse": True, "interval_unit": 1})
        made.set_legend({"none": True})
        made.set_title({"none": True})
        made.set_size({"width": _CHART_PIXELS, "height": height * _ROW_PIXELS})
        return made


def _cells_of(point: charts.Point) -> list[Any]:
    cells = [point.name, point.share, point.low, point.high, point.rows]
    if point.low is None or point.high is None:
        return cells
    return [*cells, point.share - point.low, point.high - point.share]


def _write_rows(sheet: Any, top: int, rows: Sequence[Sequence[Any]]) -> None:
    for down, cells in enumerate(rows, top):
        for across, cell in enumerate(cells):
            write_cell(sheet, down, across, cell, {})
