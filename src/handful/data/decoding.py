"""From a file's bytes to its text."""

import codecs

from handful.errors import HandfulError

_MARKS = {codecs.BOM_UTF16_LE: "utf-16", codecs.BOM_UTF16_BE: "utf-16"}


def decode(content: bytes, name: str) -> str:
    """UTF-8, or UTF-16 with a byte-order mark. Nothing else is guessed at."""
    try:
        text = content.decode(_MARKS.get(content[:2], "utf-8-sig"))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise HandfulError(
            f'{name} is not UTF-8 text (see line {line}). Save it as UTF-8; in Excel, choose "CSV '
            'UTF-8".'
        ) from error
    if "\0" in text:
        raise HandfulError(f"{name} is not a text file. Save it as CSV in UTF-8.")
    return text
