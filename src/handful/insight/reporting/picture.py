"""Counts as a picture: a bar for each label, or a panel for each across the groups."""

import io
import re
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from html import escape
from pathlib import Path

from handful.core.atomic import replacing_file
from handful.core.labels import Label, label_text
from handful.core.notices import warn
from handful.insight.counting.counts import Counts
from handful.insight.counting.scored import Target
from handful.insight.reporting.canvas import Canvas, wrapped
from handful.insight.reporting.count_charts import group_bars, shares_chart, trend_chart
from handful.insight.reporting.drawing import WIDE, draw
from handful.insight.reporting.palette import light_colours
from handful.tables.periods import BLANK, first_day_of

PICTURE_FORMATS = ("png", "svg", "pdf")
_MOST_BARS, _MOST_PANELS, _MOST_GROUPS, _COLUMNS = 40, 12, 30, 3
_MARGIN, _PANEL_WIDTH, _GAP, _TITLE_SIZE = 24, 380, 36, 17
_FONTS = "'Segoe UI', 'Noto Sans', Helvetica, Arial, 'DejaVu Sans', Aileron, sans-serif"
_ZOOM, _PDF_ZOOM = 2, 3
_NO_LETTER = "\U0010fffd"  # This is for private use, so it is drawn as a missing letter is.


def write_picture(counts: Counts, path: Path, format_name: str) -> None:
    svg = _svg_of(counts)
    with replacing_file(path) as draft:
        if format_name == "svg":
            draft.write_text(svg, encoding="utf-8")
        elif format_name == "png":
            draft.write_bytes(_rasterise(svg, _ZOOM))
        else:
            from PIL import Image

            image = Image.open(io.BytesIO(_rasterise(svg, _PDF_ZOOM))).convert("RGB")
            image.save(draft, "PDF", resolution=96 * _PDF_ZOOM, quality=95)
    if format_name != "svg" and _lacks_letters(svg):
        warn("No font on this computer has all of the labels' letters. Write it as .svg instead.")


def _lacks_letters(svg: str) -> bool:
    """Tell whether a letter would be drawn as missing. One is tried from each block of Unicode."""
    letters = {ord(letter) >> 8: letter for letter in svg if letter.isalpha() and letter > "ÿ"}
    return bool(letters) and _letter(_NO_LETTER) in map(_letter, [*letters.values()][:5])


def _svg_of(counts: Counts) -> str:
    panels, subtitle = _panels(counts) if counts.groups else _shares(counts)
    across, panel_width = min(_COLUMNS, len(panels)), panels[0][1].width
    width = max(WIDE, across * (panel_width + _GAP) - _GAP)
    parts, top = list[str](), float(_MARGIN)

    def write(words: str, x: float, y: float, room: float, size: int, is_heading: bool) -> float:
        """Write a paragraph from `y` down, and return where it ends."""
        weight, colour, most_lines = (600, "ink", 2) if is_heading else (400, "ink-3", 40)
        # Bold letters are wider than plain ones.
        for line in wrapped(words, room, most_lines, size * weight**0.2 / 3.3):
            y += 1.35 * size
            style = f'font-size="{size}" font-weight="{weight}" fill="var(--{colour})"'
            parts.append(f'<text x="{_MARGIN + x}" y="{y - 4:.0f}" {style}>{escape(line)}</text>')
        return y

    top = write(_title(counts), 0, top, width, _TITLE_SIZE, is_heading=True)
    top = write(subtitle, 0, top, width, 13, is_heading=False) + 8
    lefts = [at * (panel_width + _GAP) for at in range(across)]
    for start in range(0, len(panels), across):
        names, canvases = zip(*panels[start : start + across], strict=True)
        if names[0]:
            placed = zip(names, lefts, strict=False)
            top = 6 + max(
                write(name, x, top, panel_width, 13, is_heading=True) for name, x in placed
            )
        for canvas, left in zip(canvases, lefts, strict=False):
            frame = f'x="{_MARGIN + left}" y="{top:.0f}" width="{canvas.width}"'
            parts.append(
                f'<svg {frame} height="{canvas.height}" overflow="visible">{canvas.content}</svg>'
            )
        top += max(canvas.height for canvas in canvases) + 18
    for note in (counts.basis, *counts.notices):
        top = write(note, 0, top, width, 11, is_heading=False)
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width + 2 * _MARGIN}" font-size="12" '
        f'height="{top + _MARGIN:.0f}" font-family="{_FONTS}">'
        f'<rect width="100%" height="100%" fill="var(--card)"/>{"".join(parts)}</svg>'
    )
    # A picture has no style sheet, so each token is replaced by its colour.
    return re.sub(r'="var\(--([\w-]+)\)"', lambda token: f'="{light_colours()[token[1]]}"', svg)


def _title(counts: Counts) -> str:
    if any(count.low is not None for count in counts.counts):
        return f"Shares, with 95% intervals from an audit of {counts.audited:,} rows"
    if not counts.unaudited:
        return "Shares"
    if counts.audited:
        return "Shares, with rows that no audit speaks for"
    return "Shares, as predicted and not audited"


def _shares(counts: Counts) -> tuple[Sequence[tuple[str, Canvas]], str]:
    """Return one unnamed panel with a bar for each label, and its subtitle."""
    chart, left_out = shares_chart(counts, _MOST_BARS)
    subtitle = "Per cent of rows"
    if left_out:
        subtitle += f", without the {left_out:,} smallest labels"
    return [("", draw(chart, WIDE + 100))], subtitle


def _panels(counts: Counts) -> tuple[Sequence[tuple[str, Canvas]], str]:
    """Return a named panel for each label, and their subtitle. Periods get lines, others bars."""
    totals = defaultdict[Label, float](float)
    for count in counts.counts:
        totals[count.label] += count.estimate
    labels = sorted(totals, key=lambda label: -totals[label])[:_MOST_PANELS]
    periods = counts.groups.keys() - {BLANK}
    in_time, panels = len(periods) > 1 and all(map(first_day_of, periods)), []
    for target in map(Target, labels):
        chart = trend_chart(counts, target) if in_time else group_bars(counts, target, _MOST_GROUPS)
        panels.append((label_text(target.label), draw(chart, _PANEL_WIDTH)))
    subtitle = f"Per cent of each group's rows, by {' and '.join(counts.by)}"
    if len(labels) < len(totals):
        subtitle += f", for the {len(labels)} largest of {len(totals):,} labels"
    return panels, subtitle


def _rasterise(svg: str, zoom: float) -> bytes:
    """Render an SVG as a PNG. Pillow's own font serves on a computer that has no other."""
    from PIL import ImageFont
    from resvg_py import svg_to_bytes

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "font.ttf").write_bytes(getattr(ImageFont.load_default(), "font_bytes", b""))
        return bytes(svg_to_bytes(svg, zoom=zoom, font_dirs=[folder]))


def _letter(letter: str) -> bytes:
    frame = f'xmlns="http://www.w3.org/2000/svg" width="20" height="20" font-family="{_FONTS}"'
    return _rasterise(f'<svg {frame}><text y="16">{letter}</text></svg>', 1)
