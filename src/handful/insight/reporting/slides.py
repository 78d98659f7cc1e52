"""The report as slides. Each title is a finding, and each chart and table can be edited."""

from collections.abc import Sequence
from math import ceil
from pathlib import Path
from typing import Any, NamedTuple

from pptx import Presentation
from pptx.enum.text import MSO_ANCHOR, PP_ALIGN
from pptx.util import Inches, Pt

from handful.core.printable import printable
from handful.insight.findings.sentences import percent
from handful.insight.reporting.plots import heat_colour, plot_of
from handful.insight.reporting.report import TONE_COLOURS, Grid, Quotes, Report, Section
from handful.insight.reporting.slide_charts import add_chart, rgb

# All lengths are in inches.
_WIDTH, _HEIGHT, _MARGIN, _TOP, _BOTTOM = 13.333, 7.5, 0.6, 1.75, 6.95
_INNER, _GAP = _WIDTH - 2 * _MARGIN, 0.4
_TITLE_ONLY = 5  # the index of that layout in python-pptx's template
_METHODS_A_SLIDE, _LINES_A_SLIDE, _QUOTES_A_SLIDE = 9, 14, 3
_LETTERS_ACROSS = 125  # how many letters of 12 points fit across a table
_Box = tuple[float, float, float, float]  # left, top, width and height


class _Run(NamedTuple):
    """Some words in one style. A paragraph is a sequence of these."""

    words: str
    colour: str = "ink-2"
    is_bold: bool = False


def write_slides(report: Report, path: Path) -> None:
    deck = _Deck(report)
    deck.add_opening()
    deck.add_brief()
    for section in report.sections:
        deck.add_section(section)
    deck.add_method()
    deck.add_accuracy()
    with path.open("wb") as file:
        deck.presentation.save(file)


class _Deck:
    def __init__(self, report: Report) -> None:
        self._report, self.presentation = report, Presentation()
        self.presentation.slide_width = Inches(_WIDTH)
        self.presentation.slide_height = Inches(_HEIGHT)
        properties = self.presentation.core_properties
        properties.title, properties.author = f"Findings: {report.name[:200]}", ""
        properties.last_modified_by = properties.comments = ""
        # The library's template is for narrower slides.
        master = self.presentation.slide_master
        for layout in (master, *master.slide_layouts):
            for shape in layout.placeholders:
                if shape._element.spPr.xfrm is not None:
                    shape.left, shape.width = shape.left * 4 // 3, shape.width * 4 // 3

    def add_opening(self) -> None:
        report = self._report
        slide = self._slide(report.title, "", (_MARGIN, 1.0, _INNER, 2.0), 36, MSO_ANCHOR.BOTTOM)
        _write(slide, (_MARGIN, 0.6, _INNER, 0.4), [[_Run(report.byline, "ink-3")]], 16)
        lines = [[_Run(report.base)], *([_Run(caution, "neg-ink")] for caution in report.cautions)]
        _write(slide, (_MARGIN, 3.1, _INNER, 1.6), lines, 16 if len(lines) < 3 else 12)
        for tile, box in zip(report.tiles, _columns(len(report.tiles), 4.9, 1.7), strict=True):
            figure = [_bold(tile.figure), _Run(f" {tile.beside}")]
            frame = _write(slide, box, [[_Run(tile.name)], figure, [_Run(tile.note, "ink-3")]], 14)
            frame.paragraphs[1].runs[0].font.size = Pt(36)

    def add_brief(self) -> None:
        brief = self._report.brief
        slide, rows = self._slide("In brief", self._report.base), (len(brief) + 1) // 2
        for at, (headline, detail, _) in enumerate(brief):
            height = min(1.9, (_BOTTOM - _TOP) / rows)
            box = _columns(2, _TOP + height * (at // 2), height)[at % 2]
            size = 16 if len(headline + detail) < 230 else 14
            _write(slide, box, [[_bold(headline)], [_Run(detail)]], size)

    def add_section(self, section: Section) -> None:
        for start in range(0, max(1, len(section.quotes)), _QUOTES_A_SLIDE):
            slide = self._slide(section.title, section.subtitle)
            _add_quotes(slide, section.quotes[start : start + _QUOTES_A_SLIDE])
        notes = section.notes_for_office
        spare = _BOTTOM - _TOP - (_least_height(section.grid) if section.grid else 0)
        if _height_of(notes) > spare:  # The speaker's notes hold what the table leaves no room for.
            slide.notes_slide.notes_text_frame.text = "\n".join(map(printable, notes))
            notes = [note for note in notes if note not in section.optional_notes]
        room = _height_of(notes)
        box = _MARGIN, _TOP, _INNER, _BOTTOM - _TOP - room
        if section.chart:
            add_chart(slide.shapes, plot_of(section.chart), _in_units(box))
        if section.grid:
            _add_grid(slide, section.grid, box)
        if notes:
            lines = [[_Run(note, "ink-3")] for note in notes]
            _write(slide, (_MARGIN, _BOTTOM - room + 0.1, _INNER, room), lines, 12)

    def add_method(self) -> None:
        *parts, (_, citation) = self._report.method.items()
        for start in range(0, len(parts), _METHODS_A_SLIDE):
            slide = self._slide("How the figures were made", "")
            for at, (heading, text) in enumerate(parts[start : start + _METHODS_A_SLIDE]):
                box = _columns(3, 1.35 + 1.85 * (at // 3), 1.8)[at % 3]
                _write(slide, box, [[_bold(heading)], [_Run(text)]], 12)
        slide = self._slide("The method, to cite", "")
        _write(slide, (_MARGIN, 1.5, _INNER, 4.5), [[_Run(citation)]], 17)

    def add_accuracy(self) -> None:
        headings, *lines = self._report.accuracy or [[]]
        for start in range(0, len(lines), _LINES_A_SLIDE):
            slide = self._slide("The model on the checked rows", "With few rows, these are rough.")
            part = [headings, *lines[start : start + _LINES_A_SLIDE]]
            _add_table(slide, part, (_MARGIN, _TOP, _INNER, 0.33 * len(part)), 0.5)

    def _slide(
        self,
        title: str,
        subtitle: str,
        box: _Box = (_MARGIN, 0.3, _INNER, 0.95),
        size: int = 26,
        anchor: Any = MSO_ANCHOR.BOTTOM,
    ) -> Any:
        """Add a slide with a title in the `box`, any subtitle, and a footer."""
        slide: Any = self.presentation.slides.add_slide(
            self.presentation.slide_layouts[_TITLE_ONLY]
        )
        shape = slide.shapes.title
        shape.left, shape.top, shape.width, shape.height = _in_units(box)
        size = size if len(title) <= 75 else round(0.78 * size)
        _fill_frame(shape.text_frame, [[_bold(title)]], size)
        shape.text_frame.vertical_anchor = anchor
        if subtitle:
            _write(slide, (_MARGIN, 1.22, _INNER, 0.5), [[_Run(subtitle)]], 14)
        if (number := len(self.presentation.slides)) > 1:
            footer = [[_Run(f"{self._report.name} · {number}", "ink-3")]]
            _write(slide, (_MARGIN, _BOTTOM + 0.1, _INNER, 0.3), footer, 10)
        return slide


def _bold(words: str, colour: str = "ink") -> _Run:
    return _Run(words, colour, is_bold=True)


def _columns(count: int, top: float, height: float) -> list[_Box]:
    width = (_INNER - _GAP * (count - 1)) / count
    return [(_MARGIN + at * (width + _GAP), top, width, height) for at in range(count)]


def _in_units(box: _Box) -> Any:
    return tuple(map(Inches, box))


def _write(slide: Any, box: _Box, paragraphs: Sequence[Sequence[_Run]], size: int) -> Any:
    frame = slide.shapes.add_textbox(*_in_units(box)).text_frame
    _fill_frame(frame, paragraphs, size)
    return frame


def _fill_frame(frame: Any, paragraphs: Sequence[Sequence[_Run]], size: int) -> None:
    frame.word_wrap = True
    for at, runs in enumerate(paragraphs):
        paragraph = frame.add_paragraph() if at else frame.paragraphs[0]
        paragraph.alignment = PP_ALIGN.LEFT
        for words, colour, is_bold in runs:
            run = paragraph.add_run()
            run.text = printable(words)
            run.font.size, run.font.bold, run.font.color.rgb = Pt(size), is_bold, rgb(colour)


def _add_quotes(slide: Any, sets: Sequence[Quotes]) -> None:
    for quoted, box in zip(sets, _columns(len(sets) or 1, _TOP + 0.1, 5), strict=False):
        colour = TONE_COLOURS[quoted.rows.tone]
        ink = f"{colour}-ink" if colour in ("pos", "neg") else "ink"
        lines = [[_bold(quoted.heading, ink)], [_Run(quoted.figure, "ink-3")]]
        for quote in quoted.quotes:
            passage = _bold(quote.text, ink) if quote.before or quote.after else _Run(quote.text)
            lines.append([_Run(f"“{quote.before}"), passage, _Run(f"{quote.after}”")])
        for paragraph in _write(slide, box, lines, 16).paragraphs[2:]:
            paragraph.space_before = Pt(16)
            for run in paragraph.runs:
                run.font.name = "Georgia"


def _height_of(notes: Sequence[str]) -> float:
    return 0.22 * sum(1 + len(note) // 170 for note in notes) + 0.1


def _least_height(grid: Grid) -> float:
    """Return the inches that a table needs, since a row grows with the lines of its text."""
    letters = 0.7 * _LETTERS_ACROSS / len(grid.headings)
    heading = max(ceil(1.2 * (min(len(name), 40) + 8) / letters) for name, _ in grid.headings)
    names = sum(ceil(min(len(name), 70) / (0.3 * _LETTERS_ACROSS)) or 1 for name, _ in grid.lines)
    return 0.22 * (heading + names) + 0.1 * len(grid.lines) + 0.3


def _add_grid(slide: Any, grid: Grid, box: _Box) -> None:
    lines = [["", *(f"{printable(name, 40)} ({rows:,})" for name, rows in grid.headings)]]
    for name, cells in grid.lines:
        lines.append(
            [printable(name, 70), *(f"{percent(c.share)} {c.mark}".strip() for c in cells)]
        )
    spare = max(0, box[3] - _least_height(grid))
    table = _add_table(
        slide, lines, (*box[:3], min(0.3 * len(lines) + spare, 0.5 * len(lines))), 0.3
    )
    for down, (_, cells) in enumerate(grid.lines, 1):
        for across, cell in enumerate(cells, 1):
            shown = table.cell(down, across)
            shown.fill.fore_color.rgb = rgb(heat_colour(grid.colour, cell.heat))
            shown.text_frame.paragraphs[0].runs[0].font.bold = bool(cell.mark)


def _add_table(slide: Any, lines: Sequence[Sequence[str]], box: _Box, first_share: float) -> Any:
    """Add a table whose first column takes `first_share` of the width."""
    count = len(lines[0])
    table = slide.shapes.add_table(len(lines), count, *_in_units(box)).table
    table.horz_banding = False
    for at, column in enumerate(table.columns):
        column.width = Inches(box[2] * ((1 - first_share) / (count - 1) if at else first_share))
    for down, line in enumerate(lines):
        for across, words in enumerate(line):
            cell = table.cell(down, across)
            cell.fill.solid()
            cell.fill.fore_color.rgb, cell.vertical_anchor = rgb("card"), MSO_ANCHOR.MIDDLE
            cell.margin_top = cell.margin_bottom = Pt(1)
            is_heading = down == 0
            run = _bold(words, "ink-2") if is_heading else _Run(words, "ink")
            _fill_frame(cell.text_frame, [[run]], 12)
            cell.text_frame.paragraphs[0].alignment = PP_ALIGN.CENTER if across else PP_ALIGN.LEFT
    return table
