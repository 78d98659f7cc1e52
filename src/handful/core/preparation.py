"""How a row becomes the text that is encoded. A model does the same to every text."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral

from handful.core.email import without_trimmings
from handful.core.entities import is_marked
from handful.core.errors import HandfulError, listed

_CLEANERS = {"email": without_trimmings}
_FEWEST_WORDS = 10
# Chinese and Japanese have no spaces, so there a character counts as a word.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\s\u3040-\u9fff]{1,30}")
_OVERLAP = 0.2


@dataclass(frozen=True)
class Preparation:
    text_columns: tuple[str, ...] = ()  # the columns that the examples' texts were joined from
    clean: str | None = None
    window: int | None = None  # in words

    def __post_init__(self) -> None:
        if self.clean is not None and self.clean not in _CLEANERS:
            raise HandfulError(f'Cannot clean "{self.clean}". Choose from: {listed(_CLEANERS)}.')
        window = self.window
        if window is not None and not (isinstance(window, Integral) and window >= _FEWEST_WORDS):
            raise HandfulError(f"The window is {window!r}. Give {_FEWEST_WORDS} words or more.")
        object.__setattr__(self, "window", window and int(window))  # NumPy's is not valid in JSON

    def first_pieces(self, texts: Iterable[str]) -> list[str]:
        return [self.pieces(text)[0] for text in texts]

    def pieces(self, text: str) -> list[str]:
        """The cleaned text, whole or in overlapping windows. A relation is left as it is."""
        if not (self.clean or self.window) or is_marked(text):
            return [text]
        text = _CLEANERS[self.clean](text) if self.clean else text
        starts = [word.start() for word in _WORD.finditer(text)] if self.window else []
        if not self.window or len(starts) <= self.window:
            return [text]
        last, stride = len(starts) - self.window, round(self.window * (1 - _OVERLAP))
        starts.append(len(text))
        return [
            text[starts[at] : starts[at + self.window]] for at in [*range(0, last, stride), last]
        ]
