"""Dates as help desks, forms and spreadsheets write them. No missing part is ever filled in."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import cache, lru_cache, partial
from typing import Literal, NamedTuple

from handful.core.errors import HandfulError, option

# The first language that reads most of a column is taken, since some share a month's name.
_LANGUAGES = """en de de_AT fr es it pt nl sv da nb fi pl cs sk hu ro hr tr el ru uk id bg ca
et ms sl sr sr_Latn"""
_USUAL_SPELLINGS = {
    "mrz": 3,
    "maerz": 3,
    "jaenner": 1,
    "feber": 2,
    "setiembre": 9,
}  # which Babel lacks
_SHORTEST_MONTH = 3  # letters
_FILLERS = {"st", "nd", "rd", "th", "er", "of", "the", "de", "del", "den", "d", "le", "г", "r", "р"}
_LONGEST = 100  # characters
_PROBED = 200  # texts
_SECONDS = range(1_100_000_000, 2_100_000_000)  # since 1970: from 2004 to 2036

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
    first_day: date
    precision: Literal["day", "month", "quarter", "year"] = "day"


def read_dates(
    texts: Sequence[str], day_first: bool | None, are_dates: bool, enough: float
) -> dict[str, Date]:
    """The texts that are dates, or none if fewer than `enough` are.

    Bare years and a spreadsheet's counts of days are read only if the user says that they
    `are_dates`.
    """
    if not are_dates and any(map(_VERSION.fullmatch, texts)):
        return {}
    if len(texts) > 10 * _PROBED:  # a column of ids has as many values as rows
        some = [*texts][:: len(texts) // _PROBED]
        if not any(read_dates(some, order, are_dates, 1) for order in (True, False)):
            return {}
    bare = {text: _without_time(text) for text in texts if len(text) <= _LONGEST}
    bare = _with_years_first(bare)
    orders = {
        order: _read(bare, partial(_from_numbers, day_first=order, are_dates=are_dates))
        for order in ([True, False] if day_first is None else [day_first])
    }
    numeric = max(orders.values(), key=len)
    named = _read_named({text: own for text, own in bare.items() if text not in numeric})
    if len(numeric) + len(named) < enough:
        return {}
    rivals = [found for found in orders.values() if len(found) == len(numeric)]
    # With points, the day comes first everywhere.
    for text in (text for text in numeric if rivals[-1].get(text) != numeric[text]):
        if "." not in bare[text]:
            raise HandfulError(
                f"In dates such as {bare[text]}, the day could come first or second. Say which "
                f"with {option('day_first', True)} or {option('day_first', False)}."
            )
    return numeric | named


def _with_years_first(bare: dict[str, str]) -> dict[str, str]:
    """In a column of 26-01-05, 26-01-19 and so on, the part that hardly changes is the year."""
    found = [match for own in bare.values() if (match := _ALL_SHORT.fullmatch(own))]
    firsts, lasts = ([int(match[at]) for match in found] or [0] for at in (1, 2))
    if min(firsts) < 13 or max(firsts) - min(firsts) > 3 or max(lasts) - min(lasts) < 10:
        return bare
    return {text: f"20{own}" if _ALL_SHORT.fullmatch(own) else own for text, own in bare.items()}


def _without_time(text: str) -> str:
    text = re.sub(r"^\d\d?:\d\d(:\d\d)?,? (?=\d)", "", text)
    return _TIME.sub("", _TIME_BEFORE_YEAR.sub("", " ".join(text.split())), 1)


def _read(bare: Mapping[str, str], parse: Callable[[str], Date | None]) -> dict[str, Date]:
    found = {}
    for text in {*bare.values()}:
        with suppress(ValueError, OverflowError):  # as for the 31st of June
            found[text] = parse(text)
    return {text: day for text, own in bare.items() if (day := found.get(own))}


def _from_numbers(text: str, day_first: bool, are_dates: bool) -> Date | None:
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


def _read_named(bare: Mapping[str, str]) -> dict[str, Date]:
    bare = {t: own for t, own in bare.items() if re.search(r"\d\d", own) and not own.isdecimal()}
    bare = {t: own for t, own in bare.items() if any(map(_is_month, _words(own)))}
    best: dict[str, Date] = {}
    for language in _LANGUAGES.split():
        if len(best) < len(bare):
            best = max(best, _read(bare, partial(_from_words, language=language)), key=len)
    return best


def _from_words(text: str, language: str) -> Date | None:
    months, weekdays = _names(language)
    words = [word for word in _words(text) if word not in _FILLERS]
    named = [word for word in words if word in months]
    # In Spanish and French, "mar" is also Tuesday.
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
    whole = datetime.strptime(year, "%y" if len(year) == 2 else "%Y").year
    return Date(date(whole, month, int(day or 1)), "day" if day else "month")


def _words(text: str) -> list[str]:
    """Return the words without their accents, which capitals and quick typing leave out."""
    letters = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text.casefold()))
    return re.findall(r"[^\W\d_]+", letters.replace("ı", "i"))


@lru_cache(1000)
def _is_month(word: str) -> bool:
    return any(word in _names(language)[0] for language in _LANGUAGES.split())


@cache
def _names(language: str) -> tuple[dict[str, int], set[str]]:
    """The months by their names, and the words for the days of the week."""
    from babel import Locale

    locale, months, weekdays = Locale.parse(language), dict(_USUAL_SPELLINGS), set[str]()
    for context in ("format", "stand-alone"):
        for width in ("wide", "abbreviated"):
            month_names, day_names = locale.months[context][width], locale.days[context][width]
            months |= {word: at for at, name in month_names.items() for word in _words(name)}
            weekdays.update(*map(_words, day_names.values()))
    # Each country and program cuts a name short in its own way, as in "sep" and "sept".
    starts = defaultdict(set)
    for name, month in months.items():
        for length in range(_SHORTEST_MONTH, len(name)):
            starts[name[:length]].add(month)
    months = {start: min(each) for start, each in starts.items() if len(each) == 1} | months
    return {name: month for name, month in months.items() if name not in _FILLERS}, weekdays
