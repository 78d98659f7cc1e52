"""Telling English texts from those that an English encoder cannot read."""

import re
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache

import numpy as np
from tokenizers import Tokenizer

from handful.core.arrays import Floats
from handful.core.checkpoint import Checkpoint
from handful.core.entities import unmarked

# A text's foreignness is the lead of its likeliest other language over English, in log-likelihood.
# The thresholds below were chosen on the development sheets.
PERHAPS_FOREIGN = 0.0  # The text goes to any second encoder, which costs an English text little.
CLEARLY_FOREIGN = 20.0  # An English-only model treats the text as unreadable.
_SURELY_FOREIGN = 30.0  # The text counts towards a download, which slang or names must not start.
# Short texts give little evidence, so the share of their letters that are in words unknown to the
# encoder adds to it.
_UNKNOWN_WEIGHT = 30.0
_USUAL_UNKNOWN = 0.45  # An English text may have this share, so only the excess counts as foreign.
_FEW_UNKNOWN = 0.15  # A text with no more than this share is taken to be English.
# With this share of foreign examples, even an English encoder learns something of their words.
_TAUGHT_SHARE = 0.2
_SAMPLE, _CHARACTERS, _FEWEST_WORDS = 3000, 400, 3
# If an encoder's card names no language, these vocabulary sizes show that it is English.
_ENGLISH_VOCABULARIES = frozenset({28996, 30522, 30527, 50265, 50368})

_ONLY_ENGLISH = "the|and|you|your|with|this|that|have|they|were|very|not|what|from|would|been"
# With a capital, most of the words above could begin a name, such as a hotel's. These hardly do.
_OPENERS = "What|Why|How|Where|Would|They|This"
_ENGLISH_WORD = re.compile(rf"^(?:{_OPENERS}) [a-z]|\b(?:{_ONLY_ENGLISH})\b")
_USUAL_WORD = re.compile(rf"\b(?:{_ONLY_ENGLISH}|is|in|of|to|it|was|for|my|at|on|by|are|we)\b")
_NO_LANGUAGE = re.compile(r"https?://\S+|\S*@\S+|#\w+|\b([A-Za-z])\1{2,}\b")
_WORD = re.compile(r"[^\W\d_]+")


def reads_only_english(checkpoint: Checkpoint) -> bool:
    if checkpoint.second is not None:
        return False
    config = checkpoint.config
    if config.languages:
        return [*config.languages] == ["en"]
    # A relation's markers are added after the published vocabulary.
    vocabulary_size = config.first_marker or checkpoint.architecture.get("vocab_size", 0)
    return vocabulary_size in _ENGLISH_VOCABULARIES


def is_english_only(checkpoint: Checkpoint, examples: Iterable[str]) -> bool:
    """Return whether neither a model's encoder nor its examples know any other language."""
    return reads_only_english(checkpoint) and foreign_share(examples) < _TAUGHT_SHARE


def foreign_share(texts: Iterable[str]) -> float:
    """Return the share of the distinct texts that are surely not English."""
    distinct = sorted({text for text in texts if text.strip()})
    sample = distinct[:: 1 + len(distinct) // _SAMPLE]
    foreign = int((foreignness(sample) > _SURELY_FOREIGN).sum())
    fewest = 2 if len(sample) > 2 else 1  # One foreign text among others may only be a name.
    return foreign / len(sample) if foreign >= fewest else 0.0


def foreignness(texts: Sequence[str], checkpoint: Checkpoint | None = None) -> Floats:
    """Return each text's foreignness [T], which is minus infinity if it is plainly English.

    An English encoder's `checkpoint` sharpens the scores of short texts.
    """
    scores = np.full(len(texts), -np.inf)
    for row, text in enumerate(texts):
        opening = text[:_CHARACTERS]
        if _is_plainly_english(opening):
            continue
        words = tuple(_WORD.findall(_NO_LANGUAGE.sub(" ", unmarked(opening))))
        if not words:
            continue
        unknown = _unknown_share(words, _vocabulary(checkpoint.tokenizer)) if checkpoint else None
        if unknown is None:
            scores[row] = _lead_over_english(words)
        elif unknown > _FEW_UNKNOWN:
            # One or two unknown words may only be misspelt.
            weight = _UNKNOWN_WEIGHT * min(1.0, (len(words) - 1) / _FEWEST_WORDS)
            scores[row] = _lead_over_english(words) + weight * (unknown - _USUAL_UNKNOWN)
    return scores


def _is_plainly_english(text: str) -> bool:
    """Look for common English words, which is far quicker than identifying the language."""
    if not _ENGLISH_WORD.search(text):
        return False
    return text.isascii() or len({*_USUAL_WORD.findall(text)}) >= _FEWEST_WORDS


@lru_cache(_SAMPLE)  # A fit asks about the same texts more than once.
def _lead_over_english(words: tuple[str, ...]) -> float:
    from py3langid import rank

    # Names of people and places are in any language, so they are left out where others remain.
    common = [word for word in words if not word.istitle()]
    scores = dict(rank(" ".join(common if len(common) >= _FEWEST_WORDS else words).lower()))
    english = scores.pop("en")
    return float(max(scores.values()) - english)


def _unknown_share(words: Sequence[str], vocabulary: Collection[str]) -> float:
    """Return the share of the letters that are in words outside the vocabulary."""
    unknown = (word for word in words if word.lower() not in vocabulary)
    return sum(map(len, unknown)) / sum(map(len, words))


@lru_cache(2)
def _vocabulary(tokenizer: str) -> frozenset[str]:
    """Return the English words that are one token each."""
    tokens = (token.lstrip("Ġ▁").lower() for token in Tokenizer.from_str(tokenizer).get_vocab())
    return frozenset(filter(str.isascii, tokens))
