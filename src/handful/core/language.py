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
# These were chosen on the development sheets. From the first, a text goes to a second encoder if
# there is one, which costs an English text little. From the second, it is taken to be foreign.
# From the third, it counts towards a download, which slang and names must not set off.
PERHAPS_FOREIGN, CLEARLY_FOREIGN, _SURELY_FOREIGN = 0.0, 20.0, 30.0
# Short texts give little evidence, so words that the encoder does not know add to it: this much
# for all of a text's letters, counted from the share that an English text may have.
_UNKNOWN_WORDS, _USUAL_UNKNOWN, _FEW_UNKNOWN = 30.0, 0.45, 0.15
# With this share of foreign examples, even an English encoder learns something of their words.
_TAUGHT_SHARE = 0.2
_SAMPLE, _CHARACTERS, _FEWEST_WORDS = 3000, 400, 3
# For an encoder whose card names no language: the sizes of the usual English vocabularies.
_ENGLISH_VOCABULARIES = frozenset({28996, 30522, 30527, 50265, 50368})

_ONLY_ENGLISH = "the|and|you|your|with|this|that|have|they|were|very|not|what|from|would|been"
# With a capital, most of those could begin a name, such as that of a hotel. These hardly do.
_OPENERS = "What|Why|How|Where|Would|They|This"
_ENGLISH_WORD = re.compile(rf"^(?:{_OPENERS}) [a-z]|\b(?:{_ONLY_ENGLISH})\b")
_USUAL_WORD = re.compile(rf"\b(?:{_ONLY_ENGLISH}|is|in|of|to|it|was|for|my|at|on|by|are|we)\b")
_NO_LANGUAGE = re.compile(r"https?://\S+|\S*@\S+|#\w+|\b([A-Za-z])\1{2,}\b")
_WORD = re.compile(r"[^\W\d_]+")


def reads_only_english(checkpoint: Checkpoint) -> bool:
    config = checkpoint.config
    vocabulary = config.first_marker or checkpoint.architecture.get("vocab_size", 0)
    stated = [*config.languages] or ["en"] * (vocabulary in _ENGLISH_VOCABULARIES)
    return stated == ["en"] and checkpoint.second is None


def is_english_only(checkpoint: Checkpoint, examples: Iterable[str]) -> bool:
    """Whether a model knows nothing of other languages, from its encoder or from its examples."""
    return reads_only_english(checkpoint) and foreign_share(examples) < _TAUGHT_SHARE


def foreign_share(texts: Iterable[str]) -> float:
    """Return the share of the texts that are surely not English. One alone may be a name."""
    distinct = sorted({text for text in texts if text.strip()})
    sample = distinct[:: 1 + len(distinct) // _SAMPLE]
    foreign = int((foreignness(sample) > _SURELY_FOREIGN).sum())
    return foreign / len(sample) if foreign > (len(sample) > 2) else 0.0


def foreignness(texts: Sequence[str], checkpoint: Checkpoint | None = None) -> Floats:
    """Score each text [T]. An English encoder's `checkpoint` sharpens the scores of short ones."""
    scores = np.full(len(texts), -np.inf)
    for row, text in enumerate(texts):
        if _is_plainly_english(text := text[:_CHARACTERS]):
            continue
        if not (words := tuple(_WORD.findall(_NO_LANGUAGE.sub(" ", unmarked(text))))):
            continue
        unknown = _unknown_share(words, _vocabulary(checkpoint.tokenizer)) if checkpoint else None
        if unknown is None:
            scores[row] = _lead_over_english(words)
        elif unknown > _FEW_UNKNOWN:
            # One or two unknown words may only be misspelt.
            weight = _UNKNOWN_WORDS * min(1.0, (len(words) - 1) / _FEWEST_WORDS)
            scores[row] = _lead_over_english(words) + weight * (unknown - _USUAL_UNKNOWN)
    return scores


def _is_plainly_english(text: str) -> bool:
    """Most English texts pass this test, which is far quicker than telling their language."""
    if not _ENGLISH_WORD.search(text):
        return False
    return text.isascii() or len({*_USUAL_WORD.findall(text)}) >= _FEWEST_WORDS


@lru_cache(_SAMPLE)  # a fit asks about the same texts more than once
def _lead_over_english(words: tuple[str, ...]) -> float:
    from py3langid import rank

    # Names of people and places are in any language, so they are left out where others remain.
    common = [word for word in words if not word.istitle()]
    scores = dict(rank(" ".join(common if len(common) >= _FEWEST_WORDS else words).lower()))
    english = scores.pop("en")
    return float(max(scores.values()) - english)


def _unknown_share(words: Sequence[str], vocabulary: Collection[str]) -> float:
    unknown = (word for word in words if word.lower() not in vocabulary)
    return sum(map(len, unknown)) / sum(map(len, words))


@lru_cache(2)
def _vocabulary(tokenizer: str) -> frozenset[str]:
    """Return the English words that are one token each."""
    tokens = (token.lstrip("Ġ▁").lower() for token in Tokenizer.from_str(tokenizer).get_vocab())
    return frozenset(filter(str.isascii, tokens))
