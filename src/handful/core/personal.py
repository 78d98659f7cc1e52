"""Finding personal details in a text: names, addresses, birthdays, email and long numbers.

These are rules, and they miss some. A name is found by a title or a cue before it, or because it is
a common given name.
"""

import re
from functools import cache
from importlib.resources import files

from handful.core.email import FAREWELLS

_MAIL = re.compile(r"[\w.%+'-]{1,64} ?[@＠][\w-]{1,63}(?:[.．][\w-]{1,63}){1,6}")
_HANDLE = re.compile(r"(?<!\w)[@＠]\w{2,30}")
# Seven digits or more, however they are grouped, or a reference with letters round five digits.
_NUMBER = re.compile(
    r"\b[A-Z]{1,4}\d{5,}[A-Z\d]*\b"
    r"|[+＋]?[(（]?\d(?:(?:[\s()（）./_\u2010-\u2015\u2212－ー-]{0,3}|, ?)\d){6,}"
)
_CURRENCIES = ("$", "€", "£", "¥")
_PRICE = re.compile(r"\d{1,8}(\.\d\d)?")
_AMOUNT = re.compile(r"\d{1,3}(,\d{3}){1,2}(\.\d\d?)?")
_RECENT_DATE = re.compile(
    r"(?:20\d\d([-/.])[01]?\d\1[0-3]?\d|[0-3]?\d([-/.])[0-3]?\d\2(?:20)\d\d)(?: \d\d?)?"
    r"|(?:19|20)\d\d ?[-–/] ?(?:19|20)\d\d"
)
# The parts of a payment card or an account that are too short for the rule above.
_CARD = re.compile(
    r"(?i)(?P<cue>(?:\b(?:end(?:ing|s)(?: in| with)?|last (?:4|four)(?: digits)?(?: are| is)?"
    r"|cv[vc]2?|security code|pin(?: code| number)?(?: is)?|sort code|exp(?:iry|ires)?\.?(?: date)?"
    r")[ :#]*"
    r"|[x*•]{4}[ -]?))(?:\d\d[-/]\d\d(?:[-/]?\d\d)?|(?!20[0-3]\d\b)\d{3,6})\b"
)
_DAY = r"\d{1,2}(?:st|nd|rd|th|er|\.)?"
_MONTH = (
    r"(?:jan|feb|fév|m[aä][ryi]|a[pbv]r|ju[nli]|a[uog]|sep|o[ck]t|nov|d[eéi][cz]|ene)[^\W\d]*\.?"
)
_WORDED_DAY = rf"\b(?:{_DAY} (?:of |de )?{_MONTH}|{_MONTH} {_DAY}),? (?:de )?"
DATE = rf"\b\d{{1,4}}[-/.]\d{{1,2}}[-/.]\d{{2,4}}\b|{_WORDED_DAY}(?:19|20)?\d\d\b"
_BORN = (
    r"born|birth\w*|d\.?o\.?b|geboren|geb\.|geburts\w+|née? le|naissance|nac[ií]\w*|nascid[oa]"
    r"|nat[oa] il"
)
_BIRTH = re.compile(
    rf"(?i)(?P<cue>\b(?:{_BORN})\b[^\d\n]{{0,20}}?)(?:{DATE})"
    rf"|{_WORDED_DAY}19\d\d\b|\b\d{{1,2}}[-/.]\d{{1,2}}[-/.]19\d\d\b|\b19\d\d-\d\d-\d\d\b"
)

# A day that is written out in words ends with its month, or with a year after that.
_BIRTH_IN_WORDS = re.compile(
    r"(?i)(?P<cue>\b(?:born|birthday|date of birth|dob)\b(?: is| was| on|:)* )"
    rf"(?:the )?(?:[\w-]+ ){{0,1}}(?:\w+(?:st|nd|rd|th)|\d\d?) (?:of )?{_MONTH}"
    r"(?:,? (?:\d{4}|(?:nineteen|two thousand)(?: [\w-]+){0,2}))?"
)

_CAPITAL = "A-ZÀ-ÖØ-ÞĀĆČĐŁŚŠŞŹŻŽΑ-ΩА-Я"
_NAME = rf"[{_CAPITAL}](?:['’][{_CAPITAL}])?[^\W\d_A-Z][^\W\d_]*(?:-[^\W\d_]+)?"
_SURNAMES = rf"(?: (?:(?:van|von|de|der|den|da|di|al|el|bin) |[A-Z]\.? ){{0,2}}{_NAME}){{0,2}}"
_STREET = "street|st|road|rd|avenue|ave|lane|ln|crescent|terrace|boulevard|blvd|gardens|grove"
_ALSO_STREET = "Drive|Dr|Way|Close|Court|Ct|Place|Square|Hill|Park|Row|Walk|Mews|Parkway|Highway"
_NO_STREET = "mins?|minutes?|hours?|hrs?|miles?|km|blocks?|days?|the|a|of|on|in|to|and|or|for"
_STREET_NAME = rf"(?:{_NAME} |[NSEW]\.? |\d+(?:st|nd|rd|th) ){{1,3}}"
_STREET_ENDING = r"stra(?:ß|ss)e|str\.|gasse|allee|platz|straat|laan|gatan|vej"
_RUE = "rue|avenue|boulevard|chemin|impasse|allée"
_CALLE = r"[Cc]alle|[Aa]venida|[Rr]ua|Via|[Vv]iale|[Pp]iazza|ul\."
_ADDRESSES = (
    rf"\d{{1,5}}[a-zA-Z]?,? {_STREET_NAME}(?:{_ALSO_STREET})",
    rf"(?i:\d{{1,5}}[a-z]?,? (?:(?!(?:{_NO_STREET})\b)[\w'.]+ ){{1,3}}(?:{_STREET}))",
    rf"(?:(?i:\w{{0,30}}(?:{_STREET_ENDING}))|{_NAME}weg) ?\d{{1,4}}[a-z]?",
    rf"(?i:\d{{1,4}},? (?:{_RUE})(?: (?:de|du|des|la))* [\w'’-]+)",
    rf"(?:{_CALLE})(?: [\w'’-]+){{1,3}},? \d{{1,4}}",
    r"(?i:p\.? ?o\.? box \d+)",
    r"(?i:(?:(?<=live at )|(?<=lives at )|(?<=living at )|(?<=address is ))"
    r"(?:number |no\.? |flat |apartment |apt\.? )?\d{1,5}[a-z]?(?:,? [\w'’-]+){0,3})",
    # These are the postcodes of Britain, Canada and the United States.
    r"(?i:[a-z]{1,2}\d[a-z\d]? \d(?!st|nd|rd|th|am|pm|hr|km|kg|mg|gb)[a-z]{2})",
    r"[A-Z]{1,2}\d{2,3}[A-Z]{2}|[A-Z]\d[A-Z] ?\d[A-Z]\d|[A-Z]{2},? \d{5}(?:-\d{4})?",
)
_ADDRESS = re.compile(rf"\b(?:{'|'.join(_ADDRESSES)})\b")

_TITLE = "mr|mrs|ms|mx|dr|prof|herrn?|frau|mme|monsieur|madame|sra?|señora?|signora?|dott|dhr|mevr"
_NO_NAME = (
    "a|an|and|at|but|did|for|had|has|have|i|if|in|is|it|me|my|no|not|of|on|or|said|so|that|the"
    "|they|this|to|told|was|we|were|when|who|will|with|would|you|came|called|rang|gave|about"
)
_ROLE = (
    "miss|sir|doctor|professor|nurse|sister|officer|captain|chef|agent|driver|waiter|waitress|server"
    "|manager|receptionist|owner|host|hostess|guide|concierge|porter|attendant|rep|bartender|midwife"
    "|paramedic|therapist|colleague|friend|son|daughter|husband|wife|mother|father|brother|named"
    "|called|name is|name was|name's|name:|dear|thanks to|thank you to|ask for|spoke to|spoke with"
    "|butler|barman|nanny|heiße|heisse|name ist|m'appelle|me llamo|mi chiamo|ik heet|меня зовут"
)
_AFTER_A_CUE = re.compile(
    rf"(?P<cue>\b(?i:{_ROLE})[ ,(]+|(?i:\b(?:{FAREWELLS})),?\s+(?=\S+(?: \S+)?\s*$))"
    rf"(?!(?i:{_NO_NAME}|{_TITLE})\b){_NAME}{_SURNAMES}"
)
_AFTER_A_TITLE = re.compile(
    rf"(?P<cue>\b(?i:{_TITLE}|my name is)\.? )(?!(?i:{_NO_NAME})\b)"
    rf"(?:[A-Z]\.? )?(?:{_NAME}{_SURNAMES}|[^\W\d_]{{3,}})"
)
# Scripts without capitals show a name only by an honorific beside it.
_HONOURED = re.compile(
    r"[\u4e00-\u9fff]{1,3}(?=先生|女士|小姐|さん|様)|(?<=我叫)[\u4e00-\u9fff]{2,3}"
    r"|[가-힣]{2,3}(?= ?씨)"
    r"|(?:(?<=السيد )|(?<=السيدة )|(?<=الدكتور )|(?<=اسمي ))\w+"
)
_WORD = re.compile(r"[^\W\d_]{2,}")
_SURNAMES_NEXT = re.compile(_SURNAMES)


def mask_personal(text: str) -> str:
    """Put a word such as [name] or [address] in the place of each personal detail."""
    text = _HANDLE.sub("[name]", _MAIL.sub("[email]", text))
    text = _BIRTH_IN_WORDS.sub(r"\g<cue>[date]", text)
    if any(map(str.isdecimal, text)):
        text = _BIRTH.sub(lambda date: f"{date['cue'] or ''}[date]", text)
        text = _NUMBER.sub(_mask_number, _ADDRESS.sub("[address]", text))
        text = _CARD.sub(r"\g<cue>[number]", text)
    for pattern in (_AFTER_A_TITLE, _AFTER_A_CUE):
        text = pattern.sub(r"\g<cue>[name]", text)
    return _mask_given_names(_HONOURED.sub("[name]", text))


def holds_personal(text: str) -> bool:
    return mask_personal(text) != text


def _mask_number(number: re.Match[str]) -> str:
    """Return "[number]" for a long number, or the match itself if it is a price or a date."""
    follows_currency = number.string.endswith(_CURRENCIES, 0, number.start())
    is_price = (follows_currency and _PRICE.fullmatch(number[0])) or _AMOUNT.fullmatch(number[0])
    return number[0] if is_price or _RECENT_DATE.fullmatch(number[0]) else "[number]"


def _mask_given_names(text: str) -> str:
    """Replace each common given name, with any surnames after it, by "[name]".

    A name that is also a word, such as Will, needs a capital, and a surname or a word before it.
    """
    names, also_words = _given_names()
    parts, end = [], 0
    for word in _WORD.finditer(text):
        key = word[0].lower()
        if word.start() < end or not (key in names or (key in also_words and word[0].istitle())):
            continue
        surnames = _SURNAMES_NEXT.match(text, word.end())
        assert surnames is not None
        before = text[max(0, word.start() - 2) : word.start()]
        if key in names or surnames[0] or re.fullmatch(r"[\w,] ", before):
            parts += [text[end : word.start()], "[name]"]
            end = surnames.end()
    return "".join([*parts, text[end:]])


@cache
def _given_names() -> tuple[frozenset[str], frozenset[str]]:
    """Return the names that are only names, and those that are ordinary words too."""
    lines = files(__package__).joinpath("given_names.txt").read_text("utf-8").splitlines()
    plain, also_words = "\n".join(line for line in lines if not line.startswith("#")).split("\n\n")
    return frozenset(plain.split()), frozenset(also_words.split())
