"""Counts as charts and tables: the shares, one label over time, and labels by groups."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from math import ceil
from typing import Literal

from handful.core.labels import child_of, label_text, parent_of
from handful.core.printable import printable
from handful.insight.counting.counts import Count, Counts
from handful.insight.counting.scored import Target
from handful.insight.findings.finding import Finding
from handful.insight.findings.groups import POOLED
from handful.insight.findings.sentences import period_in_words
from handful.insight.reporting.report import (
    TONE_COLOURS,
    Bars,
    Cell,
    Grid,
    Point,
    Rows,
    ToneBars,
    Trend,
)
from handful.tables.comparisons import FEWEST_ROWS
from handful.tables.periods import BLANK

_MOST_LINES, _MOST_GROUPS, _HEATS = 10, 8, 5
_TONE_WORDS = {"positive": "praise", "negative": "complaints"}


def shares_chart(counts: Counts, most: int) -> tuple[Bars | ToneBars, int]:
    """Chart the `most` largest labels, with children under parents. Also say how many are not."""
    families = counts.in_families(by_size=True)
    largest = {*sorted(families, key=lambda pair: (-pair[0].estimate, not pair[1]))[:most]}
    shown = [(count, is_parent) for count, is_parent in families if (count, is_parent) in largest]
    parents = {count.label for count, is_parent in shown if is_parent}

    def total(count: Count) -> Point:
        if parent_of(count.label) not in parents:
            return _point_of(count, label_text(count.label))
        child = _point_of(count, label_text(child_of(count.label)))
        return replace(child, is_child=True, colour="share")

    if not counts.tones:
        return Bars([total(count) for count, _ in shown]), len(families) - len(shown)
    lines = []
    for count, is_parent in shown:
        tones = [] if is_parent else counts.tones_of(count)
        lines.append((total(count), {t.tone: _point_of(t, name_of(t)) for t in tones if t.tone}))
    if not parents:
        lines.sort(key=lambda line: line[1]["negative"].value - line[1]["positive"].value)
    return ToneBars(lines), len(families) - len(shown)


def _point_of(count: Count, name: str, column: str = "") -> Point:
    shares = count.share, count.share_low, count.share_high
    return Point(name, *shares, TONE_COLOURS[count.tone], _rows_of(count, column))


def _rows_of(count: Count, column: str = "") -> Rows:
    groups = (count.group,) if column and count.group else ()
    return Rows(label_text(count.label), count.tone, column if groups else "", groups)


def name_of(of: Count | Finding | Target) -> str:
    """Name a label with any tone, as in "noise · complaints"."""
    name = label_text(of.label)
    return f"{name} · {_TONE_WORDS.get(of.tone, of.tone)}" if of.tone else name


def _by_group(counts: Counts, target: Target) -> dict[str | None, Count]:
    every = (*counts.counts, *counts.parents, *counts.tones)
    return {count.group: count for count in every if (count.label, count.tone) == target}


def trend_chart(counts: Counts, target: Target, finding: Finding | None = None) -> Trend:
    """Chart a target's share by period. A `finding` adds the means that it compares."""
    cells, column = _by_group(counts, target), counts.by[0]
    periods = [group for group in counts.groups if group != BLANK]
    line = [_point_of(cells[period], period_in_words(period, True), column) for period in periods]
    if finding is None or finding.other_share is None:
        return Trend(line)
    first, last = periods.index(finding.groups[0]), periods.index(finding.groups[-1])
    before = [(0, first - 1, finding.other_share)] if finding.kind == "trend" else []
    return Trend(line, [*before, (first, last, finding.share)])


def group_bars(counts: Counts, target: Target, most: int) -> Bars:
    """Chart a target's share in the `most` largest groups, with thin or further ones pooled."""
    cells, sizes = _by_group(counts, target), counts.groups
    least = min(FEWEST_ROWS, max(sizes.values()) / 2)
    kept = _largest_groups(counts, [group for group in sizes if sizes[group] >= least], most)
    kept = [*sizes] if len(sizes) - len(kept) < 2 else kept
    bars = [_point_of(cells[group], f"{group} ({sizes[group]:,})") for group in kept]
    if rest := [cells[group] for group in sizes if group not in kept]:
        share = sum(count.estimate for count in rest) / sum(count.base for count in rest)
        bars.append(Point(f"{len(rest):,} smaller groups", share, colour="share"))
    return Bars(bars)


def grid_of(whole: Counts, counts: Counts, findings: Sequence[Finding], in_time: bool) -> Grid:
    """Tabulate the largest labels or complaints, and those of the `findings`, by large groups."""
    main_counts = [count for count in whole.tones if count.tone == "negative"] or whole.counts
    targets = [
        Target(count.label, count.tone) for count in sorted(main_counts, key=lambda c: -c.share)
    ]
    with_findings = [*dict.fromkeys(Target(finding.label, finding.tone) for finding in findings)]
    shown = [*dict.fromkeys([*with_findings, *targets])][:_MOST_LINES]
    shown.sort(
        key=lambda each: (each.tone != main_counts[0].tone, -_by_group(whole, each)[None].share)
    )
    named = {group for finding in findings for group in finding.groups}
    large_groups = [g for g, n in counts.groups.items() if n >= FEWEST_ROWS and g != BLANK]
    groups = _largest_groups(counts, large_groups or [*counts.groups], _MOST_GROUPS, named)
    shares = {target: _by_group(counts, target) for target in shown}
    highest = max(shares[target][group].share for target in shown for group in groups) or 1

    def cell(target: Target, group: str) -> Cell:
        count, mark = shares[target][group], _mark(findings, target, group)
        heat = max(1, ceil(_HEATS * count.share / highest - 1e-9))
        return Cell(count.share, _rows_of(count, counts.by[0]), mark, heat)

    has_one_tone, lines = len({target.tone for target in shown}) == 1, []
    for target in shown:
        total = _by_group(whole, target)[None]
        cells = [*(cell(target, group) for group in groups), Cell(total.share, _rows_of(total))]
        lines.append((label_text(target.label) if has_one_tone else name_of(target), cells))
    names = [period_in_words(g, is_short=True) if in_time else printable(g) for g in groups]
    headings = [(name, counts.groups[group]) for name, group in zip(names, groups, strict=True)]
    colour = TONE_COLOURS[shown[0].tone if has_one_tone else None]
    return Grid([*headings, ("All", whole.rows)], lines, colour)


def _mark(findings: Sequence[Finding], target: Target, group: str) -> Literal["", "▲", "▼"]:
    for finding in findings:
        if (finding.label, finding.tone) == target and group in finding.groups:
            return "▲" if (finding.gap or 0) > 0 else "▼"
    return ""


def _largest_groups(
    counts: Counts, groups: Sequence[str], most: int, first: Collection[str] = ()
) -> list[str]:
    """Return the `most` largest groups in their own order, preferring those in `first`."""
    ranked = sorted(
        groups, key=lambda group: (group not in first, group == POOLED, -counts.groups[group])
    )
    return [group for group in groups if group in ranked[:most]]
