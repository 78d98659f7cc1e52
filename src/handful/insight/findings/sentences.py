"""Findings in plain words. A sentence claims no more than its figures do."""

from math import ceil, copysign, floor

from handful.core.errors import counted
from handful.core.printable import printable
from handful.insight.findings.finding import Finding, Subject
from handful.insight.findings.timeline import start_of
from handful.tables.periods import period_named

_NAME = 90  # characters


def _in_quotes(value: object) -> str:
    return f"“{printable(value, _NAME)}”"


def percent(share: float) -> str:
    is_extreme = 0 < share < 0.0095 or 0.995 <= share < 1
    return f"{share:.{int(is_extreme)}%}"


def common_sentence(found: Finding, is_first: bool, is_corrected: bool, rows: str) -> str:
    """State a label's share. `is_first` says that no other label could well be commoner."""
    figure = f"{percent(found.share)} of {rows}"
    if found.low is not None and found.high is not None and found.low < found.high:
        figure += f" ({percent(found.low)} to {percent(found.high)})"
    figure += "" if is_corrected else " (uncorrected)"
    verb = "is the most common label, in" if is_first else "is in"
    return f"{_in_quotes(found.label)} {verb} {figure}."


def contrast_sentence(found: Finding, in_time: bool, is_corrected: bool) -> str:
    assert found.other_share is not None and found.gap is not None
    label = _in_quotes(found.label)
    share, other = percent(found.share), percent(found.other_share)
    more, column = "more" if found.gap > 0 else "less", printable(found.column, _NAME)
    if found.kind == "trend":
        first, *later = found.groups
        earlier, is_up = found.other_group or "", found.gap > 0
        before = _when(earlier) if start_of(earlier) == earlier else "before"
        if later:
            since = f"is {'up' if is_up else 'down'} since {printable(start_of(first))}"
            start = f"{label} {since}: it averages {share}, against {other} {before}"
        else:
            verb = "rose" if is_up else "fell"
            start = f"{label} {verb} to {share} {_when(first)}, from {other} {before}"
    elif in_time:
        when = _when(found.groups[0])
        start = f"{label} was {more} common {when}: {share}, against {other} at other times"
    else:
        rest = _in_quotes(found.other_group) if len(found.other_groups) == 1 else "the rest"
        where = f"where {column} is {_in_quotes(found.group)}"
        start = f"{label} is {more} common {where}: {share}, against {other} for {rest}"
    if found.gap_low is None or found.gap_high is None or found.gap_low == found.gap_high:
        return start + ("." if is_corrected else " (uncorrected).")
    low, high = sorted(copysign(100, found.gap) * end for end in (found.gap_low, found.gap_high))
    reach = f"{floor(low)} to {ceil(high)}" if low >= 1 else f"up to {ceil(high)}"
    noun = "change" if found.kind == "trend" else "gap"
    return f"{start} (a {noun} of {reach} points)."


def subject_sentence(found: Subject) -> str:
    words = f", marked by {', '.join(map(_in_quotes, found.words))}" if found.words else ""
    earlier = f"{percent(found.earlier_share)}" if found.earlier_rows else "none"
    return (
        f"A subject is new {_when(found.group)}{words}: about {counted(found.rows, 'row')} "
        f"({percent(found.share)}), against {earlier} before."
    )


def _when(period: str) -> str:
    is_day, is_span = period_named(period) == "day", start_of(period) != period
    return f"{'on' if is_day else 'over' if is_span else 'in'} {printable(period)}"
