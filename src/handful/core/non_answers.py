"""Texts that say nothing, such as "n/a", "." and "None that I can think of". They have no topic."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

import numpy as np

from handful.core.embedded import text_key
from handful.core.emoji import has_emoji
from handful.core.empty_words import plain_words, readings

# A placeholder is a tool's word for a skipped question, and a filler is a person's. A refusal, such
# as "Nothing", is an answer to some questions.
Kind = Literal["placeholder", "filler", "refusal"]

_EMOTICON = re.compile(r"[:;=]['’]?-?[()/|]|\^_*\^")
# A non-answer is at most this long. The characters leave room for a row of dots or dashes.
_LONGEST, _MOST_WORDS = 200, 16
_CODE = re.compile(r"[\[(<{][^\])>}]+[\])>}]|-\d{1,4}|9{2,4}|[A-Za-z]+(_[A-Za-z]+)+")
# A text is repeated if it fills so many rows, this share of them, and so many times the median.
_FEWEST_REPEATS, _REPEATED_SHARE, _TIMES_USUAL = 5, 0.02, 3


def kind_of(text: str) -> Kind | None:
    """Return the kind of a text that says nothing, and None for an answer."""
    text = text.strip()
    if len(text) > _LONGEST or text.count(" ") > _MOST_WORDS + text.count("."):
        return None
    return _kind_of_short(text)


@lru_cache(8192)  # Scoring and then the warnings ask about each text of a chunk.
def _kind_of_short(text: str) -> Kind | None:
    kind: Kind | None = None
    words = plain_words(text)
    # The parts, and the ways in which they add up to a non-answer, are in empty_words.toml.
    for parts in readings(words) if words else [{"skip"}]:
        if parts >= {"say", "fault"}:
            continue
        if "skip" in parts or ("say" in parts and parts & {"none", "not"}):
            kind = kind or "filler"
        elif "none" in parts or ("not" in parts and parts & {"thing", "fault"}):
            kind = "refusal"
    return kind if kind and not (has_emoji(text) or _EMOTICON.search(text)) else None


def says_nothing(text: str) -> bool:
    """Return whether a text is empty or a non-answer."""
    return kind_of(text) is not None


def _wording_key(text: str) -> str:
    """Hash a text, without its case and punctuation, so that a saved model holds none."""
    return text_key(" ".join(plain_words(text[:_LONGEST])) or text.strip())[:8].hex()


@dataclass(frozen=True)
class Overrules:
    """Texts whose kind is fixed, whatever their words say. Each is known only by a hash."""

    kinds: tuple[tuple[str, Kind | None], ...] = ()
    most_words: int = 0  # The length of the longest one, so that longer texts need not be hashed.

    @classmethod
    def of(cls, texts: Collection[str], kind: Kind | None) -> "Overrules":
        most_words = max((len(text.split()) for text in texts), default=0)
        return cls() | cls(tuple((_wording_key(text), kind) for text in texts), most_words)

    @classmethod
    def asked(cls, non_answers: Collection[str], answers: Collection[str]) -> "Overrules":
        """Make the overrules for the texts that a user called non-answers and real answers."""
        return cls.of(non_answers, "placeholder") | cls.of(answers, None)

    def __or__(self, later: "Overrules") -> "Overrules":
        kinds = sorted(dict([*self.kinds, *later.kinds]).items(), key=lambda pair: pair[0])
        return Overrules(tuple(kinds), max(self.most_words, later.most_words))

    def decides(self, text: str) -> bool:
        """Return whether this text's kind is fixed here."""
        # Another spelling may have a few more spaces.
        is_short = self.kinds and text.count(" ") <= self.most_words + 1 and text.strip()
        return bool(is_short) and _wording_key(text) in self._by_key

    def kind_of(self, text: str) -> Kind | None:
        return self._by_key[_wording_key(text)] if self.decides(text) else kind_of(text)

    def sets_aside(self, text: str) -> bool:
        """Return whether this text is fixed here as a non-answer."""
        return self.decides(text) and self.kind_of(text) is not None

    def silent_rows(self, texts: Sequence[str]) -> list[int]:
        """Return the positions of the texts that say nothing."""
        return [row for row, text in enumerate(texts) if self.kind_of(text)]

    @cached_property
    def _by_key(self) -> dict[str, Kind | None]:
        return dict(self.kinds)


def repeated_texts(texts: Iterable[str]) -> dict[str, int]:
    """Count the rows of the short texts that are far commoner than others, the commonest first."""
    counts = Counter(filter(None, texts))
    usual = float(np.median([*counts.values()])) if counts else 0
    fewest = max(_FEWEST_REPEATS, _REPEATED_SHARE * counts.total(), _TIMES_USUAL * usual)
    repeated = [text for text, rows in counts.items() if rows >= fewest and len(text) <= _LONGEST]
    return {text: counts[text] for text in sorted(repeated, key=lambda text: (-counts[text], text))}


def plain_placeholders(repeated: Iterable[str]) -> Overrules:
    """Set aside the repeated texts that are fillers, or that have the form of a tool's code."""
    plain = [text for text in repeated if kind_of(text) == "filler" or _CODE.fullmatch(text)]
    return Overrules.of(plain, "placeholder")
