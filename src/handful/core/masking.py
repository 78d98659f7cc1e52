"""Taking mail addresses and phone numbers out of a text that others will read."""

import re

_MAIL = re.compile(r"[\w.%+'-]{1,64} ?[@＠][\w-]{1,63}(?:[.．][\w-]{1,63}){1,6}")
# Seven digits or more, however they are grouped. Account and card numbers go with them.
_NUMBER = re.compile(r"[+＋]?[(（]?\d(?:[\s()（）./\u2010-\u2015\u2212－ー-]{0,3}\d){6,}")
_CURRENCIES = ("$", "€", "£", "¥")
_PRICE = re.compile(r"\d{1,8}(\.\d\d)?")
_DATE = re.compile(
    r"(?:(?:19|20)\d\d([-/.])[01]?\d\1[0-3]?\d|[0-3]?\d([-/.])[0-3]?\d\2(?:19|20)\d\d)(?: \d\d?)?"
    r"|(?:19|20)\d\d ?[-–/] ?(?:19|20)\d\d"
)


def mask_contacts(text: str) -> str:
    text = _MAIL.sub("[email]", text)
    return _NUMBER.sub(_mask_number, text)


def _mask_number(number: re.Match[str]) -> str:
    follows_currency = number.string.endswith(_CURRENCIES, 0, number.start())
    is_price = follows_currency and _PRICE.fullmatch(number[0])
    return number[0] if is_price or _DATE.fullmatch(number[0]) else "[number]"
