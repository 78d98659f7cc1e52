"""Grouping rows by the values of a column. Dates are grouped by a period, such as the month."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from math import inf
from typing import Any, Self

import numpy as np

from handful.core.arrays import Indices
from handful.core.errors import HandfulError, counted, listed, option, quoted
from handful.core.notices import note, warn
from handful.core.spelling import spelling_key
from handful.tables.dates import Date, read_dates
from handful.tables.formats.delimited import strip_formula_guard
from handful.tables.scales import read_scale
from handful.tables.table import cell_text
from handful.tables.ticked_values import read_ticks

_PERIODS: dict[str, Callable[[date], str]] = {
    "day": lambda day: day.isoformat(),
    "week": lambda day: "{}-W{:02}".format(*day.isocalendar()),
    "month": lambda day: f"{day:%Y-%m}",
    "quarter": lambda day: f"{day.year}-Q{(day.month + 2) // 3}",
    "year": lambda day: str(day.year),
}
BLANK = "(blank)"
# For each precision of a date, these are the periods that it cannot be placed in.
_TOO_FINE = {
    "day": (),
    "month": ("day", "week"),
    "quarter": ("day", "week", "month"),
    "year": ("day", "week", "month", "quarter"),
}
_PERIOD_PATTERNS = {
    "day": r"\d{4}-\d\d-\d\d",
    "week": r"\d{4}-W\d\d",
    "month": r"\d{4}-\d\d",
    "quarter": r"\d{4}-Q\d",
    "year": r"\d{4}",
}
# Each default period comes with the most days that the dates may span. Dates that span more are
# grouped by month.
UsualPeriods = Sequence[tuple[int, str]]
FOR_COUNTS: UsualPeriods = ((100, "week"),)
FOR_FINDINGS: UsualPeriods = ((14, "day"), (30, "week"))
_UNDER = re.compile(r"(?i)^(?:under|below|less than|fewer than|up to|unter|<) ?(\d+).*")
_OVER = re.compile(r"(?i)^(?:over|above|more than|über|>) ?(?=\d)")
_MOSTLY = 0.9  # the share of a column's distinct values that must be dates
_MOST_STEPS = 200  # a column with more distinct values is not read as a scale
_STRAY = 200  # one date in this many, at each end of the range, is ignored as a possible typo
_STRAY_YEARS = 10  # a date that lies further than this outside the range gets a warning


@dataclass(frozen=True)
class Column:
    """The group of each row, according to one column.

    A blank group comes last. If the groups are `in_time`, the earliest comes first.
    """

    name: str
    groups: tuple[str, ...]
    codes: Indices  # [T]: each row's group
    in_time: bool = False
    # If a cell may hold several ticked values, each group is a combination of them, and this maps
    # each value to the groups that include it.
    ticks: Mapping[str, Sequence[int]] = field(default_factory=dict)
    is_ordered: bool = False  # whether its groups are the steps of a scale, the lowest first

    @property
    def is_sequence(self) -> bool:
        return self.in_time or self.is_ordered

    @classmethod
    def of(cls, name: str, values: Sequence[str], order: Iterable[str], in_time: bool) -> Self:
        """Build a column from each row's group name, and the `order` of the groups."""
        groups = sorted(order, key=BLANK.__eq__)
        places = {group: at for at, group in enumerate(groups)}
        return cls(name, (*groups,), np.array([places[value] for value in values], int), in_time)

    def select(self, rows: Sequence[int]) -> Self:
        return replace(self, codes=self.codes[rows])

    def with_value(self, value: str, name: str, groups: tuple[str, str]) -> "Column":
        """Return a column of two groups: the rows that ticked this value, and the others."""
        return Column(name, groups, (~np.isin(self.codes, self.ticks[value])).astype(int))


def group_cells(
    name: str,
    cells: Sequence[Any],
    period: str | None = None,
    day_first: bool | None = None,
    usual: UsualPeriods = FOR_COUNTS,
) -> Column:
    """Group the cells by `period` if they are dates, and otherwise as `group_texts` does."""
    if period is not None and period not in _PERIODS:
        raise HandfulError(f'The period is "{period}". Choose from: {listed(_PERIODS)}.')
    texts = cell_texts(cells)
    filled = [*filter(None, dict.fromkeys(texts))]
    # Long numbers that repeat are account numbers or the like, since Unix times hardly ever repeat.
    are_ids = not period and 2 * len(filled) <= sum(
        len(text) > 9 and text.isdecimal() for text in texts
    )
    enough = 1 if period else _MOSTLY * len(filled)
    dates = read_dates([] if are_ids else filled, day_first, bool(period), enough)
    if not (dates or period):
        return group_texts(name, texts)
    _check_non_dates(name, texts, dates)
    row_dates = sorted(dates[text] for text in texts if text in dates)
    period = period or _usual_period(name, row_dates, usual)
    for text, (_, precision) in dates.items():
        if period in _TOO_FINE[precision]:
            raise HandfulError(
                f"{quoted(text)} does not say its {period}. Give {option('per', precision)}."
            )
    names = {text: _PERIODS[period](day.first_day) for text, day in dates.items()}
    values = [names.get(text, BLANK) for text in texts]
    return Column.of(name, values, sorted({*values}), in_time=True)


def _check_non_dates(name: str, texts: Sequence[str], dates: Mapping[str, Date]) -> None:
    """Warn of filled cells that are not dates, and refuse a column that has only such cells."""
    others = [text for text in texts if text and text not in dates]
    if not others:
        return
    if not dates:
        raise HandfulError(
            f"In {quoted(name)}, {quoted(others[0])} is not a date with a year. Write dates as "
            f"2026-03-15, or leave out {option('per')} to count each value as it is."
        )
    warn(
        f"In {quoted(name)}, a value such as {quoted(others[0])} gave no date. "
        f"Counted as blank: {counted(len(others), 'row')}."
    )


def cell_texts(cells: Iterable[Any]) -> list[str]:
    return [strip_formula_guard(cell_text(cell)).strip() for cell in cells]


def group_texts(name: str, texts: Sequence[str]) -> Column:
    """Group the texts as they are, even if they are dates.

    Values that differ only in case or spacing are one group. The steps of a scale come in order.
    """
    spellings: dict[str, str] = {}
    names = {
        text: spellings.setdefault(spelling_key(text), text) or BLANK
        for text in dict.fromkeys(texts)
    }
    values = [names[text] for text in texts]
    rows_by_value = Counter(value for value in values if value != BLANK)
    scale = read_scale(rows_by_value) if len(rows_by_value) <= _MOST_STEPS else None
    numbers = scale.numbers if scale else {}
    order = sorted({*values}, key=lambda value: (numbers.get(value, inf), _natural_order(value)))
    column = Column.of(name, values, order, in_time=False)
    return column if scale else replace(column, ticks=_ticks_of(column, rows_by_value))


def _ticks_of(column: Column, rows_by_value: Mapping[str, int]) -> dict[str, list[int]]:
    """Map each ticked value to the groups that include it, if the cells list such values."""
    if not (lists := read_ticks(rows_by_value)):
        return {}
    spellings: dict[str, str] = {}
    groups = defaultdict[str, list[int]](list)
    for at, group in enumerate(column.groups):
        for value in [*filter(None, lists.get(group, ()))] or [BLANK]:
            groups[spellings.setdefault(spelling_key(value), value)].append(at)
    return dict(
        sorted(groups.items(), key=lambda pair: (pair[0] == BLANK, _natural_order(pair[0])))
    )


def period_named(value: str) -> str | None:
    """Return the kind of period that a name such as 2026-Q1 stands for, or None."""
    return next(
        (kind for kind, form in _PERIOD_PATTERNS.items() if re.fullmatch(form, value, re.I)), None
    )


def first_day_of(period: str) -> date | None:
    """Return the first day of a period such as 2026-Q1, or None if that names no period."""
    if (kind := period_named(period)) is None:
        return None
    year, part, day = (*map(int, re.findall(r"\d+", period)), 1, 1)[:3]
    try:
        if kind == "week":
            return date.fromisocalendar(year, part, 1)
        return date(year, 3 * part - 2 if kind == "quarter" else part, day)
    except ValueError:
        return None


def _natural_order(group: str) -> list[Any]:
    """Return a sort key that compares numbers by value, and puts "Under 18" before "18-24"."""
    parts = re.split(r"(\d{1,18})", _OVER.sub("", _UNDER.sub(r"\1", group)))
    return [[int(part) if at % 2 else part.casefold() for at, part in enumerate(parts)], group]


def _usual_period(name: str, dates: Sequence[Date], usual: UsualPeriods) -> str:
    """Choose a period from the span of the rows' sorted `dates`, ignoring a few at each end."""
    first, last = dates[len(dates) // _STRAY].first_day, dates[-1 - len(dates) // _STRAY].first_day
    years = range(first.year - _STRAY_YEARS, last.year + _STRAY_YEARS + 1)
    if far := [each.first_day for each in dates if each.first_day.year not in years]:
        warn(f"In {quoted(name)}, the date {far[0]} is far from the others. Is it mistyped?")
    has_days, days = all(each.precision == "day" for each in dates), (last - first).days
    longest = "quarter" if any(each.precision == "quarter" for each in dates) else "month"
    period = next((kind for most, kind in usual if has_days and days <= most), longest)
    note(f"Counting {quoted(name)} by {period}. For another period, give {option('per')}.")
    return period
