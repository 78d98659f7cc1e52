"""The words of a text, as a person would point at them."""

import re
from collections.abc import Sequence
from functools import cache
from itertools import pairwise

# Chinese and Japanese have no spaces, so there two characters count as a word.
_WORD = re.compile(
    r"[\u3040-\u9fff]{1,2}|(?:(?![\u3040-\u9fff])[\w\u0300-\u036f\u0900-\u0dff]|(?<=\w)['’](?=\w))+"
)
_CHARACTERS = 2000  # more than most encoders read
_TERMS = 6
# scikit-learn lists these with the function words.
_TOPICS = "top amount bill call fire interest move name system empty full"
_CHATTER = """did does doing got getting just like really want need know going way guys hey hi hello
    dont im ive cant let said told says make use used using tell pls plz lol ok okay yes
    able tried trying maybe sure ago actually guess think thing things truly absolutely honestly
    definitely totally simply genuinely"""


def words_in_order(text: str) -> list[str]:
    """In lower case."""
    return _WORD.findall(text[:_CHARACTERS].lower())


def words_of(text: str) -> list[str]:
    """Distinct, in lower case, and in order."""
    return list(dict.fromkeys(word.lower() for word in _WORD.findall(text[:_CHARACTERS])))


def without_word(text: str, word: str) -> str:
    start, rest = text[:_CHARACTERS], text[_CHARACTERS:]
    return _WORD.sub(lambda match: "" if match[0].lower() == word else match[0], start) + rest


def terms_of(text: str) -> list[str]:
    """The distinct words and pairs of words that could name a topic."""
    words = [word * has_meaning(word) for word in words_in_order(text)]
    pairs = (f"{one} {other}" for one, other in pairwise(words) if one and other and one < "\u3040")
    return list(dict.fromkeys([*filter(None, words), *pairs]))


def distinct_terms(terms: Sequence[str]) -> list[str]:
    """Without those that repeat a word of an earlier one, or its plural."""
    kept: list[str] = []
    stems: set[str] = set()
    for term in terms:
        if stems.isdisjoint(own := {word.removesuffix("s")[:6] for word in term.split()}):
            kept.append(term)
            stems |= own
    return kept[:_TERMS]


def has_meaning(word: str) -> bool:
    """Whether a word in lower case says something of a topic by itself. "xxxx" does not."""
    return len({*word}) > 1 and word.isalpha() and word not in _function_words()


@cache
def _function_words() -> frozenset[str]:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    return frozenset({*ENGLISH_STOP_WORDS, *_CHATTER.split()} - {*_TOPICS.split()})
