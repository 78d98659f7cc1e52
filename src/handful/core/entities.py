"""Relations between two entities. Their places travel inside the text, as four marks.

The marks are Unicode noncharacters, which no text is meant to hold, so a marked text is a plain
string everywhere until an encoder turns the marks into tokens of their own.
"""

import re
from numbers import Integral
from typing import Any

import numpy as np

from handful.core.errors import HandfulError, quoted
from handful.core.labels import is_missing

# These stand before and after the head, and before and after the tail.
MARKS = "\ufdd0\ufdd1\ufdd2\ufdd3"
_READABLE = str.maketrans(dict(zip(MARKS, ("[H] ", " [/H]", "[T] ", " [/T]"), strict=True)))
_REMOVED = str.maketrans("", "", MARKS)
_WRITTEN_SPAN = re.compile(r"\s*[\[(]\s*(-?\d{1,9})\s*,\s*(-?\d{1,9})\s*[\])]\s*")


def marked(text: str, head: Any, tail: Any) -> str:
    """Return the text with marks round its head and its tail, unless both are missing.

    Each entity is given as its string, or as a span of characters with the end excluded.
    """
    if not text.strip() or (is_missing(head) and is_missing(tail)):
        return text
    text = re.sub(f"[{MARKS}]", "\ufffd", text)
    head_span = _span(text, head, "head")
    places = (*head_span, *_span(text, tail, "tail", head_span))
    # Marks are inserted from the end, so that the earlier positions stay right. Where two entities
    # touch, the first closes before the second opens.
    for kind in sorted(range(4), key=lambda kind: (places[kind], kind % 2 == 0), reverse=True):
        text = text[: places[kind]] + MARKS[kind] + text[places[kind] :]
    return text


def is_marked(text: str) -> bool:
    return MARKS[0] in text and all(text.count(mark) == 1 for mark in MARKS)


def unmarked(text: str) -> str:
    return text if text.isascii() else text.translate(_REMOVED)


def readable(text: str) -> str:
    """Replace the marks by [H], [/H], [T] and [/T], for showing a text to a person."""
    return text.translate(_READABLE)


def _span(text: str, entity: Any, name: str, taken: tuple[int, int] = (0, 0)) -> tuple[int, int]:
    """Check an entity and return its span. `taken` is the head's span, when this is the tail."""
    if is_missing(entity):
        raise HandfulError(f"the {name} is missing. Give both a head and a tail, or neither.")
    entity = entity.to_list() if hasattr(entity, "to_list") else entity  # Polars gives a Series.
    if isinstance(entity, str) and (written := _WRITTEN_SPAN.fullmatch(entity)):
        entity = [int(number) for number in written.groups()]
    if isinstance(entity, str | int | float):
        return _find_span(text, str(entity).strip(), name, taken)
    is_pair = isinstance(entity, list | tuple | np.ndarray) and len(entity) == 2
    if not is_pair or not all(isinstance(number, Integral) for number in entity):
        raise HandfulError(f"the {name} is {entity!r}. Give its string, or a span [start, end].")
    start, end = map(int, entity)
    if not 0 <= start < end <= len(text):
        raise HandfulError(
            f"the {name} [{start}, {end}] is not a span of the text's {len(text)} characters. "
            "Count from 0, and leave the end out."
        )
    return start, end


def _find_span(text: str, entity: str, name: str, taken: tuple[int, int]) -> tuple[int, int]:
    """Return the span of the best match: a whole word if possible, and outside `taken`."""
    literal = re.escape(entity)
    for pattern in (rf"(?<!\w){literal}(?!\w)", rf"(?i)(?<!\w){literal}(?!\w)", f"(?i){literal}"):
        if spans := [match.span() for match in re.finditer(pattern, text)]:
            return min(spans, key=lambda span: span[0] < taken[1] and taken[0] < span[1])
    raise HandfulError(
        f"the {name} {quoted(entity)} is not in the text. Copy it from there, or give a span."
    )
