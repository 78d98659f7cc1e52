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
_BARS, _PANELS, _GROUPS, _COLUMNS = 40, 12, 30, 3
_MARGIN, _PANEL_WIDTH, _GAP, _TITLE_SIZE = 24, 380, 36, 17
_FONTS = "'Segoe UI', 'Noto Sans', Helvetica, Arial, 'DejaVu Sans', Aileron, sans-serif"
_ZOOM, _PDF_ZOOM, _NO_LETTER = 2, 3, "\U0010fffd"


def write_picture(counts: Counts, path: Path, format_name: str) -> None:
    svg = _svg_of(counts)
    with replacing_file(path) as draft:
        if format_name == "svg":
            draft.write_text(svg, encoding="utf-8")
            return
        if format_name == "png":
            draft.write_bytes(_rasterise(svg, _ZOOM))
        else:
            from PIL import Image

            image = Image.open(io.BytesIO(_rasterise(svg, _PDF_ZOOM))).convert("RGB")
            image.save(draft, "PDF", resolution=96 * _PDF_ZOOM, quality=95)
    # One letter stands for each block of Unicode.
    letters = {ord(letter) >> 8: letter for letter in svg if letter.isalpha() and letter > "ÿ"}
    if letters and _letter(_NO_LETTER) in map(_letter, [*letters.values()][:5]):
        warn("No font on this computer has all of the labels' letters. Write it as .svg instead.")


def _svg_of(counts: Counts) -> str:
    panels, remark = _panels(counts) if counts.groups else _shares(counts)
    across = min(_COLUMNS, len(panels))
    width = max(WIDE, across * (panels[0][1].width + _GAP) - _GAP)
    parts, top = list[str](), float(_MARGIN)

    def write(words: str, x: float, y: float, room: float, size: int, colour: str) -> float:
        """Write a paragraph from `y` down, and return where it ends."""
        weight = 400 if colour == "ink-3" else 600
        for line in wrapped(words, room, 40 if colour == "ink-3" else 2, size * weight**0.2 / 3.3):
            y += 1.35 * size
            style = f'font-size="{size}" font-weight="{weight}" fill="var(--{colour})"'
            parts.append(f'<text x="{_MARGIN + x}" y="{y - 4:.0f}" {style}>{escape(line)}</text>')
        return y

    top = write(_title(counts), 0, top, width, _TITLE_SIZE, "ink")
    top = write(remark, 0, top, width, 13, "ink-3") + 8
    for start in range(0, len(panels), across):
        row = [*enumerate(panels[start : start + across])]
        lefts = [at * (canvas.width + _GAP) for at, (_, canvas) in row]
        if row[0][1][0]:
            top = 6 + max(write(name, lefts[at], top, c.width, 13, "ink") for at, (name, c) in row)
        for at, (_, canvas) in row:
            frame = f'x="{_MARGIN + lefts[at]}" y="{top:.0f}" width="{canvas.width}"'
            parts.append(
                f'<svg {frame} height="{canvas.height}" overflow="visible">{canvas.content}</svg>'
            )
        top += max(canvas.height for _, (_, canvas) in row) + 18
    for note in (counts.basis, *counts.notices):
        top = write(note, 0, top, width, 11, "ink-3")
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width + 2 * _MARGIN}" font-size="12" '
        f'height="{top + _MARGIN:.0f}" font-family="{_FONTS}">'
        f'<rect width="100%" height="100%" fill="var(--card)"/>{"".join(parts)}</svg>'
    )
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
    chart, left_out = shares_chart(counts, _BARS)
    remark = "Per cent of rows" + f", without the {left_out:,} smallest labels" * bool(left_out)
    return [("", draw(chart, WIDE + 100))], remark


def _panels(counts: Counts) -> tuple[Sequence[tuple[str, Canvas]], str]:
    """Periods run across, and other groups down."""
    totals = defaultdict[Label, float](float)
    for count in counts.counts:
        totals[count.label] += count.estimate
    labels = sorted(totals, key=lambda label: -totals[label])[:_PANELS]
    periods = counts.groups.keys() - {BLANK}
    in_time, panels = len(periods) > 1 and all(map(first_day_of, periods)), []
    for target in map(Target, labels):
        chart = trend_chart(counts, target) if in_time else group_bars(counts, target, _GROUPS)
        panels.append((label_text(target.label), draw(chart, _PANEL_WIDTH)))
    fewer = f", for the {len(labels)} largest of {len(totals):,} labels" * (
        len(labels) < len(totals)
    )
    return panels, f"Per cent of each group's rows, by {' and '.join(counts.by)}{fewer}"


def _rasterise(svg: str, zoom: float) -> bytes:
    """Pillow brings one font, which serves on a computer that has none."""
    from PIL import ImageFont
    from resvg_py import svg_to_bytes

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "font.ttf").write_bytes(getattr(ImageFont.load_default(), "font_bytes", b""))
        return bytes(svg_to_bytes(svg, zoom=zoom, font_dirs=[folder]))


def _letter(letter: str) -> bytes:
    frame = f'xmlns="http://www.w3.org/2000/svg" width="20" height="20" font-family="{_FONTS}"'
    return _rasterise(f'<svg {frame}><text y="16">{letter}</text></svg>', 1)
