"""A column's cells as the names of groups. Dates are grouped by a period."""

from collections.abc import Callable, Collection, Sequence
from datetime import date
from typing import Any

from handful.core.errors import HandfulError, counted, listed, option, quoted
from handful.core.notices import note, warn
from handful.core.spelling import spelling_key
from handful.tables.columns import matches
from handful.tables.dates import Date, read_dates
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
_TOO_FINE = {"day": (), "month": ("day", "week"), "year": ("day", "week", "month", "quarter")}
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
    filled = [*filter(None, dict.fromkeys(texts))]
    # Times in seconds hardly ever repeat, and account numbers do.
    are_ids = not period and 2 * len(filled) <= sum(len(t) > 9 and t.isdecimal() for t in texts)
    dates = read_dates(
        [] if are_ids else filled, day_first, bool(period), 1 if period else _MOSTLY * len(filled)
    )
    if not (dates or period):
        usual: dict[str, str] = {}
        return [usual.setdefault(spelling_key(text), text) or BLANK for text in texts]
    if others := [text for text in filled if text not in dates]:
        if not dates:
            raise HandfulError(
                f"{quoted(others[0])} is not a date with a year. Write dates as 2026-03-15, or "
                f"leave out {option('per')} to count each value as it is."
            )
        warn(
            f"{counted(len(others), 'value')} such as {quoted(others[0])} gave no date, and count "
            "as blank."
        )
    period = period or _usual_period(dates.values())
    for text, (_, precision) in dates.items():
        if period in _TOO_FINE[precision]:
            raise HandfulError(
                f"{quoted(text)} does not say its {period}. Give {option('per', precision)}."
            )
    return [_PERIODS[period](dates[text].first_day) if text in dates else BLANK for text in texts]


def _usual_period(dates: Collection[Date]) -> str:
    is_short = (max(dates).first_day - min(dates).first_day).days <= _WEEKS_UP_TO
    period = "week" if is_short and all(each.precision == "day" for each in dates) else "month"
    note(f"Counting by {period}. For another period, give {option('per')}.")
    return period
