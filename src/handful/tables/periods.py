"""A column's cells as the names of groups. Dates are grouped by a period."""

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
_TOO_FINE = {
    "day": (),
    "month": ("day", "week"),
    "quarter": ("day", "week", "month"),
    "year": ("day", "week", "month", "quarter"),
}
_NAMES = {
    "day": r"\d{4}-\d\d-\d\d",
    "week": r"\d{4}-W\d\d",
    "month": r"\d{4}-\d\d",
    "quarter": r"\d{4}-Q\d",
    "year": r"\d{4}",
}
# The default periods, each with the most days that the dates may span. Beyond, it is the month.
UsualPeriods = Sequence[tuple[int, str]]
FOR_COUNTS: UsualPeriods = ((100, "week"),)
FOR_FINDINGS: UsualPeriods = ((14, "day"), (30, "week"))
_UNDER = re.compile(r"(?i)^(?:under|below|less than|fewer than|up to|unter|<) ?(\d+).*")
_OVER = re.compile(r"(?i)^(?:over|above|more than|über|>) ?(?=\d)")
_MOSTLY, _MOST_STEPS = 0.9, 200  # the second is of a scale
_STRAY, _STRAY_YEARS = 200, 10  # one date in so many, at each end, may be this far off


@dataclass(frozen=True)
class Column:
    """Rows in groups. If they are `in_time`, the earliest is first, and a blank one is last."""

    name: str
    groups: tuple[str, ...]
    codes: Indices  # [T]: each row's group
    in_time: bool = False
    # Where a cell may hold several ticked values: each value's groups, which are combinations.
    ticks: Mapping[str, Sequence[int]] = field(default_factory=dict)
    is_ordered: bool = False  # whether its groups are the steps of a scale, the lowest first

    @property
    def is_sequence(self) -> bool:
        return self.in_time or self.is_ordered

    @classmethod
    def of(cls, name: str, values: Sequence[str], order: Iterable[str], in_time: bool) -> Self:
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
    """Values that differ only in case or spacing are one group."""
    if period is not None and period not in _PERIODS:
        raise HandfulError(f'The period is "{period}". Choose from: {listed(_PERIODS)}.')
    texts = cell_texts(cells)
    filled = [*filter(None, dict.fromkeys(texts))]
    # Times in seconds hardly ever repeat, and account numbers do.
    are_ids = not period and 2 * len(filled) <= sum(len(t) > 9 and t.isdecimal() for t in texts)
    enough = 1 if period else _MOSTLY * len(filled)
    dates = read_dates([] if are_ids else filled, day_first, bool(period), enough)
    if not (dates or period):
        return group_texts(name, texts)
    if others := [text for text in filled if text not in dates]:
        if not dates:
            raise HandfulError(
                f"In {quoted(name)}, {quoted(others[0])} is not a date with a year. Write dates as "
                f"2026-03-15, or leave out {option('per')} to count each value as it is."
            )
        rows = counted(sum(bool(text) and text not in dates for text in texts), "row")
        warn(
            f"In {quoted(name)}, a value such as {quoted(others[0])} gave no date. "
            f"Counted as blank: {rows}."
        )
    by_row = sorted(dates[text] for text in texts if text in dates)
    period = period or _usual_period(name, by_row, usual)
    for text, (_, precision) in dates.items():
        if period in _TOO_FINE[precision]:
            raise HandfulError(
                f"{quoted(text)} does not say its {period}. Give {option('per', precision)}."
            )
    names = {text: _PERIODS[period](day.first_day) for text, day in dates.items()}
    values = [names.get(text, BLANK) for text in texts]
    return Column.of(name, values, sorted({*values}), in_time=True)


def cell_texts(cells: Iterable[Any]) -> list[str]:
    return [strip_formula_guard(cell_text(cell)).strip() for cell in cells]


def group_texts(name: str, texts: Sequence[str]) -> Column:
    """Whether they are dates or not."""
    usual: dict[str, str] = {}
    names = {t: usual.setdefault(spelling_key(t), t) or BLANK for t in dict.fromkeys(texts)}
    values = [names[text] for text in texts]
    rows_by_value = Counter(value for value in values if value != BLANK)
    scale = read_scale(rows_by_value) if len(rows_by_value) <= _MOST_STEPS else None
    numbers = scale.numbers if scale else {}
    order = sorted({*values}, key=lambda value: (numbers.get(value, inf), _natural_order(value)))
    column = Column.of(name, values, order, in_time=False)
    return column if scale else replace(column, ticks=_ticks_of(column, rows_by_value))


def _ticks_of(column: Column, rows_by_value: Mapping[str, int]) -> dict[str, list[int]]:
    if not (lists := read_ticks(rows_by_value)):
        return {}
    usual: dict[str, str] = {}
    groups = defaultdict[str, list[int]](list)
    for at, group in enumerate(column.groups):
        for value in [*filter(None, lists.get(group, ()))] or [BLANK]:
            groups[usual.setdefault(spelling_key(value), value)].append(at)
    return dict(
        sorted(groups.items(), key=lambda pair: (pair[0] == BLANK, _natural_order(pair[0])))
    )


def period_named(value: str) -> str | None:
    """Which kind of period has such a name as 2026-Q1."""
    return next((kind for kind, form in _NAMES.items() if re.fullmatch(form, value, re.I)), None)


def first_day_of(period: str) -> date | None:
    """None, unless it is such a name."""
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
    """Numbers are compared as numbers, and "Under 18" comes just before "18-24"."""
    parts = re.split(r"(\d{1,18})", _OVER.sub("", _UNDER.sub(r"\1", group)))
    return [[int(part) if at % 2 else part.casefold() for at, part in enumerate(parts)], group]


def _usual_period(name: str, dates: Sequence[Date], usual: UsualPeriods) -> str:
    """`dates` are the rows', in order. A few that were mistyped do not decide it."""
    first, last = dates[len(dates) // _STRAY].first_day, dates[-1 - len(dates) // _STRAY].first_day
    years = range(first.year - _STRAY_YEARS, last.year + _STRAY_YEARS + 1)
    if far := [each.first_day for each in dates if each.first_day.year not in years]:
        warn(f"In {quoted(name)}, the date {far[0]} is far from the others. Is it mistyped?")
    has_days, days = all(each.precision == "day" for each in dates), (last - first).days
    longest = "quarter" if any(each.precision == "quarter" for each in dates) else "month"
    period = next((kind for most, kind in usual if has_days and days <= most), longest)
    note(f"Counting {quoted(name)} by {period}. For another period, give {option('per')}.")
    return period
