"""What a text says, without who sent it or whom it is for. Those would form groups of their own."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from handful.core.arrays import Floats, unit
from handful.core.email import FAREWELLS, without_trimmings

_ADDRESS = re.compile(r"(?:https?://|www\.)\S+|(?<![\w.%+-])[\w.%+-]{1,64}@[\w-]+(?:\.[\w-]+)+")
_HANDLE = re.compile(r"(?:\bRT )?(?<!\w)[@＠](\w+):?")
_WORD = re.compile(r"#?([^\W\d_]{2,})(?:['’]s)?\b")
_INNER_WORD = re.compile(r"(?<=[\w,] )[^\W\d_]{2,}")  # which no sentence starts with
_HASHTAG = re.compile(r"#(\w{1,60})(?:['’]s\b)?")
_HUMP = re.compile(r"[A-Z][a-z]{3,}")
# An export may have put a whole message on one line.
_RUN_IN_SIGNATURE = re.compile(rf"(?<=[.!?]) +((?:{FAREWELLS}),|--|(?=Sent from my ))", re.I)
_NAME_WORDS, _SAID_WORDS, _SHORTEST_NAME, _LONGEST = 4, 6, 4, 20_000
# A handle or a last line is common in this share of the texts, and in at least so many.
_COMMON_SHARE, _FEWEST = 0.005, 4
_MANY_CHANGED, _READ_BARE, _RIDGE = 3000, 1000, 1.0


def bare_texts(texts: Sequence[str], cells: Iterable[str] = ()) -> list[str]:
    """Without links, handles, signatures, and the names among the other columns' `cells`."""
    own = [_without_signature(text[:_LONGEST]) for text in texts]
    least = max(_FEWEST, _COMMON_SHARE * len(texts))
    own = _without_common_endings(own, least)
    own = [_ADDRESS.sub(" ", text) for text in own]
    handles = Counter(handle for text in own for handle in {*_HANDLE.findall(text)})
    own = [_HANDLE.sub(" ", text) for text in own]
    values = [words for cell in {*cells} if 0 < len(words := cell.split()) <= _NAME_WORDS]
    names = _find_names(own, values, [name for name in handles if handles[name] >= least])
    own = _without_hashtags(own, {*names, *("".join(words).casefold() for words in values)})
    if names:
        own = [_WORD.sub(lambda w: "" if w[1].casefold() in names else w[0], text) for text in own]
    # A text that lost nothing keeps its spacing, and so its cached vector.
    pairs = zip(texts, map(str.split, own), strict=True)
    return [old if words == old.split() else " ".join(words) for old, words in pairs]


def _without_signature(text: str) -> str:
    return without_trimmings(_RUN_IN_SIGNATURE.sub(r"\n\1\n", text))


def _without_common_endings(texts: Sequence[str], least: float) -> list[str]:
    """Such as a disclaimer, or a sender's title."""
    split = [text.split("\n") for text in texts]
    counts = Counter(line for lines in split for line in {*lines[1:]})
    for lines in split:
        while counts[lines[-1]] >= least and len(" ".join(lines[:-1]).split()) >= _SAID_WORDS:
            lines.pop()
    return ["\n".join(lines) for lines in split]


def _without_hashtags(texts: Sequence[str], names: set[str]) -> list[str]:
    """Drop those that begin or end with a name, as #AcmeFail and #NeverAcme do."""

    def without_name(tag: re.Match[str]) -> str:
        word = tag[1].casefold()
        ends = (end for n in range(_SHORTEST_NAME, len(word) + 1) for end in (word[:n], word[-n:]))
        return tag[0] if names.isdisjoint(ends) else ""

    return [_HASHTAG.sub(without_name, text) for text in texts]


def _find_names(
    texts: Sequence[str], values: Sequence[Sequence[str]], handles: Sequence[str]
) -> set[str]:
    """A cell may also hold a topic, such as "Refund". A name is what the texts give a capital."""
    wholes = {"".join(words).casefold() for words in values}
    parts = {word.casefold() for words in values for word in words}
    parts |= {hump.casefold() for handle in handles for hump in _HUMP.findall(handle)}
    if not (parts or handles):
        return set()
    written = Counter(word for text in texts for word in _INNER_WORD.findall(text))
    capitals = Counter[str]()
    for word, count in written.items():
        capitals[word.casefold()] += -count if word.islower() else count
    names = {word for word in wholes | parts if capitals[word] > 0}
    if all(text == text.lower() for text in texts):  # then capitals tell nothing
        names = wholes
    return names | {handle.casefold() for handle in handles}


def read_bare(
    bare: Sequence[str], written: Sequence[str], read: Callable[[Sequence[str]], Floats]
) -> Floats:
    """Return unit vectors [T, d] for the bare forms of some texts.

    Other commands read the texts as they were written, and share those vectors through the cache.
    So where many texts differ, only a sample is read bare. A ridge regression on that sample
    predicts how being bare changes the others' vectors.
    """
    changed = np.flatnonzero([one != other for one, other in zip(bare, written, strict=True)])
    if len(changed) < _MANY_CHANGED:
        return read(bare)
    sample = changed[np.linspace(0, len(changed) - 1, _READ_BARE).astype(int)]
    vectors, exact = read(written), read([bare[at] for at in sample])
    centre, shifts = vectors[sample].mean(axis=0), exact - vectors[sample]
    inputs = vectors[sample] - centre
    penalty = _RIDGE * np.square(inputs).sum(axis=1).mean() * np.eye(len(centre))
    weights = np.linalg.solve(inputs.T @ inputs + penalty, inputs.T @ shifts).astype("f4")
    vectors[changed] += (vectors[changed] - centre) @ weights + shifts.mean(axis=0)
    return unit(vectors)
