"""How a row becomes the text that is encoded. A model does the same to every text."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral
from os.path import commonprefix
from statistics import median
from typing import Self

from handful.core.answers import AnswerKind
from handful.core.context import Context
from handful.core.cutting import MOST_CHARACTERS, WORD, Reading, Span, count_words, passage_spans
from handful.core.email import without_trimmings
from handful.core.embedded import text_key
from handful.core.entities import is_marked
from handful.core.errors import HandfulError, listed, quoted
from handful.core.labels import Label
from handful.core.non_answers import Overrules
from handful.core.notices import note
from handful.core.spelling import spelling_key

_CLEANERS = {"email": without_trimmings}
_FEWEST_WORDS = 10  # The shortest window that is allowed.
_OVERLAP = 0.2  # The share of a window that the next one repeats.
# These two lengths, in words, were chosen on the development sheets.
_USUALLY_LONG = 50  # A sheet whose median text is longer than this is read in stretches.
_ALSO_WHOLE = 30  # Up to this length, a text that is cut into clauses is read whole as well.
_SAMPLE = 2000
# An opening is skipped if it has so many characters, and is shared by at least so many texts.
_LONG_OPENING, _FEWEST_TEXTS = 200, 3


@dataclass(frozen=True)
class Preparation:
    """The settings by which a model cleans and cuts its texts."""

    text_columns: tuple[str, ...] = ()  # The columns that the examples' texts were joined from.
    clean: str | None = None
    window: int | None = None  # The length of a window, in words.
    # The examples' shared opening is kept as a length and a hash, so that no text is saved.
    opening_length: int = 0
    opening_key: str = ""
    codes: Mapping[str, Label] = field(default_factory=dict)  # The sheet's codes for the labels.
    context_columns: tuple[str, ...] = ()  # The columns that the model may use beside the text.
    overrules: Overrules = field(default_factory=Overrules)  # Which texts are non-answers.
    question_column: str | None = None  # The context column that holds the question asked.
    reading: Reading = "opening"

    def __post_init__(self) -> None:
        if self.clean is not None and self.clean not in _CLEANERS:
            raise HandfulError(f'Cannot clean "{self.clean}". Choose from: {listed(_CLEANERS)}.')
        window = self.window
        if window is not None and not (isinstance(window, Integral) and window >= _FEWEST_WORDS):
            raise HandfulError(f"The window is {window!r}. Give {_FEWEST_WORDS} words or more.")
        # A NumPy integer could not be saved as JSON.
        object.__setattr__(self, "window", window and int(window))

    def without_opening_of(self, texts: Collection[str]) -> Self:
        """Return a copy that skips a long opening, if every one of these texts starts with it."""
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
        """Return whether both give the encoder the same passages for every text."""
        is_cut_alike = self.window == other.window and self.opening_key == other.opening_key
        return is_cut_alike and self.clean == other.clean and self.reading == other.reading

    def with_reading_for(self, texts: Iterable[str], kind: AnswerKind) -> Self:
        """Choose how to cut texts like these, unless that is settled or windows were asked for."""
        if self.window or self.reading != "opening":
            return self
        if not kind.is_single:
            return replace(self, reading="clauses")
        distinct = sorted({*texts} - {""})
        sample = distinct[:: 1 + len(distinct) // _SAMPLE]
        words = [count_words(text[:MOST_CHARACTERS]) for text in sample]
        is_usually_long = words and median(words) > _USUALLY_LONG
        return replace(self, reading="stretches" if is_usually_long else "sentences")

    def passage_spans(self, piece: str) -> Sequence[Span]:
        """Return the spans of a piece's passages. A text with marked entities is not cut."""
        spans = passage_spans(piece, self.reading)
        return [(0, len(piece))] if len(spans) > 1 and is_marked(piece) else spans

    def is_also_read_whole(self, piece: str) -> bool:
        return self.reading == "clauses" and count_words(piece[:MOST_CHARACTERS]) <= _ALSO_WHOLE

    def to_encode(self, texts: Iterable[str]) -> list[str]:
        """Return all that the encoder will be given for these texts, once each."""
        encoded = []
        for piece in (piece for text in texts if text.strip() for piece in self.pieces(text)):
            encoded += [piece[start:end] for start, end in self.passage_spans(piece)]
            if self.is_also_read_whole(piece):
                encoded.append(piece)
        return [*dict.fromkeys(encoded)]

    def first_pieces(self, texts: Iterable[str]) -> list[str]:
        return [self.pieces(text)[0] for text in texts]

    def pieces(self, text: str) -> list[str]:
        """Return the cleaned text, whole or in overlapping windows. A relation is left as it is."""
        if not (self.clean or self.window or self.opening_length) or is_marked(text):
            return [text]
        if text_key(text[: self.opening_length]).hex() == self.opening_key:
            text = text[self.opening_length :].strip() or text
        text = _CLEANERS[self.clean](text) if self.clean else text
        starts = [word.start() for word in WORD.finditer(text)] if self.window else []
        if not self.window or len(starts) <= self.window:
            return [text]
        last, stride = len(starts) - self.window, round(self.window * (1 - _OVERLAP))
        starts.append(len(text))
        firsts = [*range(0, last, stride), last]
        return [text[starts[at] : starts[at + self.window]] for at in firsts]
