"""Findings in plain words. A sentence claims no more than its figures do."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil, copysign, floor

from handful.core.answers import Tone
from handful.core.labels import Label
from handful.core.printable import printable
from handful.insight.findings.finding import Finding, Subject
from handful.insight.findings.score import ScoreSummary
from handful.insight.findings.timeline import end_of, start_of
from handful.tables.names import name_key
from handful.tables.periods import first_day_of, period_named

_LONGEST_NAME = 90  # characters
_NOUNS = ("review", "tweet", "ticket", "message", "complaint", "post", "email", "answer")
_MENTIONS: dict[Tone | None, str] = {
    None: "{}",
    "positive": "praise for {}",
    "negative": "complaints about {}",
    "neutral": "neutral mentions of {}",
    "mixed": "mixed views of {}",
}
_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)


def in_quotes(value: object) -> str:
    return f"“{printable(value, _LONGEST_NAME)}”"


def joined(words: Sequence[str], conjunction: str = "and") -> str:
    return f"{', '.join(words[:-1])} {conjunction} {words[-1]}" if words[1:] else "".join(words)


def capitalised(sentence: str) -> str:
    """Start a sentence with a capital, also within quotes. A name such as iPhone stays as it is."""
    opening = "“" if sentence.startswith("“") else ""
    words = sentence.removeprefix(opening)
    if not words.partition(" ")[0].islower():
        return sentence
    return opening + words[0].upper() + words[1:]


def percent(share: float) -> str:
    """Write a share in whole per cent, or with a decimal where it is very near 0 or 100%."""
    is_extreme = 0 < share < 0.0095 or 0.995 <= share < 1
    digits = 1 if is_extreme else 0
    return f"{_rounded(100 * share, digits):.{digits}f}%"


def _rounded(value: float, digits: int) -> float:
    """Round halves away from zero, as the charts in PowerPoint and Excel do."""
    # The small extra amount carries a half that binary floats hold as 46.49999999999999.
    return round(value + copysign(1e-9, value), digits)


def percent_range(low: float | None, high: float | None) -> str:
    """Write an interval as "14–20%", or return "" if there is none to show."""
    if low is None or high is None or percent(low) == percent(high):
        return ""
    return f"{percent(low)[:-1]}–{percent(high)}"


def with_range(finding: Finding, of: str = "") -> str:
    """Write a finding's share with its interval, as in "17% of reviews (14–20%)"."""
    ends = percent_range(finding.low, finding.high)
    return " ".join(filter(None, [percent(finding.share), of, ends and f"({ends})"]))


def points(value: float, signed: bool = False, beside: float = 0) -> str:
    """Write a number of a score's points, with no more decimals than one `beside` it has."""
    size = max(abs(value), abs(beside))
    if size < 0.95:
        digits = 2
    elif size < 99.5:
        digits = 1
    else:
        digits = 0
    rounded = _rounded(value, digits) + 0.0  # Adding zero turns a negative zero into a plain one.
    sign = "+" if signed and rounded else ""
    return f"{rounded:{sign}.{digits}f}".replace("-", "−")


def in_points(value: float, signed: bool = False) -> str:
    """Write a number of points with its unit, as in "0.25 points" or "1 point"."""
    figure = points(value, signed)
    return f"{figure[:-2]} point" if figure.lstrip("+−") == "1.0" else f"{figure} points"


def mentions(label: Label, tone: Tone | None) -> str:
    """Name a label with its tone, as in "complaints about “noise”"."""
    return _MENTIONS[tone].format(in_quotes(label))


def period_in_words(period: str, is_short: bool = False) -> str:
    """Write 2026-06 as June 2026. Anything that is no period stays as it is."""
    if (start := start_of(period)) != period:
        return " to ".join(period_in_words(end, is_short) for end in (start, end_of(period)))
    day, kind = first_day_of(period), period_named(period)
    if not day or kind == "year":
        return printable(period, _LONGEST_NAME)
    name = _MONTHS[day.month - 1]
    month = f"{name[:3] if is_short else name} {day.year}"
    if kind == "quarter":
        return f"{period[-2:].upper()} {day.year}"
    if kind == "month":
        return month
    return f"{day.day} {month}" if is_short or kind == "day" else f"the week of {day.day} {month}"


def noun_for(text_columns: Sequence[str]) -> str:
    """Return what to call the rows, in the plural."""
    names = " ".join(map(name_key, text_columns))
    return next((f"{noun}s" for noun in _NOUNS if noun in names), "comments")


@dataclass(frozen=True)
class Writer:
    """Gives each finding its headline and its detail. `noun` is what the rows are called."""

    noun: str
    is_corrected: bool
    score: ScoreSummary | None = None

    def common(self, finding: Finding, is_first: bool, kind: str) -> Finding:
        """Describe a common label, or a common tone of one. `kind` is "label" or "topic".

        `is_first` says that no other could well be commoner.
        """
        name, figure = in_quotes(finding.label), with_range(finding, f"of {self.noun}")
        if finding.tone is None:
            if is_first:
                claim = f"is the most common {kind}"
            elif finding.share >= 0.1:
                claim = "is common"
            else:
                claim = "also comes up"
            return self._written(finding, f"{name} {claim}", f"It is in {figure}")
        what, verb = "praise", "praise it"
        if finding.tone == "negative":
            what, verb = "complaints", "complain about it"
        headline = f"{name} draws {'the most ' if is_first else ''}{what}"
        return self._written(finding, headline, f"{figure} {verb}")

    def contrast(self, finding: Finding, in_time: bool) -> Finding:
        """Describe a trend or a difference. `in_time` says that the groups are periods."""
        assert finding.other_share is not None and finding.gap is not None
        subject, other = mentions(finding.label, finding.tone), percent(finding.other_share)
        is_plural, is_up = finding.tone == "negative", finding.gap > 0
        more, when = "more" if is_up else "less", _when(finding.groups[0])
        if finding.kind == "trend":
            if len(finding.groups) > 1:
                start = period_in_words(start_of(finding.groups[0]))
                has = "have" if is_plural else "has"
                headline = f"{subject} {has} been {more} common since {start}"
            else:
                headline = f"{subject} {'rose' if is_up else 'fell'} {when}"
            detail = f"The share of {self.noun} went from {other} to {with_range(finding)}"
            change = "rise" if is_up else "fall"
        elif in_time:
            headline = f"{subject} {'were' if is_plural else 'was'} {more} common {when}"
            detail = f"The share was {with_range(finding)}, against {other} at other times"
            change = "gap"
        else:
            where = (
                f"where {printable(finding.column, _LONGEST_NAME)} is {in_quotes(finding.group)}"
            )
            headline = f"{subject} {'are' if is_plural else 'is'} {more} common {where}"
            is_rest = finding.other_group == "the rest"
            others = "the others" if is_rest else in_quotes(finding.other_group)
            detail = f"The share is {with_range(finding)}, against {other} for {others}"
            change = "gap"
        return self._written(finding, headline, detail + _gap_in_words(finding, change))

    def driver(self, finding: Finding, is_single: bool) -> Finding:
        """Describe a label's link to the score. `is_single` says that a row has one label."""
        assert self.score and finding.effect is not None and finding.cost is not None
        subject = mentions(finding.label, finding.tone)
        is_plural = finding.tone not in (None, "positive")
        if not finding.is_clear:
            headline = f"{subject} {'have' if is_plural else 'has'} no clear link to the score"
            return self._written(finding, headline, f"The estimate is {effect_in_words(finding)}")
        way, total = ("worse", "loses") if finding.cost > 0 else ("better", "gains")
        headline = f"{subject} {'go' if is_plural else 'goes'} with a {way} score"
        others = " than the others" if is_single else ", other topics being equal"
        detail = (
            f"Such {self.noun} score {effect_in_words(finding, way)}{others}. They are "
            f"{percent(finding.share)} of all, so the mean {total} "
            f"{in_points(abs(finding.cost))}"
        )
        return self._written(finding, headline, detail)

    def subject(self, subject: Subject) -> Subject:
        words = f": {joined([*map(in_quotes, subject.words)])}" if subject.words else ""
        earlier = percent(subject.earlier_share) if subject.earlier_rows else "none"
        headline = f"A new subject came up {_when(subject.group)}{words}"
        detail = (
            f"It is in about {subject.rows:,} {self.noun} ({percent(subject.share)}), against "
            f"{earlier} before."
        )
        return replace(subject, text=f"{headline}. {detail}", headline=headline, detail=detail)

    def _written(self, finding: Finding, headline: str, detail: str) -> Finding:
        headline = capitalised(headline)
        detail += "." if self.is_corrected else " (uncorrected)."
        return replace(finding, text=f"{headline}. {detail}", headline=headline, detail=detail)


def effect_in_words(finding: Finding, way: str = "") -> str:
    """Write an effect with its interval. With a `way`, such as "worse", they have no sign."""
    assert finding.effect is not None
    sign = copysign(1, finding.effect) if way else 1
    words = f"{in_points(sign * finding.effect, not way)} {way}".strip()
    if finding.effect_low is None or finding.effect_high is None:
        return words
    low, high = sorted([sign * finding.effect_low, sign * finding.effect_high])
    ends = (points(end, not way, finding.effect) for end in (low, high))
    return f"{words} ({' to '.join(ends)})"


def _gap_in_words(finding: Finding, change: str) -> str:
    low, high = finding.gap_low, finding.gap_high
    if finding.gap is None or low is None or high is None or low == high:
        return ""
    low, high = sorted(copysign(100, finding.gap) * end for end in (low, high))
    reach = f"{floor(low)} to {ceil(high)}" if low >= 1 else f"{max(low, 0.1):.1f} to {ceil(high)}"
    return f", a {change} of {reach} percentage points"


def _when(period: str) -> str:
    if start_of(period) != period:
        return f"from {period_in_words(period)}"
    if period_named(period) is None:
        return f"in {in_quotes(period)}"
    return f"{'on' if period_named(period) == 'day' else 'in'} {period_in_words(period)}"
