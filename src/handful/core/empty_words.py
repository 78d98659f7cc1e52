"""Reading a text word by word, to see whether any of its words names a subject.

"Nothing that I can think of" is a negation and words about answering, in whatever order. "Nothing
runs on time" has a word beyond those, and so it says something.
"""

import re
import tomllib
import unicodedata
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path

Words = tuple[str, ...]
# Maps a word or a phrase to its part in a non-answer, such as "not".
Vocabulary = Mapping[Words, str]

# Chinese and Japanese have no spaces, so there each character is taken for a word.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")
_MARKS = re.compile(r"['’`´\u0300-\u036f\u064b-\u0655]")
_LONGEST_PHRASE = 8  # No phrase of more words than this is looked up.


def plain_words(text: str) -> Words:
    """Split a text into words, without case, accents or apostrophes."""
    plain = text.casefold() if text.isascii() else unicodedata.normalize("NFKD", text.casefold())
    return (*_WORD.findall(_MARKS.sub("", plain)),)


def readings(words: Words) -> Iterator[set[str]]:
    """Yield the parts that the words play, for each language in which none names a subject."""
    for vocabulary in _vocabularies().get(words[0], ()):
        if (parts := _parts(words, vocabulary)) is not None:
            yield parts


def _parts(words: Words, vocabulary: Vocabulary) -> set[str] | None:
    """Return the parts in every way to cover the words with phrases, if there is any."""
    # This maps a number of opening words to the parts of the phrases that can cover them.
    covers: dict[int, set[str]] = {0: set()}
    for start in range(len(words)):
        if start not in covers:
            continue
        for end in range(start + 1, min(len(words), start + _LONGEST_PHRASE) + 1):
            if part := vocabulary.get(words[start:end]):
                covers[end] = covers.get(end, set()) | covers[start] | {part}
    return covers.get(len(words))


@cache
def _vocabularies() -> dict[str, list[Vocabulary]]:
    """Map each word that can open a non-answer to the vocabularies of its languages."""
    by_opening: dict[str, list[Vocabulary]] = {}
    for language in tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8")).values():
        vocabulary = {
            plain_words(phrase): part
            for part, phrases in reversed(language.items())
            for phrase in phrases.split(",")
        }
        for opening in {phrase[0] for phrase in vocabulary}:
            by_opening.setdefault(opening, []).append(vocabulary)
    return by_opening
