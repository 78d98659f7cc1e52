"""Naming groups of texts by the phrases that their writers use."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import cache
from itertools import chain, count

import numpy as np

from handful.core.arrays import Floats, Indices, unit
from handful.insight.words import has_meaning, words_in_order

_CLAUSE = re.compile(r"[.,;:!?()\[\]\"“”…|/\n。、，！？]+|\s-+\s")
_READ, _CHARACTERS, _CANDIDATES, _LONGEST = 600, 1000, 15, 3
_COMMON = 0.4  # as a share of a group's texts
_NEARLY_ALWAYS, _PARTICLES = 0.7, ("up", "out", "off")
_LEAST_LIFT = 2.0  # how much commoner a telling phrase is in its group than in all texts
# Beside its nearness in meaning, how common a phrase is counts with this power. One of several
# words says more, and is worth so many single words.
_COMMONNESS, _LONGER = 0.3, 1.6


class Phrases:
    """Of the texts, whose unit `vectors` say which phrases are nearest in meaning to a group."""

    def __init__(
        self, texts: Sequence[str], vectors: Floats, read: Callable[[Sequence[str]], Floats]
    ) -> None:
        self._vectors, self._read = vectors, read
        self._in_row = cache(lambda row: _phrases_of(texts[row]))

    def rank(self, groups: Sequence[Indices], wanted: Sequence[int]) -> list[list[str]]:
        """For each `wanted` one of the groups, the phrases that tell it from the others."""
        shares, overall = [*map(self._shares, groups)], Counter[str]()
        total = sum(map(len, groups))
        for rows, own in zip(groups, shares, strict=True):
            overall.update({phrase: share * len(rows) / total for phrase, share in own.items()})
        least = min(_LEAST_LIFT, 1 + len(groups) / 8)
        weights = [_telling_phrases(shares[at], overall, least) for at in wanted]
        if not (phrases := sorted({phrase for own in weights for phrase in own})):
            return [[] for _ in wanted]
        means = np.array([self._vectors[rows].mean(axis=0) for rows in groups])
        read = self._read(phrases)
        cosines = unit(read - read.mean(axis=0)) @ unit(means - means.mean(axis=0)).T
        nearness = dict(zip(phrases, cosines.clip(0.01), strict=True))

        def merit(phrase: str, weight: float, group: int) -> float:
            return float(weight**_COMMONNESS * nearness[phrase][group] * _LONGER ** (" " in phrase))

        return [
            sorted(own, key=lambda phrase: -merit(phrase, own[phrase], at))
            for at, own in zip(wanted, weights, strict=True)
        ]

    def find_shared(
        self, groups: Sequence[Indices], taken: Collection[str]
    ) -> tuple[str, list[int]] | None:
        """Return the phrase that the most of these groups keep using, with the places of those."""
        users = defaultdict[str, list[int]](list)
        for at, shares in enumerate(map(self._shares, groups) if len(groups) > 1 else ()):
            for phrase in (p for p, share in shares.items() if share >= _COMMON):
                users[phrase].append(at)
        free = [p for p in sorted(users) if len(users[p]) > 1 and p.removesuffix("s") not in taken]
        best = max(free, key=lambda each: (len(users[each]), len(each)), default=None)
        return None if best is None else (best, users[best])

    def _shares(self, rows: Indices) -> dict[str, float]:
        sample = rows[:: 1 + len(rows) // _READ].tolist()
        counts = Counter(phrase for row in sample for phrase in self._in_row(row))
        return {p: n / len(sample) for p, n in counts.items() if n >= min(2, len(sample))}


def choose_name(ranked: Sequence[str], taken: Collection[str]) -> str:
    """The best phrase that is not `taken`, and neither lies within a taken one nor holds one."""
    spaced = [f" {name} " for name in taken if " " in name]
    stems = {name.removesuffix("s") for name in taken}
    apart = (p for p in ranked if not any(f" {p} " in own or own in f" {p} " for own in spaced))
    apart = (phrase for phrase in apart if phrase.removesuffix("s") not in stems)
    numbered = (f"group {number}" for number in count(1))
    return next(name for name in chain(apart, ranked, numbered) if name not in taken)


def _telling_phrases(
    shares: dict[str, float], overall: Counter[str], least: float
) -> dict[str, float]:
    """The best single words, and as many longer phrases."""
    lifts = {phrase: share / overall[phrase] for phrase, share in shares.items()}
    weights = {p: shares[p] * math.log(lift) for p, lift in lifts.items() if lift >= least}
    weights = weights or dict(shares)  # a group of leftovers may have nothing to itself
    for phrase in [*weights]:  # "poor customer" is only a piece of "poor customer service"
        for piece in phrase.partition(" ")[2], phrase.rpartition(" ")[0]:
            if piece in weights and shares[phrase] >= _NEARLY_ALWAYS * shares[piece]:
                del weights[piece]
    best = sorted(weights, key=lambda phrase: -weights[phrase])
    kinds = ([p for p in best if (" " in p) == is_long][:_CANDIDATES] for is_long in (False, True))
    return {phrase: weights[phrase] for phrase in chain(*kinds)}


def _phrases_of(text: str) -> list[str]:
    """None starts or ends with a function word, unless as in "top up"."""
    found = dict[str, None]()
    for clause in _CLAUSE.split(text[:_CHARACTERS]):
        words = words_in_order(clause)
        means = [*map(has_meaning, words)]
        for start, first in enumerate(words):
            longest = _LONGEST if first < "\u3040" else 1  # there, a word is two characters
            for end in range(start, min(start + longest, len(words)) * means[start]):
                if not words[end].isalpha():
                    break
                is_complete = means[end] or (end == start + 1 and words[end] in _PARTICLES)
                if is_complete and (end == start or words[end] != first):
                    found[" ".join(words[start : end + 1])] = None
    return [*found]
