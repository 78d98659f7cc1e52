"""The words of a text, as a person would point at them."""

import re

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
