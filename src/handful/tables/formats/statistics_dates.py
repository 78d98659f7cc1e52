"""Reading the dates of SPSS and Stata: numbers whose unit depends on the display format."""

import re
from collections.abc import Callable
from datetime import date, datetime, timedelta
from typing import Any

_STATA_EPOCH, _SPSS_EPOCH = datetime(1960, 1, 1), datetime(1582, 10, 14)
# Stata gives every year 52 weeks, and makes the last one longer.
_STATA_WEEKS = 52


def date_reader(display_format: str) -> Callable[[float], Any] | None:
    """Return a function that turns a column's numbers into dates, or None if it holds no dates.

    A month or a quarter is written as 2026-03 or 2026-Q1, so that no day is made up.
    """
    if re.fullmatch(r"%-?t[cC][HhMSs:._aAmp]*[Hh][HhMSs:._aAmp]*", display_format):
        return lambda number: _stata_time(number).time()
    kind = re.match(r"%-?(t.|d)|[A-Z]*", display_format)
    return _READERS.get(kind[1] or kind[0]) if kind else None


def _stata_time(milliseconds: float) -> datetime:
    return _STATA_EPOCH + timedelta(milliseconds=milliseconds)


def _stata_day(days: float) -> date:
    return _STATA_EPOCH.date() + timedelta(days)


def _stata_week(weeks: float) -> date:
    years, week = divmod(int(weeks), _STATA_WEEKS)
    return date(_STATA_EPOCH.year + years, 1, 1) + timedelta(weeks=week)


def _stata_period(per_year: int, form: str) -> Callable[[float], str]:
    return lambda number: form.format(
        _STATA_EPOCH.year + int(number // per_year), int(number % per_year) + 1
    )


def _spss_time(seconds: float) -> datetime:
    return _SPSS_EPOCH + timedelta(seconds=seconds)


def _spss_quarter(seconds: float) -> str:
    day = _spss_time(seconds)
    return f"{day.year}-Q{(day.month + 2) // 3}"


def _spss_duration(seconds: float) -> Any:
    span = timedelta(seconds=seconds)
    return span if span.days else _spss_time(seconds).time()


_READERS: dict[str, Callable[[float], Any]] = {
    **dict.fromkeys(["tc", "tC"], _stata_time),
    **dict.fromkeys(["td", "d"], _stata_day),
    "tw": _stata_week,
    "tm": _stata_period(12, "{}-{:02}"),
    "tq": _stata_period(4, "{}-Q{}"),
    "th": _stata_period(2, "{}-H{}"),
    **dict.fromkeys(["DATETIME", "YMDHMS"], _spss_time),
    **dict.fromkeys(
        ["DATE", "ADATE", "EDATE", "JDATE", "SDATE", "WKYR"], lambda n: _spss_time(n).date()
    ),
    "MOYR": lambda seconds: f"{_spss_time(seconds):%Y-%m}",
    "QYR": _spss_quarter,
    **dict.fromkeys(["TIME", "MTIME", "DTIME"], _spss_duration),
}
