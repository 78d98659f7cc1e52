"""Labels: which values may be one, and how a name reads as words."""

import math
import re
from collections.abc import Iterable
from numbers import Real

import numpy as np

from handful.core.errors import HandfulError

Label = str | int | float | bool

_UNDER = " > "
_CASE_CHANGE = re.compile(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_SEPARATORS = re.compile(r"[\s_./:|\\>-]+")
# Words that number the labels instead of naming them, as in LABEL_0 or "class 3".
_PLACEHOLDERS = frozenset(
    {"cat", "category", "class", "cluster", "code", "group", "id", "label", "topic", "type"}
)


def is_missing(value: object) -> bool:
    """Return whether a cell is empty: None, NaN, pandas' NA or NaT, or only white space."""
    if isinstance(value, str):
        return not value.strip()
    if isinstance(value, float | np.floating):
        return math.isnan(value)
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def as_label(value: object) -> Label | None:
    """Return the value as a plain Python label, or None if it marks an unlabelled text."""
    if is_missing(value):
        return None
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, Label) and value not in (math.inf, -math.inf):
        return value
    raise HandfulError(
        f"The label {value!r:.60} is a {type(value).__name__}. "
        "Give each text one label: a string, a finite number or a boolean."
    )


def require_no_indicators(values: Iterable[object]) -> None:
    """Refuse one-hot lists of zeros and ones, which do not say what the labels are called."""
    rows = [list(value) for value in values if isinstance(value, list | tuple | np.ndarray)]
    lengths = {len(row) for row in rows if row}
    marks = (isinstance(mark, Real | np.bool_) and mark in (0, 1) for row in rows for mark in row)
    if len(lengths) == 1 and min(lengths) > 1 and all(marks):
        raise HandfulError(
            f"The labels are one-hot lists of 0/1 indicators, such as {[*map(int, max(rows))]}, "
            'which name no label. Give the names that apply, such as ["billing"]. A file may '
            "also have a 0/1 column for each label."
        )


def parent_of(label: Label) -> str | None:
    """Return "staff" for "staff > rude", and None for a label that has no parent."""
    parent, mark, _ = label_text(label).partition(_UNDER)
    return parent if mark else None


def child_of(label: Label) -> Label:
    """Return the label without its parent."""
    return label_text(label).partition(_UNDER)[2] or label


def under(parent: Label | None, child: Label) -> Label:
    """Return the label of a child under a parent, or the child alone if there is no parent."""
    return child if parent is None or parent == "" else f"{parent}{_UNDER}{child}"


def label_type(label: Label) -> str:
    return next(kind.__name__ for kind in (bool, int, float, str) if isinstance(label, kind))


def label_text(label: Label) -> str:
    """Return the label as a table's cell holds it."""
    return str(label)


def ordered(labels: Iterable[Label]) -> tuple[Label, ...]:
    """Return the distinct labels, sorted. They must have one type, as 1, 1.0 and True are equal."""
    labels = list(labels)
    by_type = {label_type(label): label for label in reversed(labels)}
    if len(by_type) > 1:
        mixed = " and ".join(f"{label!r} ({name})" for name, label in sorted(by_type.items()))
        raise HandfulError(f"The labels mix types: {mixed}. Convert them all to one type.")
    return tuple(sorted(set(labels)))


def name_as_words(label: Label) -> str | None:
    """Return "card arrival" for `card_arrival` or `CardArrival`, and None for a code like `Q17`."""
    if not isinstance(label, str):
        return None
    words = _SEPARATORS.sub(" ", _CASE_CHANGE.sub(" ", label)).lower().split()
    return " ".join(words) if any(map(_is_word, words)) else None


def _is_word(piece: str) -> bool:
    if any(character.isdigit() for character in piece) or piece in _PLACEHOLDERS:
        return False
    letters = [character for character in piece if character.isalpha()]
    # One ASCII letter is a code, but one Chinese character is a word.
    return len(letters) > 1 or not "".join(letters).isascii()
