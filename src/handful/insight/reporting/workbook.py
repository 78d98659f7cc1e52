"""The report as a workbook: a summary for a person, Excel's own charts, and then every figure."""

import re
from collections.abc import Sequence
from dataclasses import replace
from math import ceil
from pathlib import Path
from typing import Any

from xlsxwriter.utility import xl_range_abs

from handful.insight.counting.counts import Counts
from handful.insight.findings.finding import Finding, Subject
from handful.insight.findings.results import Results
from handful.insight.reporting.palette import light_colours
from handful.insight.reporting.plots import Plot, heat_colour, plot_of
from handful.insight.reporting.report import Grid, Report, Section
from handful.tables.formats.excel import new_workbook, write_cell, write_rows

_SHARES = ("share", "low", "high", "other_share", "gap", "gap_low", "gap_high")
_FIELDS = ("text", "kind", "label", "tone", "column", "group", "rows", *_SHARES)
_EFFECTS = ("effect", "effect_low", "effect_high", "cost")
_FIGURES_SHEET, _COLUMNS, _FIRST_WIDTH, _OTHER_WIDTH = "Chart data", 10, 38, 10
_ROW_PIXELS, _CHART_PIXELS, _LETTERS_A_LINE, _ROWS_A_PAGE = 20, 880, 125, 62


def write_workbook(report: Report, results: Results, path: Path) -> None:
    with new_workbook(path) as workbook:
        summary, tables = _Summary(workbook), _Tables(workbook)
        tables.add_findings(results)
        tables.add_counts("Shares", results.counts)
        for number, (name, counts) in enumerate(results.breakdowns.items(), 1):
            # A tab's name must be short, and may not hold some punctuation.
            words = " ".join(re.findall(r"\w+", name))[:12]
            tables.add_counts(f"{number} by {words}".strip(), counts)
        tables.add("Method", ["part", "text"], [*report.method.items()], {0: 26, 1: 110})
        if report.accuracy:
            tables.add("Accuracy", report.accuracy[0], report.accuracy[1:], {0: 40, 1: 18})
        summary.fill(report, workbook.add_worksheet(_FIGURES_SHEET))


class _Summary:
    """The first sheet, which is filled from the top down."""

    def __init__(self, workbook: Any) -> None:
        self._workbook, self._sheet = workbook, workbook.add_worksheet("Summary")
        self._row = self._figures_row = 0
        self._sheet.hide_gridlines(2)
        self._sheet.set_paper(9)  # A4
        self._sheet.fit_to_pages(1, 0)
        self._sheet.set_column(0, 0, _FIRST_WIDTH)
        self._sheet.set_column(1, _COLUMNS - 1, _OTHER_WIDTH)

    def fill(self, report: Report, figures: Any) -> None:
        """Write the whole report. The charts' data go on the sheet `figures`."""
        figures.set_column(0, 8, 22)
        self._write(report.byline, "ink-3")
        self._write(report.title, size=18, bold=True)
        self._write(report.base, "ink-2")
        for caution in report.cautions:
            self._write(caution, "neg-ink")
        self._row += 1
        for tile in report.tiles:
            cells = [tile.name, tile.figure, ". ".join(filter(None, [tile.beside, tile.note]))]
            styles = [self._style("ink-2"), self._style(bold=True), self._style("ink-3")]
            for across, (cell, style) in enumerate(zip(cells, styles, strict=True)):
                write_cell(self._sheet, self._row, across, cell, {}, style)
            self._row += 1
        for statement in report.brief:
            self._row += 1
            self._write(statement.headline, bold=True)
            self._write(statement.detail, "ink-2")
        page_starts = [0]
        for section in report.sections:
            start = self._row + 1
            self._add_section(section, figures)
            if self._row - page_starts[-1] > _ROWS_A_PAGE:
                page_starts.append(start)
        self._sheet.set_h_pagebreaks(page_starts[1:])

    def _add_section(self, section: Section, figures: Any) -> None:
        self._row += 2
        self._write(section.title, size=14, bold=True)
        self._write(section.subtitle, "ink-2")
        if section.chart:
            self._add_chart(plot_of(section.chart), section.title, figures)
        if section.grid:
            self._add_grid(section.grid)
        for quoted in section.quotes:
            self._write(f"{quoted.heading}: {quoted.figure}", bold=True)
            for quote in quoted.quotes:
                self._write(f"“{quote.before}{quote.text}{quote.after}”", "ink-2", italic=True)
        for note in section.notes_for_office:
            self._write(note, "ink-3")

    def _add_grid(self, grid: Grid) -> None:
        heading = self._style("ink-2", bold=True, align="center", text_wrap=True)
        for across, (name, rows) in enumerate(grid.headings, 1):
            write_cell(self._sheet, self._row, across, f"{name} ({rows:,})", {}, heading)
        self._sheet.set_row_pixels(self._row, 3 * _ROW_PIXELS)
        for name, cells in grid.lines:
            self._row += 1
            write_cell(self._sheet, self._row, 0, name, {}, self._style(shrink=True))
            for across, cell in enumerate(cells, 1):
                form = f'0%" {cell.mark}"' if cell.mark else "0%"
                colour = heat_colour(grid.colour, cell.heat)
                style = self._style(num_format=form, bg_color=colour, align="center")
                write_cell(self._sheet, self._row, across, cell.share, {}, style)
        self._row += 1

    def _add_chart(self, plot: Plot, title: str, figures: Any) -> None:
        first, last = self._figures_row + 2, self._figures_row + 1 + len(plot.names)
        write_rows(figures, self._figures_row, [[title], *plot.table()])
        chart, self._figures_row = self._workbook.add_chart({"type": plot.kind}), last + 2
        for place in range(len(plot.series)):
            chart.add_series(_series_of(plot, place, first, last))
        grid = {"visible": True, "line": {"color": light_colours()["line"]}}
        values = {"num_format": plot.number_format, "min": plot.ticks[0], "max": plot.ticks[-1]}
        values |= {"major_gridlines": grid, "line": {"none": True}}
        if plot.kind == "bar":
            chart.set_x_axis(values)
            chart.set_y_axis({"reverse": True, "interval_unit": 1, "label_position": "low"})
        elif plot.kind == "line":
            chart.set_y_axis(values)
        else:
            chart.set_x_axis({"num_format": "0%", "min": 0, "name": "How often it comes up"})
            chart.set_y_axis(values | {"name": "Points lost when it does"})
        chart.set_legend({"position": "top"} if len(plot.series) > 1 else {"none": True})
        chart.set_title({"none": True})
        chart.set_chartarea({"border": {"none": True}})
        height = 5 + 4 * len(plot.names) // 3 if plot.kind == "bar" else 16
        chart.set_size({"width": _CHART_PIXELS, "height": height * _ROW_PIXELS})
        self._sheet.insert_chart(self._row, 0, chart, {"description": title})
        self._row += height

    def _write(self, words: str, colour: str = "ink", size: int = 11, **more: Any) -> None:
        """Write a paragraph across the sheet, in a row that is high enough for it."""
        style = self._style(colour, font_size=size, text_wrap=True, valign="top", **more)
        self._sheet.merge_range(self._row, 0, self._row, _COLUMNS - 1, "", style)
        write_cell(self._sheet, self._row, 0, words, {}, style)
        lines = ceil(len(words) * size / 11 / _LETTERS_A_LINE) or 1
        self._sheet.set_row_pixels(self._row, round(lines * _ROW_PIXELS * size / 11))
        self._row += 1

    def _style(self, colour: str = "ink", **more: Any) -> Any:
        return self._workbook.add_format({"font_color": light_colours()[colour], **more})


def _series_of(plot: Plot, place: int, first: int, last: int) -> dict[str, Any]:
    """Describe a series to XlsxWriter. Its data are in the rows from `first` to `last`."""
    series = plot.series[place]
    paint = [{"fill": {"color": colour}, "border": {"color": colour}} for colour in series.colours]
    drawn: dict[str, Any] = {
        "name": series.name,
        "categories": [_FIGURES_SHEET, first, 0, last, 0],
        "values": [_FIGURES_SHEET, first, 1 + place, last, 1 + place],
    }
    if plot.kind == "bar":
        drawn |= {"gap": 50, "overlap": 100, "points": paint, **paint[0]}
    elif plot.kind == "line":
        drawn |= {"line": {"color": series.colours[0]}, "marker": {"type": "circle", **paint[0]}}
    else:
        names = [{"value": f" {name}"} for name in plot.names]  # The space keeps "=" as text.
        drawn |= {"marker": {"type": "circle", "size": 9, **paint[0]}, "points": paint}
        drawn["data_labels"] = {"value": True, "position": "right", "custom": names}
    if series.error_bars:
        columns = plot.error_column(place), plot.error_column(place) + 1
        down, up = (f"='{_FIGURES_SHEET}'!{xl_range_abs(first, at, last, at)}" for at in columns)
        bars = {"type": "custom", "minus_values": down, "plus_values": up, "end_style": 0}
        drawn["x_error_bars" if plot.kind == "bar" else "y_error_bars"] = bars
    return drawn


class _Tables:
    """The sheets of plain figures."""

    def __init__(self, workbook: Any) -> None:
        self._workbook = workbook
        self._bold, self._share, self._wrapped = (
            workbook.add_format({"valign": "top", **style})
            for style in ({"bold": True}, {"num_format": "0.0%"}, {"text_wrap": True})
        )

    def add_findings(self, results: Results) -> None:
        names = [*_FIELDS, *(_EFFECTS if results.score else ())]

        def row(statement: Finding | Subject) -> list[Any]:
            cells = {"kind": "new subject"} | vars(statement)
            return [*map(cells.get, names), *(quote.text for quote in statement.quotes)]

        rows = [*map(row, results.findings), *map(row, results.new_subjects)]
        quotes = [f"quote {n + 1}" for n in range(max(map(len, rows), default=0) - len(names))]
        widths = {0: 70, 2: 24, 5: 18} | {len(names) + at: 60 for at in range(len(quotes))}
        self.add("Findings", names + quotes, rows, widths, _SHARES)

    def add_counts(self, name: str, counts: Counts) -> None:
        table = replace(counts, notices=()).to_table()
        widths = dict.fromkeys(range(len(counts.by) + 1), 30)
        rows = [row.cells for row in table.rows]
        self.add(name, table.columns, rows, widths, ("share", "share_low", "share_high"))

    def add(
        self,
        name: str,
        columns: Sequence[str],
        rows: Sequence[Any],
        widths: dict[int, int],
        shares: Sequence[str] = (),
    ) -> None:
        """Add a sheet with one table. The columns named in `shares` are shown in per cent."""
        sheet = self._workbook.add_worksheet(name)
        sheet.set_landscape()
        sheet.fit_to_pages(1, 0)
        sheet.freeze_panes(1, 0)
        sheet.set_row(0, None, self._bold)
        for at, column in enumerate(columns):
            style = self._share if column in shares else self._wrapped
            sheet.set_column(at, at, widths.get(at, 12), style)
        write_rows(sheet, 0, [columns, *rows])
        # Excel fits a row to its wrapped text, but other programs do not.
        for down, cells in enumerate(rows, 1):
            lines = [len(str(c or "")) / widths[at] for at, c in enumerate(cells) if at in widths]
            sheet.set_row_pixels(down, _ROW_PIXELS * max(1, ceil(1.1 * max(lines, default=0))))
