"""Counts as a picture: a bar for each label, or a panel for each across the groups."""

import textwrap
import warnings
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from handful.core.arrays import Floats
from handful.core.atomic import replacing_file
from handful.core.labels import Label
from handful.core.notices import warn
from handful.core.printable import printable
from handful.insight.counting.counts import Count, Counts
from handful.tables.periods import BLANK, first_day_of

CHART_FORMATS = ("png", "svg", "pdf")
_BARS, _PANELS, _GROUPS, _TICKS = 40, 12, 30, 6
_NAME, _NAME_LINES = 34, 3  # letters to a line
_LETTERS_AN_INCH, _LINES_AN_INCH = 16, 7
_INK = "#2b5fc7"


def write_chart(counts: Counts, path: Path, format_name: str) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    totals: defaultdict[Label, float] = defaultdict(float)
    for count in counts.counts:
        totals[count.label] += count.estimate
    labels = sorted(totals, key=lambda label: -totals[label])[: _PANELS if counts.groups else _BARS]
    title = "Shares, with rows that no audit speaks for" if counts.unaudited else "Shares"
    if not counts.audited and counts.unaudited:
        title = "Shares, as predicted and not audited"
    if any(count.low is not None for count in counts.counts):
        title = f"Shares, with 95% intervals from an audit of {counts.audited:,} rows"
    title += f"\nThe {len(labels)} largest of {len(totals)} labels" * (len(labels) < len(totals))
    # Labels are users' text, in which a dollar sign does not start a formula.
    style: Any = {
        "font.family": _fonts_for("".join(map(str, [*labels, *counts.groups, counts.basis]))),
        "text.parse_math": False,
        "svg.fonttype": "none",
        "axes.spines.top": False,
        "axes.spines.right": False,
    }
    with rc_context(style), warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        figure = Figure(layout="constrained")
        title += _panels(figure, counts, labels) if counts.groups else _bars(figure, counts, labels)
        figure.suptitle(title)
        _add_notes(figure, [counts.basis, *counts.notices])
        with replacing_file(path) as draft:
            figure.savefig(draft, format=format_name, dpi=130)
    if format_name != "svg" and any("missing from" in str(each.message) for each in heard):
        warn("No font on this computer has all of the labels' letters. Write it as .svg instead.")


def _fonts_for(text: str) -> list[str]:
    """The usual one, and then any of this computer's that have the letters which it lacks."""
    from matplotlib.font_manager import findSystemFonts, fontManager, get_font

    families, missing = ["DejaVu Sans"], {ord(letter) for letter in text if not letter.isascii()}
    # Matplotlib lists the fonts once, and would miss one that was installed for these labels.
    for path in {*findSystemFonts()} - {f.fname for f in fontManager.ttflist} if missing else ():
        with suppress(RuntimeError, OSError, NotImplementedError):
            fontManager.addfont(path)
    fonts = sorted(fontManager.ttflist, key=lambda f: (f.name != families[0], "Sans" not in f.name))
    for font in (font for font in fonts if missing and not font.name.startswith("Last Resort")):
        if found := missing.intersection(get_font(font.fname).get_charmap()):
            families, missing = [*families, font.name], missing - found
    return [*dict.fromkeys(families), "sans-serif"]


def _add_notes(figure: Any, notes: Sequence[str]) -> None:
    width, height = figure.get_size_inches()
    letters = int(width * _LETTERS_AN_INCH)
    lines = [line for note in notes for line in textwrap.wrap(printable(note), letters)]
    figure.set_size_inches(width, height + len(lines) / _LINES_AN_INCH)
    figure.supxlabel("\n".join(lines), x=0.01, ha="left", size=8)


def _wrap_name(name: object) -> str:
    text = printable(name, _NAME * _NAME_LINES)
    is_wide = max(text, default="") > "\u2e80"  # as Chinese and Japanese letters are
    return textwrap.fill(text, _NAME // (1 + is_wide))


def _height_for(names: Sequence[str]) -> float:
    return len(names) * (0.1 + 0.17 * max(name.count("\n") + 1 for name in names))


def _percentages(own: Sequence[Count]) -> tuple[Floats, Floats | None]:
    """The shares [n], and how far each interval reaches down and up [2, n]."""
    middles = np.array([count.share for count in own])
    if all(count.low is None for count in own):
        return 100 * middles, None
    ends = np.array([(c.share_low, c.share_high) for c in own], float)  # None draws no interval
    return 100 * middles, 100 * np.abs(ends.T - middles)


def _bars(figure: Any, counts: Counts, labels: Sequence[Label]) -> str:
    figure.set_size_inches(8, 1.5 + _height_for(names := [*map(_wrap_name, labels)]))
    by_label, axes = {count.label: count for count in counts.counts}, figure.subplots()
    shares, reaches = _percentages([by_label[label] for label in labels])
    bars = axes.barh(range(len(labels)), shares, xerr=reaches, color=_INK, alpha=0.75, capsize=3)
    axes.bar_label(bars, fmt="%.1f%%", padding=4)
    axes.set_yticks(range(len(labels)), names)
    axes.set(xlabel="Per cent of rows", ylim=(len(labels) - 0.4, -0.6))
    axes.margins(x=0.12)
    return ""


def _panels(figure: Any, counts: Counts, labels: Sequence[Label]) -> str:
    """Periods run across, and other groups down. It gives what the title must add."""
    days = {group: first_day_of(group) for group in counts.groups if group != BLANK}
    in_time, columns = bool(days) and all(days.values()), min(3, len(labels))
    largest = sorted(counts.groups, key=lambda group: -counts.groups[group])[:_GROUPS]
    groups = [*days] if in_time else [group for group in counts.groups if group in largest]
    names, rows = [*map(_wrap_name, groups)], -(-len(labels) // columns)
    height = 2.5 if in_time else 1 + _height_for(names)
    figure.set_size_inches(1.5 + 3.4 * columns, 0.8 + height * rows)
    panels = figure.subplots(rows, columns, sharey=True, squeeze=False).ravel()
    style = {"color": _INK, "capsize": 3, "ms": 4}
    for axes, label in zip(panels, labels, strict=False):
        own = {count.group: count for count in counts.counts if count.label == label}
        shares, reaches = _percentages([own[group] for group in groups])
        if in_time:
            places = np.array([day.toordinal() for day in days.values() if day])
            axes.errorbar(places, shares, reaches, fmt="o-", **style)
            ticks = np.unique(np.searchsorted(places, np.linspace(places[0], places[-1], _TICKS)))
            axes.set_xticks(places[ticks], [names[at] for at in ticks], rotation=45, ha="right")
        else:
            axes.errorbar(shares, range(len(groups)), None, reaches, fmt="o", **style)
            axes.set_yticks(range(len(groups)), names)
            axes.set(xlim=(0, None), ylim=(len(groups) - 0.5, -0.5))
        axes.set_title(_wrap_name(label), size=11)
        axes.grid(alpha=0.3)
    for axes in panels[len(labels) :]:
        axes.remove()
    if in_time:
        panels[0].set_ylim(bottom=0)
    which = "dated" if in_time else "largest"
    fewer = f", for the {len(groups)} {which} of {len(counts.groups):,} groups"
    return "\nPer cent of each group's rows" + fewer * (len(groups) < len(counts.groups))
