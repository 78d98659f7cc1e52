"""A column's cells as the names of groups. Dates are grouped by a period."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date, timedelta
from typing import Any

from handful.core.errors import HandfulError, counted, listed, option, quoted
from handful.core.notices import note, warn
from handful.core.spelling import spelling_key
from handful.tables.columns import matches
from handful.tables.formats.delimited import unguarded
from handful.tables.nested import with_path
from handful.tables.table import Table, cell_text

_PERIODS: dict[str, Callable[[date], str]] = {
    "day": lambda day: day.isoformat(),
    "week": lambda day: "{}-W{:02}".format(*day.isocalendar()),
    "month": lambda day: f"{day:%Y-%m}",
    "quarter": lambda day: f"{day.year}-Q{(day.month + 2) // 3}",
    "year": lambda day: str(day.year),
}
BLANK = "(blank)"
_YEAR_FIRST = re.compile(r"(\d{4})[-/.年](\d{1,2})[-/.月](\d{1,2})(?!\d)")
_YEAR_LAST = re.compile(r"(\d{1,2})([-/.])(\d{1,2})\2(\d{4}|\d{2})(?![\d.])")
_VERSION = re.compile(r"\d{1,2}\.\d{1,2}\.\d{1,2}")
_NAMED_MONTH = re.compile(r"(?i)\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\b.*\d\d")
_WEEKS_UP_TO = 100  # days, beyond which the default period is the month
_MOSTLY = 0.9


def column_groups(
    table: Table, name: str, period: str | None = None, day_first: bool | None = None
) -> list[str]:
    table = table if matches(table, name) else with_path(table, name)
    if not (found := matches(table, name)):
        raise HandfulError(
            f'{table.name} has no column "{name}" (found: {listed(table.columns, 20)}). Name one '
            f"with {option('by')}."
        )
    place = table.columns.index(found[0])
    return groups_of([row.cells[place] for row in table.rows], period, day_first)


def groups_of(
    cells: Sequence[Any], period: str | None = None, day_first: bool | None = None
) -> list[str]:
    """Values that differ only in case or spacing are one group."""
    if period is not None and period not in _PERIODS:
        raise HandfulError(f'The period is "{period}". Choose from: {listed(_PERIODS)}.')
    texts = [unguarded(cell_text(cell)).strip() for cell in cells]
    versions = not period and any(_VERSION.fullmatch(text) for text in texts)
    filled = [*filter(None, dict.fromkeys(texts))]
    looks = [
        any(p.match(t) for p in (_YEAR_FIRST, _YEAR_LAST))
        or (len(t) < 40 and _NAMED_MONTH.search(t))
        for t in filled
    ]
    if not period and (versions or not filled or sum(map(bool, looks)) < _MOSTLY * len(filled)):
        usual: dict[str, str] = {}
        return [usual.setdefault(spelling_key(text), text) or BLANK for text in texts]
    day_first = _is_day_first(filled) if day_first is None else day_first
    days = {text: day for text in filled if (day := _day(text, day_first))}
    if others := [text for text in filled if text not in days]:
        if not days:
            raise HandfulError(
                f"{quoted(others[0])} is not a date. Give a column of dates, or leave out "
                f"{option('per')}."
            )
        warn(
            f"{counted(len(others), 'value')} such as {quoted(others[0])} gave no date, and count "
            "as blank."
        )
    if period is None:
        period = (
            "week" if (max(days.values()) - min(days.values())).days <= _WEEKS_UP_TO else "month"
        )
        note(f"Counting by {period}. For another period, give {option('per')}.")
    return [_PERIODS[period](days[text]) if text in days else BLANK for text in texts]


def _is_day_first(texts: Sequence[str]) -> bool:
    found = [match for text in texts if (match := _YEAR_LAST.match(text))]
    if any(int(match[3]) > 12 for match in found):
        return False
    if all(match[2] == "." for match in found) or any(int(match[1]) > 12 for match in found):
        return True
    raise HandfulError(
        f"In dates such as {found[0][0]}, the day could come first or second. Say which with "
        f"{option('day_first', True)} or {option('day_first', False)}."
    )


def _day(text: str, day_first: bool) -> date | None:
    from dateutil import parser

    with suppress(ValueError, OverflowError):
        if match := _YEAR_FIRST.match(text):
            return date(*map(int, match.groups()))
        if match := _YEAR_LAST.match(text):
            first, second, year = (int(match[at]) for at in (1, 3, 4))
            month, day = (second, first) if day_first else (first, second)
            return date(year + 2000 * (year < 100), month, day)
        if re.fullmatch(r"[3-6]\d{4}(\.\d+)?", text):  # as a spreadsheet counts days
            return date(1899, 12, 30) + timedelta(int(text[:5]))
        if _NAMED_MONTH.search(text):
            parsed: date = parser.parse(text, ignoretz=True).date()
            return parsed
    return None
