"""Texts without their senders and addressees, whose names would otherwise form groups."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from handful.core.arrays import Floats, unit
from handful.core.email import FAREWELLS, without_trimmings
from handful.insight.words import INNER_WORD

_ADDRESS = re.compile(r"(?:https?://|www\.)\S+|(?<![\w.%+-])[\w.%+-]{1,64}@[\w-]+(?:\.[\w-]+)+")
_HANDLE = re.compile(r"(?:\bRT )?(?<!\w)[@＠](\w+):?")
_WORD = re.compile(r"#?([^\W\d_]{2,})(?:['’]s)?\b")
_HASHTAG = re.compile(r"#(\w{1,60})(?:['’]s\b)?")
_CAMEL_CASE_WORD = re.compile(r"[A-Z][a-z]{3,}")
# An export may have put a whole message on one line.
_RUN_IN_SIGNATURE = re.compile(rf"(?<=[.!?]) +((?:{FAREWELLS}),|--|(?=Sent from my ))", re.I)
_MOST_NAME_WORDS = 4  # A cell with more words than this is not taken for a name.
_FEWEST_WORDS_LEFT = 6  # A common last line is kept unless so many words come before it.
_SHORTEST_NAME, _MOST_CHARACTERS = 4, 20_000
# A handle or a last line is common in this share of the texts, and in at least so many.
_COMMON_SHARE, _FEWEST_COMMON = 0.005, 4
_MANY_CHANGED, _SAMPLE_SIZE, _RIDGE = 3000, 1000, 1.0


def bare_texts(texts: Sequence[str], cells: Iterable[str] = ()) -> list[str]:
    """Remove links, handles, signatures, and any names found in the other columns' `cells`."""
    bare = [_without_signature(text[:_MOST_CHARACTERS]) for text in texts]
    least = max(_FEWEST_COMMON, _COMMON_SHARE * len(texts))
    bare = _without_common_endings(bare, least)
    bare = [_ADDRESS.sub(" ", text) for text in bare]
    handles = Counter(handle for text in bare for handle in {*_HANDLE.findall(text)})
    bare = [_HANDLE.sub(" ", text) for text in bare]
    values = [words for words in map(str.split, {*cells}) if 0 < len(words) <= _MOST_NAME_WORDS]
    names = _find_names(bare, values, [name for name in handles if handles[name] >= least])
    bare = _without_hashtags(bare, {*names, *("".join(words).casefold() for words in values)})

    def without_name(word: re.Match[str]) -> str:
        return "" if word[1].casefold() in names else word[0]

    if names:
        bare = [_WORD.sub(without_name, text) for text in bare]
    # A text that lost nothing keeps its spacing, so that its cached vector can be used.
    pairs = zip(texts, map(str.split, bare), strict=True)
    return [text if words == text.split() else " ".join(words) for text, words in pairs]


def _without_signature(text: str) -> str:
    return without_trimmings(_RUN_IN_SIGNATURE.sub(r"\n\1\n", text))


def _without_common_endings(texts: Sequence[str], least: float) -> list[str]:
    """Remove the last lines that at least `least` texts share, such as a disclaimer."""
    split = [text.split("\n") for text in texts]
    counts = Counter(line for lines in split for line in {*lines[1:]})
    for lines in split:
        while counts[lines[-1]] >= least:
            if len(" ".join(lines[:-1]).split()) < _FEWEST_WORDS_LEFT:
                break
            lines.pop()
    return ["\n".join(lines) for lines in split]


def _without_hashtags(texts: Sequence[str], names: set[str]) -> list[str]:
    """Remove the hashtags that begin or end with a name, as #AcmeFail and #NeverAcme do."""

    def without_name(tag: re.Match[str]) -> str:
        word = tag[1].casefold()
        ends = (end for n in range(_SHORTEST_NAME, len(word) + 1) for end in (word[:n], word[-n:]))
        return tag[0] if names.isdisjoint(ends) else ""

    return [_HASHTAG.sub(without_name, text) for text in texts]


def _find_names(
    texts: Sequence[str], values: Sequence[Sequence[str]], handles: Sequence[str]
) -> set[str]:
    """Return the names among the cells' `values` and the common `handles`, case-folded.

    A cell may also hold a topic, such as "Refund". So a word counts as a name only if the texts
    usually capitalise it in the middle of a sentence.
    """
    wholes = {"".join(words).casefold() for words in values}
    parts = {word.casefold() for words in values for word in words}
    parts |= {word.casefold() for handle in handles for word in _CAMEL_CASE_WORD.findall(handle)}
    if not (parts or handles):
        return set()
    inner_words = Counter(word for text in texts for word in INNER_WORD.findall(text))
    capital_excess = Counter[str]()
    for word, count in inner_words.items():
        capital_excess[word.casefold()] += -count if word.islower() else count
    names = {word for word in wholes | parts if capital_excess[word] > 0}
    if all(text == text.lower() for text in texts):  # Capitals cannot mark the names here.
        names = wholes
    return names | {handle.casefold() for handle in handles}


def read_bare(
    bare: Sequence[str], written: Sequence[str], read: Callable[[Sequence[str]], Floats]
) -> Floats:
    """Return unit vectors [T, d] for the bare forms of some texts.

    Other commands read the texts as they were written, and share those vectors through the cache.
    So where many texts differ, only a sample is read bare. A ridge regression on that sample
    predicts how the other texts' vectors would change.
    """
    changed = np.flatnonzero([one != other for one, other in zip(bare, written, strict=True)])
    if len(changed) < _MANY_CHANGED:
        return read(bare)
    sample = changed[np.linspace(0, len(changed) - 1, _SAMPLE_SIZE).astype(int)]
    vectors, exact = read(written), read([bare[at] for at in sample])
    centre, shifts = vectors[sample].mean(axis=0), exact - vectors[sample]
    inputs = vectors[sample] - centre
    penalty = _RIDGE * np.square(inputs).sum(axis=1).mean() * np.eye(len(centre))
    weights = np.linalg.solve(inputs.T @ inputs + penalty, inputs.T @ shifts).astype("f4")
    vectors[changed] += (vectors[changed] - centre) @ weights + shifts.mean(axis=0)
    return unit(vectors)
