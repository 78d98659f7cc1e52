"""Reading scores such as 4, "4/5", "5 stars", "9 - Very likely", "★★★☆☆" and "Agree"."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache

from handful.core.empty_words import plain_words

_NUMBER = r"[-+]?\d{1,3}(?:[.,]\d{1,2})?"
_OUT_OF = r"\s*(?:/|out of|of|von|sur|de|su|van|av|z)\s*(?P<top>\d{1,3})"
_UNIT = r"\s*(?:stars?|sterne?n?|étoiles?|estrel+as?|stell[ae]|ster(?:ren)?|points?|pts?|[★⭐*%])"
_WORDS = r"[^\W\d_][^\d]*"
_WRITTEN = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"(?:rated\s+)?(?P<value>{_NUMBER})(?:{_OUT_OF})?(?:{_UNIT})?",
        rf"\(?(?P<value>{_NUMBER})\s*(?:[-–—=:.)]\s*|\(){_WORDS}",
        rf"{_WORDS}(?:\(|\s[-–—=]\s*)(?P<value>{_NUMBER})\)?",
    )
]
_STARS = re.compile(r"([★⭐]*)[☆✩]*")
# A scale in words runs between two opposites. A value on it may be strengthened or weakened, as in
# "Very satisfied" and "Somewhat unlikely".
_HIGH = (
    "agree|stimme zu|d'accord|de acuerdo|concordo|d'accordo|eens|mee eens|satisfied|happy"
    "|zufrieden|satisfait|satisfaite|satisfecho|satisfeito|soddisfatto|tevreden|likely"
    "|wahrscheinlich|probable|provável|probabile|waarschijnlijk|good|positive|gut|bon|bien|bueno"
    "|buena|bom|buono|goed|easy|einfach|leicht|facile|fácil|makkelijk|important|useful|helpful"
    "|wichtig|importante|belangrijk|better|high|often|usually|frequently|oft|häufig|souvent"
    "|a menudo|spesso|vaak"
)
_LOW = (
    "disagree|en desacuerdo|discordo|in disaccordo|oneens|mee oneens|dissatisfied|unsatisfied"
    "|unhappy|unzufrieden|insatisfait|insatisfaite|insatisfecho|insatisfeito|insoddisfatto"
    "|ontevreden|unlikely|unwahrscheinlich|improbable|improvável|improbabile|onwaarschijnlijk"
    "|poor|bad|negative|schlecht|mauvais|malo|mala|ruim|mau|scarso|slecht|difficult|hard"
    "|schwierig|schwer|difficile|difícil|moeilijk|unimportant|unhelpful|unwichtig|worse|low"
    "|rarely|seldom|selten|rarement|raramente|rara vez|zelden"
)
_ENDS = {
    3.0: "excellent|outstanding|amazing|ausgezeichnet|excelente|eccellente|ottimo|uitstekend"
    "|always|immer|toujours|siempre|sempre|altijd",
    -3.0: "terrible|awful|horrible|miserabel|pésimo|péssimo|pessimo|never|nie|jamais|nunca|mai"
    "|nooit",
}
_MIDDLE = (
    "neutral|undecided|average|fair|ok|okay|medium|moderate|sometimes|occasionally|about the same"
    "|teils teils|mittel|manchmal|neutre|moyen|parfois|regular|neutro|a veces|neutraal|soms"
)
_NEITHER = "neither|nor|or|weder|noch|ni|nem|né"
_STRONG = (
    "strongly|very|much|sehr|très|muy|muito|molto|zeer|erg|voll|voll und ganz|völlig|tout à "
    "fait|totalmente|helemaal|at all|gar|überhaupt|du tout|per niente"
)
_STRONGEST = "extremely|completely|totally|definitely|äußerst|extrêmement"
_WEAK = (
    "somewhat|fairly|quite|moderately|mostly|rather|tend to|eher|plutôt|assez|algo|abbastanza"
    "|enigszins|redelijk"
)
_WEAKEST = "slightly|a little|a bit|etwas|un peu"
_NOT = "not|nicht|pas|peu|no|nada|poco|não|non|per niente|niet"
_NOT_VERY = "not very|not so|not too|not that|nicht sehr|nicht so|pas très|no muy|non molto"
# These values are matched whole, since their scales are not built on opposites. Each scale is
# listed from its lowest value to its highest.
_LISTED = {
    "definitely not": -2.0,
    "probably not": -1.0,
    "might or might not|maybe|possibly": 0.0,
    "probably yes|probably": 1.0,
    "definitely yes|definitely": 2.0,
    "none at all|not at all": -2.0,
    "a little|very little|slightly": -1.0,
    "a moderate amount|somewhat|moderately": 0.0,
    "a lot|quite a bit|very": 1.0,
    "a great deal|very much|extremely": 2.0,
    "about half the time": 0.5,
    "most of the time": 1.5,
    "yearly|once a year|less often|less than once a month": -2.5,
    "monthly|once a month": -0.75,
    "a few times a month|2 3 times a month|fortnightly": -0.25,
    "weekly|once a week": 0.25,
    "a few times a week|several times a week|2 3 times a week": 0.75,
    "4 6 times a week": 1.25,
    "daily|every day": 2.5,
}
_WHOLE_VALUES = {value: place for values, place in _LISTED.items() for value in values.split("|")}
# This share of the filled cells must be on a scale. The others may be such as "Don't know".
_MOSTLY = 0.6


@dataclass(frozen=True)
class Scale:
    """The number of each value that is on a scale. Words are numbered from 1, the lowest first."""

    numbers: Mapping[str, float]
    is_explicit: bool  # whether the cells show that they are scores, as bare numbers do not
    top: float | None = None  # the highest possible score, if the cells state it, as "4/5" does


def read_scale(rows_by_value: Mapping[str, int]) -> Scale | None:
    """Read a column's distinct values as one scale, if most of its rows are on one."""
    written = {text: parsed for text in rows_by_value if (parsed := _read_number(text))}
    tops = {top for _, top in written.values() if top}
    numbers = {text: value for text, (value, _) in written.items()}
    # Values with different tops, such as "3/4" and "5/6", are dates or fractions.
    if len(tops) <= 1 and _covers(numbers, rows_by_value):
        is_explicit = any(not re.fullmatch(_NUMBER, text) for text in numbers)
        return Scale(numbers, is_explicit, max(tops, default=None))
    strengths = {
        text: strength for text in rows_by_value if (strength := _strength(text)) is not None
    }
    steps = sorted({*strengths.values()})
    if _covers(strengths, rows_by_value) and len(steps) > 1:
        return Scale(
            {text: steps.index(strength) + 1.0 for text, strength in strengths.items()}, True
        )
    return None


def _covers(values: Collection[str], rows_by_value: Mapping[str, int]) -> bool:
    covered = sum(rows_by_value[value] for value in values)
    return bool(values) and covered >= _MOSTLY * sum(rows_by_value.values())


def _read_number(text: str) -> tuple[float, float | None] | None:
    """Return a cell's number, and the top of its scale if it states one."""
    without_selectors = text.replace("\ufe0f", "")  # an emoji star may be followed by one
    if text and (stars := _STARS.fullmatch(without_selectors)):
        return len(stars[1]), None
    match = next(filter(None, (form.fullmatch(without_selectors) for form in _WRITTEN)), None)
    if match is None:
        return None
    top = match.groupdict().get("top")
    return float(match["value"].replace(",", ".")), float(top) if top else None


def _strength(text: str) -> float | None:
    """Return a number from -3 to 3 for a value in words, or None if any word is unknown."""
    words = " ".join(plain_words(text))
    if words in _WHOLE_VALUES:
        return _WHOLE_VALUES[words]
    rest = f" {words} "

    def remove(phrases: str) -> bool:
        """Remove these phrases from what is left of the text, and return whether any was there."""
        nonlocal rest
        rest, count = _pattern(phrases).subn("", rest)
        return count > 0

    is_middle = remove(_NEITHER) | remove(_MIDDLE)
    is_negated, is_mild = (_pattern(each).search(rest) is not None for each in (_NOT, _NOT_VERY))
    remove(_NOT_VERY)
    degrees = {2.0: _STRONG, 2.5: _STRONGEST, 0.5: _WEAK, 0.25: _WEAKEST}
    degree = max((size for size, words in degrees.items() if remove(words)), default=1.0)
    remove(_NOT)
    is_low, is_high = remove(_LOW), remove(_HIGH)
    ends = [end for end, words in _ENDS.items() if remove(words)]
    if rest.strip():
        return None
    if is_middle or ends:
        return ends[0] if ends else 0.0
    if is_low == is_high:
        return None
    degree = 0.5 if is_mild else degree
    return -degree if is_low != is_negated else degree


@cache
def _pattern(listing: str) -> re.Pattern[str]:
    """Compile a pattern that matches any of the `|`-separated phrases, trying the longest first."""
    phrases = sorted((" ".join(plain_words(each)) for each in listing.split("|")), key=len)
    return re.compile(rf" (?:{'|'.join(reversed(phrases))})(?= )")
