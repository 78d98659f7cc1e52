"""What `discover` groups: whole texts or, where each text speaks of several things, passages."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from handful.core.arrays import Floats, unit
from handful.core.cutting import passage_spans
from handful.core.language import PERHAPS_FOREIGN, foreign_share, foreignness
from handful.insight.words import INNER_WORD, has_meaning, words_in_order

# These were chosen on the development sheets. Texts are cut into passages if they have so many
# clauses on average.
_FEWEST_CLAUSES = 2.8
# They are not cut if a text's clauses share a subject, as in news or support tickets. That is so if
# this share of the clauses are nearest to a sibling, or this share of their siblings are among
# their nearest tenth.
_NEAREST_IS_SIBLING, _SIBLING_IS_NEAR = 0.28, 0.32
_GREETING_SHARE = 0.3  # A clause that is in this share of the texts says nothing about them.
_SAMPLE_TEXTS, _SAMPLE_PASSAGES, _FEWEST_TEXTS = 150, 1500, 30
_INNER_WORD = re.compile(INNER_WORD.pattern + r"\b")
_WORD = re.compile(r"\b[^\W\d_]{2,}\b")
_THINGS = ("product", "help", "place", "day", "result")
_NEARLY_ALWAYS, _MOST_CAPITALS = 0.7, 0.2


def units_of(texts: Sequence[str], read: Callable[[Sequence[str]], Floats]) -> list[dict[str, str]]:
    """For each text, map each of its units, as it is grouped, to that unit as it was written."""
    sample = sorted({*texts})[:: 1 + len(texts) // _SAMPLE_TEXTS]
    names = _proper_names(texts)
    if len(sample) < _FEWEST_TEXTS or not _are_on_several_subjects(sample, names, read):
        return [{text: text} for text in texts]
    return [_passages_of(text, names) or {text: text} for text in texts]


def _are_on_several_subjects(
    texts: Sequence[str], names: set[str], read: Callable[[Sequence[str]], Floats]
) -> bool:
    passages = [(at, each) for at, text in enumerate(texts) for each in _passages_of(text, names)]
    uses = Counter(each for _, each in passages)
    passages = [(at, each) for at, each in passages if uses[each] <= _GREETING_SHARE * len(texts)]
    if len(passages) < _FEWEST_CLAUSES * len(texts):
        return False
    owners, sample = zip(*passages[:_SAMPLE_PASSAGES], strict=True)
    vectors = read(sample)
    vectors = unit(vectors - vectors.mean(axis=0))
    cosines = vectors @ vectors.T
    np.fill_diagonal(cosines, -1)
    is_sibling = np.equal.outer(owners, owners) & ~np.eye(len(owners), dtype=bool)
    nearest = is_sibling[np.arange(len(owners)), cosines.argmax(axis=1)]
    near = (cosines > np.quantile(cosines, 0.9, axis=1, keepdims=True))[is_sibling]
    return bool(nearest.mean() < _NEAREST_IS_SIBLING and near.mean() < _SIBLING_IS_NEAR)


def _passages_of(text: str, names: set[str]) -> dict[str, str]:
    """Map each passage without its names to the passage as written.

    Without its names, a passage is grouped as being about the view and not about Paris.
    """
    passages = {}
    for start, end in passage_spans(text, "clauses"):
        written = text[start:end]
        bare = _WORD.sub(lambda word: "" if word[0].casefold() in names else word[0], written)
        if any(map(has_meaning, words_in_order(bare))):
            passages[written if bare == written else " ".join(bare.split())] = written
    return passages


def _proper_names(texts: Sequence[str]) -> set[str]:
    """Find the words that nearly always have a capital inside a sentence."""
    capitals, uses = Counter[str](), Counter[str]()
    for words in map(_INNER_WORD.findall, texts):
        capitalised = [word.casefold() for word in words if word.istitle()]
        # German gives every noun a capital, and a headline every word.
        if len(capitalised) <= 1 + _MOST_CAPITALS * len(words):
            capitals.update(capitalised)
            uses.update(word.casefold() for word in words)
    return {word for word, count in capitals.items() if count >= _NEARLY_ALWAYS * uses[word]}


def praise_direction(read: Callable[[Sequence[str]], Floats]) -> Floats:
    """Return the unit vector that points from complaint to praise."""
    praise, complaint = (
        read([f"the {thing} was {word}" for thing in _THINGS for word in words]).mean(axis=0)
        for words in (("good", "great", "excellent"), ("bad", "poor", "terrible"))
    )
    return unit(praise - complaint)


def without_sentiment(vectors: Floats, read: Callable[[Sequence[str]], Floats]) -> Floats:
    """Remove the praise direction, so that praise and complaints about one thing stay together."""
    direction = praise_direction(read)
    return unit(vectors - np.outer((vectors - vectors.mean(axis=0)) @ direction, direction))


def without_language(vectors: Floats, texts: Sequence[str]) -> tuple[Floats, Sequence[str]]:
    """Keep the texts in other languages, among mostly English ones, from forming groups.

    Their vectors are moved in among the others', and their words are left out.
    """
    if not 0 < foreign_share(texts) < 0.5:
        return vectors, texts
    is_foreign, moved = foreignness(texts) > PERHAPS_FOREIGN, vectors.copy()
    moved[is_foreign] += vectors[~is_foreign].mean(axis=0) - vectors[is_foreign].mean(axis=0)
    return unit(moved), ["" if foreign else t for t, foreign in zip(texts, is_foreign, strict=True)]
