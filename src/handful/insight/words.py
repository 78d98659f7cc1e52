"""Splitting a text into words, and telling which of them could name a topic."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

# Chinese and Japanese have no spaces, so there two characters count as a word.
_WORD = re.compile(
    r"[\u3040-\u9fff]{1,2}|(?:(?![\u3040-\u9fff])[\w\u0300-\u036f\u0900-\u0dff]|(?<=\w)['’](?=\w))+"
)
# This matches a word in the middle of a sentence, where a capital suggests a name.
INNER_WORD = re.compile(r"(?<=[\w,] )[^\W\d_]{2,}")
_CHARACTERS = 2000  # more than most encoders read
_MOST_TERMS = 6
# scikit-learn lists these as stop words, but they can name a topic.
_TOPICS = "top amount bill call fire interest move name system empty full"
_CHATTER = """did does doing got getting just like really want need know going way guys hey hi hello
    dont im ive cant let said told says make use used using tell pls plz lol ok okay yes
    able tried trying maybe sure ago actually guess think thing things truly absolutely honestly
    definitely totally simply genuinely"""


def words_in_order(text: str) -> list[str]:
    """Return a text's words in lower case."""
    return _WORD.findall(text[:_CHARACTERS].lower())


def words_of(text: str) -> list[str]:
    """Return a text's distinct words in lower case, in order."""
    return list(dict.fromkeys(word.lower() for word in _WORD.findall(text[:_CHARACTERS])))


def without_word(text: str, word: str) -> str:
    start, rest = text[:_CHARACTERS], text[_CHARACTERS:]
    return _WORD.sub(lambda match: "" if match[0].lower() == word else match[0], start) + rest


def terms_of(text: str) -> list[str]:
    """Return the distinct words and pairs of words that could name a topic."""
    words = [word if has_meaning(word) else "" for word in words_in_order(text)]
    pairs = (f"{one} {other}" for one, other in pairwise(words) if one and other and is_spaced(one))
    return list(dict.fromkeys([*filter(None, words), *pairs]))


def is_spaced(word: str) -> bool:
    """Tell whether a word's script puts spaces between words, unlike Chinese and Japanese."""
    return word < "\u3040"


def distinct_terms(terms: Sequence[str]) -> list[str]:
    """Return the first few terms, without any that repeats a word's stem from an earlier one."""
    kept: list[str] = []
    seen: set[str] = set()
    for term in terms:
        stems = {word.removesuffix("s")[:6] for word in term.split()}
        if seen.isdisjoint(stems):
            kept.append(term)
            seen |= stems
    return kept[:_MOST_TERMS]


def has_meaning(word: str) -> bool:
    """Tell whether a word in lower case could name a topic by itself. "xxxx" could not."""
    return len({*word}) > 1 and word.isalpha() and word not in _function_words()


@cache
def _function_words() -> frozenset[str]:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    return frozenset({*ENGLISH_STOP_WORDS, *_CHATTER.split()} - {*_TOPICS.split()})
