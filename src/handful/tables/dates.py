"""Reading dates as help desks, forms and spreadsheets write them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import cache, lru_cache, partial
from typing import Literal, NamedTuple

from handful.core.errors import HandfulError, option

# Some languages share a month's name, so the first one that reads most of a column is taken.
_LANGUAGES = """en de de_AT fr es it pt nl sv da nb fi pl cs sk hu ro hr tr el ru uk id bg ca
et ms sl sr sr_Latn"""
# These spellings of months are in common use, but Babel lacks them.
_USUAL_SPELLINGS = {"mrz": 3, "maerz": 3, "jaenner": 1, "feber": 2, "setiembre": 9}
_SHORTEST_MONTH = 3  # the fewest letters in an abbreviation
_FILLERS = {"st", "nd", "rd", "th", "er", "of", "the", "de", "del", "den", "d", "le", "г", "r", "р"}
_LONGEST = 100  # the most characters that a date may have
_PROBED = 200  # how many values of a large column are tried before all are read
_SECONDS = range(1_100_000_000, 2_100_000_000)  # the Unix times that count as dates: 2004 to 2036

_TIME = re.compile(
    r"(?i)(,? (at|um|à|a las|kl\.?|-) |,? |T|:)(上午|下午|오전 |오후 )?\d{1,2}[:h]\d\d.*"
)
_TIME_BEFORE_YEAR = re.compile(r" \d\d:\d\d:\d\d( [+-]\d{4}| [A-Z]{3,4})?(?= \d{4}$)")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.年년] ?(\d{1,2})(?:[-/.月월] ?(\d{1,2}))?[.日일月월]?")
_YEAR_LAST = re.compile(r"(\d{1,2})([-/.]) ?(\d{1,2})\2 ?(\d{4}|\d{2})")
_QUARTER = re.compile(r"(?i)(\d{4})[- ]?Q([1-4])")
_MONTH_AND_YEAR = re.compile(r"(\d{1,2})[-/](\d{4})")
_COMPACT = re.compile(r"((?:19|20)\d\d)(\d\d)(\d\d)(?:[T_ ]?\d{6}Z?)?")
_ALL_SHORT = re.compile(r"(\d\d)[-/.]\d\d[-/.]([0-3]\d)")
_VERSION = re.compile(r"(\d\.\d\d?|\d\d\.\d)\.\d\d?")


class Date(NamedTuple):
    """A day, or a longer period if the text does not say the day."""

    first_day: date
    precision: Literal["day", "month", "quarter", "year"] = "day"


def read_dates(
    texts: Sequence[str], day_first: bool | None, are_dates: bool, enough: float
) -> dict[str, Date]:
    """Map each text that is a date to that date. The result is empty if fewer than `enough` are.

    Bare years and a spreadsheet's day numbers are read only if the user says that the texts
    `are_dates`. With `day_first=None`, the order of day and month is inferred from the texts.
    """
    if not are_dates and any(map(_VERSION.fullmatch, texts)):
        return {}
    # A column of ids has as many values as rows, so a sample is tried first.
    if len(texts) > 10 * _PROBED:
        sample = [*texts][:: len(texts) // _PROBED]
        if not any(read_dates(sample, order, are_dates, 1) for order in (True, False)):
            return {}
    day_parts = {text: _without_time(text) for text in texts if len(text) <= _LONGEST}
    day_parts = _with_years_first(day_parts)
    dates_by_order = {
        order: _parse_each(day_parts, partial(_from_numbers, day_first=order, are_dates=are_dates))
        for order in ([True, False] if day_first is None else [day_first])
    }
    numeric = max(dates_by_order.values(), key=len)
    named = _read_month_names(
        {text: part for text, part in day_parts.items() if text not in numeric}
    )
    if len(numeric) + len(named) < enough:
        return {}
    last_tied = [dates for dates in dates_by_order.values() if len(dates) == len(numeric)][-1]
    for text in numeric:
        # A date that is written with full stops always has its day first.
        if last_tied.get(text) != numeric[text] and "." not in day_parts[text]:
            raise HandfulError(
                f"In dates such as {day_parts[text]}, the day could come first or second. Say "
                f"which with {option('day_first', True)} or {option('day_first', False)}."
            )
    return numeric | named


def _with_years_first(day_parts: dict[str, str]) -> dict[str, str]:
    """Write the years in full if the dates are like 26-01-05 and 26-01-19, with the year first.

    The first number is taken for the year if it hardly changes while the last one does.
    """
    matches = [match for part in day_parts.values() if (match := _ALL_SHORT.fullmatch(part))]
    firsts, lasts = ([int(match[at]) for match in matches] or [0] for at in (1, 2))
    if min(firsts) < 13 or max(firsts) - min(firsts) > 3 or max(lasts) - min(lasts) < 10:
        return day_parts
    return {
        text: f"20{part}" if _ALL_SHORT.fullmatch(part) else part
        for text, part in day_parts.items()
    }


def _without_time(text: str) -> str:
    text = re.sub(r"^\d\d?:\d\d(:\d\d)?,? (?=\d)", "", text)
    return _TIME.sub("", _TIME_BEFORE_YEAR.sub("", " ".join(text.split())), 1)


def _parse_each(
    day_parts: Mapping[str, str], parse: Callable[[str], Date | None]
) -> dict[str, Date]:
    """Map each text to the date in its day part, parsing each distinct part only once."""
    parsed = {}
    for text in {*day_parts.values()}:
        with suppress(ValueError, OverflowError):  # there is no such day, as with the 31st of June
            parsed[text] = parse(text)
    return {text: day for text, part in day_parts.items() if (day := parsed.get(part))}


def _from_numbers(text: str, day_first: bool, are_dates: bool) -> Date | None:
    """Parse a date that is written without a month's name."""
    if match := _YEAR_FIRST.fullmatch(text) or _COMPACT.fullmatch(text):
        is_decimal = not (match[3] or are_dates) and "." in text
        return None if is_decimal else _date(match[1], int(match[2]), match[3])
    if match := _YEAR_LAST.fullmatch(text):
        day, month = (match[1], match[3]) if day_first else (match[3], match[1])
        return _date(match[4], int(month), day)
    if match := _QUARTER.fullmatch(text):
        return Date(date(int(match[1]), 3 * int(match[2]) - 2, 1), "quarter")
    if match := _MONTH_AND_YEAR.fullmatch(text):
        return _date(match[2], int(match[1]))
    if re.fullmatch(r"\d{10}(\d{3})?(\.\d+)?", text) and int(text[:10]) in _SECONDS:
        return Date(datetime.fromtimestamp(int(text[:10]), UTC).date())
    if are_dates and re.fullmatch(r"[3-6]\d{4}([.,]\d+)?", text):
        return Date(date(1899, 12, 30) + timedelta(int(text[:5])))
    if are_dates and re.fullmatch(r"(19|20)\d{4}", text):
        return _date(text[:4], int(text[4:]))
    if are_dates and re.fullmatch(r"(19|20)\d\d", text):
        return Date(date(int(text), 1, 1), "year")
    return None


def _read_month_names(day_parts: Mapping[str, str]) -> dict[str, Date]:
    """Read the dates that name their month, in the language that fits the most of them."""
    day_parts = {
        text: part
        for text, part in day_parts.items()
        if re.search(r"\d\d", part) and not part.isdecimal()
    }
    day_parts = {
        text: part for text, part in day_parts.items() if any(map(_is_month, _words(part)))
    }
    best: dict[str, Date] = {}
    for language in _LANGUAGES.split():
        if len(best) < len(day_parts):
            best = max(
                best, _parse_each(day_parts, partial(_from_words, language=language)), key=len
            )
    return best


def _from_words(text: str, language: str) -> Date | None:
    """Parse a date that names its month in this language, and perhaps its weekday."""
    months, weekdays = _calendar_words(language)
    words = [word for word in _words(text) if word not in _FILLERS]
    named = [word for word in words if word in months]
    # In Spanish and French, "mar" is also Tuesday, so only the last such word is the month.
    if not named or not {*words} - {named[-1]} <= weekdays:
        return None
    month, numbers = months[named[-1]], re.findall(r"\d+", text)
    if len(numbers) == 2:
        year, day = numbers if len(numbers[0]) == 4 else numbers[::-1]
        return _date(year, month, day)
    # A spreadsheet's "Nov-24" is a month. "24-Nov" and "Nov 24" may be days of any year.
    if len(numbers) == 1 and re.search(r"\d{4}|[-/'’]\d\d$", text):
        return _date(numbers[0], month)
    return None


def _date(year: str, month: int, day: str | None = None) -> Date:
    full_year = datetime.strptime(year, "%y" if len(year) == 2 else "%Y").year
    return Date(date(full_year, month, int(day or 1)), "day" if day else "month")


def _words(text: str) -> list[str]:
    """Return the words without their accents, which capitals and quick typing leave out."""
    letters = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text.casefold()))
    return re.findall(r"[^\W\d_]+", letters.replace("ı", "i"))


@lru_cache(1000)
def _is_month(word: str) -> bool:
    return any(word in _calendar_words(language)[0] for language in _LANGUAGES.split())


@cache
def _calendar_words(language: str) -> tuple[dict[str, int], set[str]]:
    """Return a language's month numbers by name, and its words for the days of the week."""
    from babel import Locale

    locale, months, weekdays = Locale.parse(language), dict(_USUAL_SPELLINGS), set[str]()
    for context in ("format", "stand-alone"):
        for width in ("wide", "abbreviated"):
            month_names, day_names = locale.months[context][width], locale.days[context][width]
            months |= {word: at for at, name in month_names.items() for word in _words(name)}
            weekdays.update(*map(_words, day_names.values()))
    # Each country and program cuts a name short in its own way, as in "sep" and "sept".
    months_by_prefix = defaultdict(set)
    for name, month in months.items():
        for length in range(_SHORTEST_MONTH, len(name)):
            months_by_prefix[name[:length]].add(month)
    months = {
        prefix: min(numbers) for prefix, numbers in months_by_prefix.items() if len(numbers) == 1
    } | months
    return {name: month for name, month in months.items() if name not in _FILLERS}, weekdays
