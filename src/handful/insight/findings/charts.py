"""What each chart shows, for the page and the workbook alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

from handful.core.labels import child_of, label_text, parent_of
from handful.insight.counting.counts import Count, Counts
from handful.insight.findings.finding import Finding, Subject
from handful.insight.findings.timeline import start_of

_MOST_LABELS, _MOST_GROUPS, _FEWEST_FOR_A_LINE = 24, 10, 4
_STEPS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.25)


@dataclass(frozen=True)
class Point:
    name: str
    share: float
    low: float | None = None
    high: float | None = None
    rows: int | None = None
    is_marked: bool = True
    is_child: bool = False
    label: str = ""  # whose share it is

    @property
    def is_joined(self) -> bool:
        return start_of(self.name) != self.name


@dataclass(frozen=True)
class Chart:
    """Bars, or a line through periods. `left_out` smaller ones are not among its points."""

    points: Sequence[Point]
    is_line: bool = False
    left_out: int = 0

    @property
    def highest(self) -> float:
        return max((point.high or point.share for point in self.points), default=0) or 1.0

    @property
    def ticks(self) -> list[float]:
        """Round shares, from 0 to past every interval."""
        step = next(step for step in _STEPS if 4 * step >= min(self.highest, 1))
        return [step * at for at in range(ceil(self.highest / step - 1e-6) + 1)]

    @property
    def first_marked(self) -> int:
        return [point.is_marked for point in self.points].index(True)


def shares_chart(counts: Counts) -> Chart:
    """Largest first, with children under their parents."""
    families = counts.in_families(by_size=True)
    largest = sorted(families, key=lambda pair: (-pair[0].estimate, not pair[1]))[:_MOST_LABELS]
    points = [
        _point(label_text(child_of(count.label)), count, None, not is_child, is_child)
        for count, is_parent in families
        if (count, is_parent) in largest
        for is_child in [bool(parent_of(count.label))]
    ]
    return Chart(points, left_out=len(families) - len(points))


def contrast_chart(findings: Sequence[Finding], counts: Counts, in_time: bool) -> Chart:
    """These findings' label in each group. Where groups are many, the largest ones."""
    found, marked = findings[0], {group for each in findings for group in each.groups}
    own = {c.group: c for c in (*counts.counts, *counts.parents) if c.label == found.label}
    groups = [group for group in counts.groups if group in found.groups + found.other_groups]
    shown = sorted(groups, key=lambda group: (group not in marked, -counts.groups[group]))
    shown = groups if in_time else sorted(shown[:_MOST_GROUPS], key=lambda g: -own[g].share)
    points = [_point(g, own[g], counts.groups[g], g in marked) for g in shown]
    return Chart(points, in_time and len(points) >= _FEWEST_FOR_A_LINE, len(groups) - len(shown))


def subject_chart(found: Subject) -> Chart:
    before = Point("before", found.earlier_share, is_marked=False)
    return Chart([before, Point(found.group, found.share)])


def _point(
    name: str, count: Count, rows: int | None, is_marked: bool, is_child: bool = False
) -> Point:
    shares = count.share, count.share_low, count.share_high
    return Point(name, *shares, rows, is_marked, is_child, label_text(count.label))
