"""Cutting a text into passages: sentences, clauses or longer stretches, in any script.

A span is a passage's first character and the one after its last. Where a text has no punctuation,
it is cut at conjunctions, and else into runs of equal length.
"""

import math
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Literal, Self

Span = tuple[int, int]
# How a model reads a text. With "opening", it reads as much as its encoder takes at once. With
# "sentences" or "stretches", it reads a long text in those, and with "clauses" it cuts every text.
Reading = Literal["opening", "sentences", "stretches", "clauses"]

MOST_CHARACTERS = 100_000  # No more than this is read of one text.
# A text is long if it has more words than this. A stretch is as long as an encoder usually reads.
LONG_WORDS: dict[Reading, int] = {"sentences": 64, "stretches": 150, "clauses": 150}
_LONGEST_SENTENCE, _LONGEST_CLAUSE, _SHORTEST_SENTENCE = 60, 25, 4  # These count words.
_LONGEST_CACHED = 5000  # This many characters a text keeps the cache of spans small in a server.

# Chinese and Japanese have no spaces, so there a character counts as a word.
WORD = re.compile(r"[\u3040-\u9fff]|[^\s\u3040-\u9fff]{1,30}")
_SENTENCE_END = re.compile(
    r"(?:\.(?<!\bMr\.)(?<!\bMrs\.)(?<!\bMs\.)(?<!\bDr\.)(?<!\bSt\.)(?<!\bvs\.)(?<!\b[A-Za-z]\.)"
    r"|[!?…])[.!?\"'”’»)\]]{0,9}(?:\s+|(?<=[a-z][.!?])(?=[A-Z][a-z]))|[。！？؟۔।։።\n]\s*"
)
_BUT = (
    "but|however|although|though|yet|whereas|except|unfortunately|despite|apart from"
    "|aber|jedoch|obwohl|leider|allerdings|mais|cependant|par contre|pero|aunque|sin embargo|mas"
    "|porém|ma|però|maar|hoewel|ale|но|однако|але|αλλά|ama|fakat|لكن|ولكن|אבל|लेकिन|แต่"
)
_AND = "and|with|while|plus|also|und|et|y|och|oraz|и|και|ve"
# Each kind of break, with the fewest words that must stand on either side of it.
_CLAUSE_BREAKS = [
    (
        re.compile(
            rf"(?i)\s(?=(?:{_BUT})\s)|[;；؛]\s*|\s[-–—•]+\s|(?=但|不过|可是|然而)|けど|ですが"
        ),
        2,
    ),
    (re.compile(r"[,:،]\s+|[，、]"), 2),
    (re.compile(rf"(?i)\s(?=(?:{_AND})\s)"), 3),
]
_TRIMMED = " \t\r\n,;，、；،-–—•"


class ColumnText(str):
    """A text that was joined from several columns, which knows where each of them begins."""

    starts: Sequence[int]

    @classmethod
    def of(cls, cells: Sequence[str]) -> Self:
        """Join stripped cells by line breaks. An empty one takes no room."""
        lengths = (len(cell) + 1 if cell else 0 for cell in cells[:-1])
        return cls.at("\n".join(filter(None, cells)), [0, *accumulate(lengths)])

    @classmethod
    def at(cls, text: str, starts: Sequence[int]) -> Self:
        """Wrap a text that is joined already, given where each of its columns starts."""
        joined = cls(text)
        joined.starts = starts
        return joined


def count_words(text: str) -> int:
    return len(text.split() if text.isascii() else WORD.findall(text))


def is_long(text: str, reading: Reading) -> bool:
    most = LONG_WORDS.get(reading)
    return most is not None and len(text) > most and count_words(text[:MOST_CHARACTERS]) > most


def passage_spans(text: str, reading: Reading) -> Sequence[Span]:
    """Return the spans of a text's passages, in order. There is always at least one."""
    if reading == "clauses" or is_long(text, reading):
        cut = _cut_cached if len(text) <= _LONGEST_CACHED else _cut
        return cut(str(text[:MOST_CHARACTERS]), reading)
    return [(0, len(text))]


def halves(text: str, span: Span) -> Sequence[Span]:
    """Cut a passage that is too long for an encoder, at a space if it has one near its middle."""
    start, end = span
    middle = (start + end) // 2
    space = text.find(" ", middle, middle + (end - start) // 4)
    middle = middle if space < 0 else space
    return [*_trimmed(text, [(start, middle), (middle, end)])] or [span]


def _cut(text: str, reading: Reading) -> Sequence[Span]:
    """Cut a text into sentences, and then cut or join those as the `reading` asks."""
    word_starts = [word.start() for word in WORD.finditer(text)]

    def word_count(start: int, end: int) -> int:
        return bisect_left(word_starts, end) - bisect_left(word_starts, start)

    def split(spans: Iterable[Span], breaks: re.Pattern[str], fewest: int) -> Iterator[Span]:
        """Cut the spans at each break that leaves at least `fewest` words on either side."""
        for start, end in spans:
            for match in breaks.finditer(text, start, end):
                if min(word_count(start, match.end()), word_count(match.end(), end)) >= fewest:
                    yield start, match.end()
                    start = match.end()
            yield start, end

    def limited(spans: Iterable[Span], most: int) -> Iterator[Span]:
        """Cut each span of more than `most` words into runs of equal length."""
        for start, end in spans:
            first, count = bisect_left(word_starts, start), word_count(start, end)
            runs = math.ceil(count / most)
            middles = (word_starts[first + count * run // runs] for run in range(1, runs))
            yield from pairwise([start, *middles, end])

    spans = split([(0, len(text))], _SENTENCE_END, 1)
    if reading == "clauses":
        for breaks, fewest in _CLAUSE_BREAKS:
            spans = split(spans, breaks, fewest)
        return [*_trimmed(text, limited(spans, _LONGEST_CLAUSE))] or [(0, len(text))]
    joined: list[Span] = []
    for start, end in limited(spans, _LONGEST_SENTENCE):
        if joined:
            fits = reading == "stretches" and word_count(joined[-1][0], end) <= LONG_WORDS[reading]
            if fits or word_count(*joined[-1]) < _SHORTEST_SENTENCE:
                start = joined.pop()[0]
        joined.append((start, end))
    return [*_trimmed(text, joined)] or [(0, len(text))]


# A fit, and then a count or a prediction, cut the same texts.
_cut_cached = lru_cache(8192)(_cut)


def _trimmed(text: str, spans: Iterable[Span]) -> Iterator[Span]:
    """Drop the spaces and commas round each span, and the spans that hold only punctuation."""
    for start, end in spans:
        passage = text[start:end]
        if passage.strip(f"{_TRIMMED}.!?…\"')(*_=#/"):
            lead = len(passage) - len(passage.lstrip(_TRIMMED))
            yield start + lead, start + len(passage.rstrip(_TRIMMED))
