"""Counts as a picture: a bar for each label, or a panel for each across the groups."""

import re
import textwrap
import warnings
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from handful.core.arrays import Floats
from handful.core.atomic import replacing_file
from handful.core.labels import Label
from handful.core.notices import warn
from handful.core.printable import printable
from handful.insight.counting.counts import Count, Counts

CHART_FORMATS = ("png", "svg", "pdf")
_BARS, _PANELS, _TICKS, _NAME = 40, 12, 12, 32
_LETTERS_AN_INCH, _LINES_AN_INCH = 16, 7
_INK = "#2b5fc7"
_TIME = re.compile(r"\d{4}(-[\w-]+)?")


def write_chart(counts: Counts, path: Path, format_name: str) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    totals: defaultdict[Label, float] = defaultdict(float)
    for count in counts.counts:
        totals[count.label] += count.estimate
    labels = sorted(totals, key=lambda label: -totals[label])[: _PANELS if counts.groups else _BARS]
    title = (
        f"Shares, with 95% intervals from an audit of {counts.audited:,} rows"
        if counts.audited
        else "Shares, as predicted and not audited"
    )
    title += f"\nThe {len(labels)} largest of {len(totals)} labels" * (len(labels) < len(totals))
    # Labels are users' text, in which a dollar sign does not start a formula.
    style: Any = {
        "text.parse_math": False,
        "svg.fonttype": "none",
        "axes.spines.top": False,
        "axes.spines.right": False,
    }
    with rc_context(style), warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        figure = Figure(layout="constrained")
        (_panels if counts.groups else _bars)(figure, counts, labels)
        figure.suptitle(title)
        _add_notes(figure, [counts.basis, *counts.notices])
        with replacing_file(path) as draft:
            figure.savefig(draft, format=format_name, dpi=130)
    if format_name != "svg" and any("missing from" in str(each.message) for each in heard):
        warn("The chart's font lacks some of the labels' letters. Write it as .svg instead.")


def _add_notes(figure: Any, notes: Sequence[str]) -> None:
    width, height = figure.get_size_inches()
    letters = int(width * _LETTERS_AN_INCH)
    lines = [line for note in notes for line in textwrap.wrap(printable(note), letters)]
    figure.set_size_inches(width, height + len(lines) / _LINES_AN_INCH)
    figure.supxlabel("\n".join(lines), x=0.01, ha="left", size=8)


def _percentages(own: Sequence[Count]) -> tuple[Floats, Floats | None]:
    """The shares [n], and how far each interval reaches down and up [2, n]."""
    middles = np.array([count.share for count in own])
    if all(count.low is None for count in own):
        return 100 * middles, None
    ends = np.array([(c.share_low, c.share_high) for c in own], float)  # None draws no interval
    return 100 * middles, 100 * np.abs(ends.T - middles)


def _bars(figure: Any, counts: Counts, labels: Sequence[Label]) -> None:
    figure.set_size_inches(8, 1.5 + 0.3 * len(labels))
    by_label, axes = {count.label: count for count in counts.counts}, figure.subplots()
    shares, reaches = _percentages([by_label[label] for label in labels])
    bars = axes.barh(range(len(labels)), shares, xerr=reaches, color=_INK, alpha=0.75, capsize=3)
    axes.bar_label(bars, fmt="%.1f%%", padding=4)
    axes.set_yticks(range(len(labels)), [printable(label, _NAME) for label in labels])
    axes.set(xlabel="Per cent of rows", ylim=(len(labels) - 0.4, -0.6))
    axes.margins(x=0.12)


def _panels(figure: Any, counts: Counts, labels: Sequence[Label]) -> None:
    groups, columns = [*counts.groups], min(3, len(labels))
    in_time = all(_TIME.fullmatch(group) for group in groups if group != "(blank)")
    rows = -(-len(labels) // columns)
    figure.set_size_inches(3.6 * columns, 0.8 + 2.5 * rows)
    panels = figure.subplots(rows, columns, sharey=True, squeeze=False).ravel()
    ticks = range(0, len(groups), -(-len(groups) // _TICKS))
    names = [printable(groups[at], 4 + 12 * len(counts.by)) for at in ticks]
    for axes, label in zip(panels, labels, strict=False):
        own = [count for count in counts.counts if count.label == label]
        shares, reaches = _percentages(own)
        axes.errorbar(
            range(len(own)),
            shares,
            reaches,
            fmt="o-" if in_time else "o",
            color=_INK,
            capsize=3,
            ms=4,
        )
        axes.set_xticks(ticks, names, rotation=45, ha="right")
        axes.set_title(printable(label, _NAME), size=11)
        axes.grid(axis="y", alpha=0.3)
    for axes in panels[len(labels) :]:
        axes.remove()
    panels[0].set_ylim(bottom=0)
    figure.supylabel("Per cent of the group's rows", size=10)
