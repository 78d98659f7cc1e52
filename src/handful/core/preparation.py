"""How a row becomes the text that is encoded. A model does the same to every text."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from numbers import Integral
from os.path import commonprefix
from typing import Self

from handful.core.context import Context
from handful.core.email import without_trimmings
from handful.core.embedded import text_key
from handful.core.entities import is_marked
from handful.core.errors import HandfulError, listed, quoted
from handful.core.labels import Label
from handful.core.non_answers import Overrules
from handful.core.notices import note
from handful.core.spelling import spelling_key

_CLEANERS = {"email": without_trimmings}
_FEWEST_WORDS = 10
# Chinese and Japanese have no spaces, so there a character counts as a word.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\s\u3040-\u9fff]{1,30}")
_OVERLAP = 0.2
_LONG_OPENING, _FEWEST_TEXTS = 200, 3  # in characters, and the texts that must share it


@dataclass(frozen=True)
class Preparation:
    text_columns: tuple[str, ...] = ()  # the columns that the examples' texts were joined from
    clean: str | None = None
    window: int | None = None  # in words
    # What every example opens with, by its length and its hash, so that no text is saved.
    opening_length: int = 0
    opening_key: str = ""
    codes: Mapping[str, Label] = field(default_factory=dict)  # that stood for labels in the sheet
    context_columns: tuple[str, ...] = ()  # that the model may use beside the text
    overrules: Overrules = field(default_factory=Overrules)  # of which texts say nothing
    question_column: str | None = None  # the context column that holds the question asked

    def __post_init__(self) -> None:
        if self.clean is not None and self.clean not in _CLEANERS:
            raise HandfulError(f'Cannot clean "{self.clean}". Choose from: {listed(_CLEANERS)}.')
        window = self.window
        if window is not None and not (isinstance(window, Integral) and window >= _FEWEST_WORDS):
            raise HandfulError(f"The window is {window!r}. Give {_FEWEST_WORDS} words or more.")
        object.__setattr__(self, "window", window and int(window))  # NumPy's is not valid in JSON

    def without_opening_of(self, texts: Collection[str]) -> Self:
        """A long notice that opens every one of these texts is passed over from now on."""
        shared = commonprefix([*texts]).rpartition(" ")[0]  # noqa: RUF071  (these are no paths)
        if self.opening_length or len(texts) < _FEWEST_TEXTS or len(shared) < _LONG_OPENING:
            return self
        note(f"Passing over the opening that every example has: {quoted(shared)}.")
        return replace(self, opening_length=len(shared), opening_key=text_key(shared).hex())

    def question_in(self, context: Context) -> str:
        """Return the question that a row answers, which is empty if it is not known."""
        cells = dict(zip(self.context_columns, context, strict=False))
        return spelling_key(cells.get(self.question_column or "", ""))

    def reads_like(self, other: Self) -> bool:
        is_cut_alike = self.window == other.window and self.opening_key == other.opening_key
        return is_cut_alike and self.clean == other.clean

    def first_pieces(self, texts: Iterable[str]) -> list[str]:
        return [self.pieces(text)[0] for text in texts]

    def pieces(self, text: str) -> list[str]:
        """The cleaned text, whole or in overlapping windows. A relation is left as it is."""
        if not (self.clean or self.window or self.opening_length) or is_marked(text):
            return [text]
        if text_key(text[: self.opening_length]).hex() == self.opening_key:
            text = text[self.opening_length :].strip() or text
        text = _CLEANERS[self.clean](text) if self.clean else text
        starts = [word.start() for word in _WORD.finditer(text)] if self.window else []
        if not self.window or len(starts) <= self.window:
            return [text]
        last, stride = len(starts) - self.window, round(self.window * (1 - _OVERLAP))
        starts.append(len(text))
        firsts = [*range(0, last, stride), last]
        return [text[starts[at] : starts[at + self.window]] for at in firsts]


def count_words(text: str) -> int:
    return len(text.split() if text.isascii() else _WORD.findall(text))
