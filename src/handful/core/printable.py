"""A user's text, made safe to show."""

import re

from handful.core.entities import readable

# Control characters, the marks that reverse the direction of what follows them, and surrogates.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(value: object, most: int | None = None) -> str:
    """Return a value as one line without control characters, cut after `most` characters."""
    text = str(value)
    text = text if most is None or len(text) <= most else text[:most] + "..."
    return _UNPRINTABLE.sub("\ufffd", re.sub(r"[\t\r\n]+", " ", readable(text)))
