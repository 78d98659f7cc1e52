"""The words of a text, as a person would point at them."""

import re
from itertools import pairwise

# Chinese and Japanese have no spaces, so there two characters count as a word.
_WORD = re.compile(
    r"[\u3040-\u9fff]{1,2}|(?:(?![\u3040-\u9fff])[\w\u0300-\u036f\u0900-\u0dff]|(?<=\w)['’](?=\w))+"
)
_CHARACTERS = 2000  # more than most encoders read


def words_of(text: str) -> list[str]:
    """Distinct, in lower case, and in order."""
    return list(dict.fromkeys(word.lower() for word in _WORD.findall(text[:_CHARACTERS])))


def without_word(text: str, word: str) -> str:
    return (
        _WORD.sub(lambda found: "" if found[0].lower() == word else found[0], text[:_CHARACTERS])
        + text[_CHARACTERS:]
    )


def terms_of(text: str) -> list[str]:
    """The distinct words and pairs of words that could name a topic."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    found = [word.lower() for word in _WORD.findall(text[:_CHARACTERS])]
    words = [w if len(w) > 1 and w.isalpha() and w not in ENGLISH_STOP_WORDS else "" for w in found]
    pairs = (f"{one} {other}" for one, other in pairwise(words) if one and other and one < "\u3040")
    return list(dict.fromkeys([*filter(None, words), *pairs]))
