"""Naming groups of texts by the phrases that their writers use."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import cache
from itertools import chain, count

import numpy as np

from handful.core.arrays import Floats, Indices, unit
from handful.insight.words import has_meaning, is_spaced, words_in_order

_CLAUSE = re.compile(r"[.,;:!?()\[\]\"“”…|/\n。、，！？]+|\s-+\s")
_MOST_TEXTS, _MOST_CHARACTERS, _CANDIDATES, _MOST_WORDS = 600, 1000, 15, 3
_COMMON_SHARE = 0.4  # A group keeps using a phrase that is in this share of its texts.
_NEARLY_ALWAYS, _PARTICLES = 0.7, ("up", "out", "off")
_LEAST_LIFT = 2.0  # how much commoner a telling phrase is in its group than in all texts
# A phrase's merit is its nearness in meaning to the group, times its weight to this power. A phrase
# of several words says more than one word does, so its merit is multiplied by the bonus.
_WEIGHT_POWER, _PHRASE_BONUS = 0.3, 1.6


class Phrases:
    """Ranks phrases as names for groups of texts. `read` embeds a phrase like the `vectors`."""

    def __init__(
        self, texts: Sequence[str], vectors: Floats, read: Callable[[Sequence[str]], Floats]
    ) -> None:
        self._vectors, self._read = vectors, read
        self._row_phrases = cache(lambda row: _phrases_of(texts[row]))

    def rank(self, groups: Sequence[Indices], wanted: Sequence[int]) -> list[list[str]]:
        """Return, for each `wanted` group, the phrases that tell it from the others, best first."""
        shares, overall = [*map(self._shares, groups)], Counter[str]()
        total = sum(map(len, groups))
        for rows, group_shares in zip(groups, shares, strict=True):
            overall.update(
                {phrase: share * len(rows) / total for phrase, share in group_shares.items()}
            )
        least = min(_LEAST_LIFT, 1 + len(groups) / 8)
        weights = [_telling_phrases(shares[at], overall, least) for at in wanted]
        if not (phrases := sorted({phrase for candidates in weights for phrase in candidates})):
            return [[] for _ in wanted]
        means = np.array([self._vectors[rows].mean(axis=0) for rows in groups])
        embedded = self._read(phrases)
        cosines = unit(embedded - embedded.mean(axis=0)) @ unit(means - means.mean(axis=0)).T
        nearness = dict(zip(phrases, cosines.clip(0.01), strict=True))

        def merit(phrase: str, weight: float, group: int) -> float:
            bonus = _PHRASE_BONUS if " " in phrase else 1.0
            return float(weight**_WEIGHT_POWER * nearness[phrase][group] * bonus)

        return [
            sorted(candidates, key=lambda phrase: -merit(phrase, candidates[phrase], at))
            for at, candidates in zip(wanted, weights, strict=True)
        ]

    def find_shared(
        self, groups: Sequence[Indices], taken: Collection[str]
    ) -> tuple[str, list[int]] | None:
        """Return the phrase that the most groups keep using, and the indices of those groups."""
        if len(groups) < 2:
            return None
        users = defaultdict[str, list[int]](list)
        for at, shares in enumerate(map(self._shares, groups)):
            for phrase in (p for p, share in shares.items() if share >= _COMMON_SHARE):
                users[phrase].append(at)
        free = [p for p in sorted(users) if len(users[p]) > 1 and p.removesuffix("s") not in taken]
        best = max(free, key=lambda each: (len(users[each]), len(each)), default=None)
        return None if best is None else (best, users[best])

    def _shares(self, rows: Indices) -> dict[str, float]:
        """Map each repeated phrase to the share of the rows that use it, from a sample of them."""
        sample = rows[:: 1 + len(rows) // _MOST_TEXTS].tolist()
        counts = Counter(phrase for row in sample for phrase in self._row_phrases(row))
        return {p: n / len(sample) for p, n in counts.items() if n >= min(2, len(sample))}


def choose_name(ranked: Sequence[str], taken: Collection[str]) -> str:
    """Return the best phrase that is not `taken`, preferring one that is unlike any taken name."""
    spaced = [f" {name} " for name in taken if " " in name]
    stems = {name.removesuffix("s") for name in taken}

    def is_distinct(phrase: str) -> bool:
        overlaps = any(f" {phrase} " in name or name in f" {phrase} " for name in spaced)
        return not overlaps and phrase.removesuffix("s") not in stems

    distinct = filter(is_distinct, ranked)
    numbered = (f"group {number}" for number in count(1))
    return next(name for name in chain(distinct, ranked, numbered) if name not in taken)


def _telling_phrases(
    shares: dict[str, float], overall: Counter[str], least: float
) -> dict[str, float]:
    """Map a group's most telling single words, and as many longer phrases, to their weights."""
    lifts = {phrase: share / overall[phrase] for phrase, share in shares.items()}
    weights = {p: shares[p] * math.log(lift) for p, lift in lifts.items() if lift >= least}
    weights = weights or dict(shares)  # A group of leftovers may have no phrase of its own.
    for phrase in [*weights]:  # Drop "poor customer" if it is a piece of "poor customer service".
        for piece in phrase.partition(" ")[2], phrase.rpartition(" ")[0]:
            if piece in weights and shares[phrase] >= _NEARLY_ALWAYS * shares[piece]:
                del weights[piece]
    best = sorted(weights, key=lambda phrase: -weights[phrase])
    words = [phrase for phrase in best if " " not in phrase][:_CANDIDATES]
    longer = [phrase for phrase in best if " " in phrase][:_CANDIDATES]
    return {phrase: weights[phrase] for phrase in words + longer}


def _phrases_of(text: str) -> list[str]:
    """Return a text's distinct phrases of up to three words.

    None starts or ends with a function word, except a verb with its particle, as in "top up".
    """
    phrases = dict[str, None]()
    for clause in _CLAUSE.split(text[:_MOST_CHARACTERS]):
        words = words_in_order(clause)
        is_meaningful = [*map(has_meaning, words)]
        for start, first in enumerate(words):
            if not is_meaningful[start]:
                continue
            longest = _MOST_WORDS if is_spaced(first) else 1
            for end in range(start, min(start + longest, len(words))):
                if not words[end].isalpha():
                    break
                is_complete = is_meaningful[end] or (end == start + 1 and words[end] in _PARTICLES)
                if is_complete and (end == start or words[end] != first):
                    phrases[" ".join(words[start : end + 1])] = None
    return [*phrases]
