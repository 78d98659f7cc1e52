"""What is wrong with a set of examples, and what the unlabelled texts hold that they do not."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from handful.core.arrays import Floats
from handful.core.labels import Label
from handful.insight.diagnostics import Diagnostics
from handful.insight.words import words_of

# Two labels overlap if, held out, their examples give each other this much of their probability.
_OVERLAP, _MOST_OVERLAPS, _TELLING_WORDS = 0.15, 10, 5
# An example is suspect if another label is this many times as likely as its own.
_SUSPECT_ODDS = 4.0
_SAME = 0.97  # as a cosine
_FEW, _WEAK_RECALL = 3, 0.5
# Strays form a group when this many lie within this mean cosine distance of each other.
_SMALLEST_GROUP, _GROUP_REACH = 3, 0.72


@dataclass(frozen=True)
class Overlap:
    labels: tuple[Label, Label]
    mistaken: int  # held-out examples of either that were taken for the other
    examples: int
    words: tuple[Sequence[str], Sequence[str]]  # that speak for each against the other


@dataclass(frozen=True)
class Suspect:
    text: str
    label: Label
    likelier: Label
    probability: float


@dataclass(frozen=True)
class Twins:
    texts: tuple[str, str]
    labels: tuple[Label, Label]


@dataclass(frozen=True)
class Need:
    label: Label
    examples: int
    recognised: int | None  # how many of them were, when held out


@dataclass(frozen=True)
class Group:
    size: int
    words: Sequence[str]
    texts: Sequence[str]  # the most typical first


def overlaps(diagnostics: Diagnostics) -> list[Overlap]:
    held, labels, counts = (
        diagnostics.held_out,
        diagnostics.examples.labels,
        diagnostics.support.counts,
    )
    given, taken = np.zeros((2, len(labels), len(labels)))
    np.add.at(given, held.targets, held.scores)
    np.add.at(taken, (held.targets, held.scores.argmax(axis=1)), 1)
    shares = np.triu((given + given.T) / np.maximum(counts + counts[:, None], 1), 1)
    pairs = np.argwhere((shares >= _OVERLAP) & (taken + taken.T >= 2)).tolist()
    return [
        Overlap(
            (labels[a], labels[b]),
            int(taken[a, b] + taken[b, a]),
            int(counts[a] + counts[b]),
            (_telling_words(diagnostics, a, b), _telling_words(diagnostics, b, a)),
        )
        for a, b in sorted(pairs, key=lambda pair: -shares[*pair])[:_MOST_OVERLAPS]
    ]


def _telling_words(diagnostics: Diagnostics, label: int, rival: int) -> list[str]:
    rows = list(zip(diagnostics.examples.texts, diagnostics.examples.targets, strict=True))
    own, theirs = (
        Counter(word for text, target in rows if target == each for word in words_of(text))
        for each in (label, rival)
    )
    words = [word for word, count in own.most_common(300) if count > 2 * theirs[word]]
    if not words:
        return []
    scores = diagnostics.scorer.scores(diagnostics.encoder.embed(words).vectors(diagnostics.mix))
    leads = (scores[:, label] - scores[:, rival]) * np.sqrt([own[word] for word in words])
    return [words[at] for at in np.argsort(-leads)[:_TELLING_WORDS] if leads[at] > 0]


def suspects(diagnostics: Diagnostics) -> list[Suspect]:
    """The most suspect first."""
    held, own, examples = (
        diagnostics.held_out,
        diagnostics.label_probabilities,
        diagnostics.examples,
    )
    return [
        Suspect(
            examples.texts[held.rows[at]],
            examples.labels[held.targets[at]],
            examples.labels[held.scores[at].argmax()],
            float(held.scores[at].max()),
        )
        for at in np.argsort(own, kind="stable")
        if held.scores[at].max() >= _SUSPECT_ODDS * own[at]
    ]


def twins(diagnostics: Diagnostics) -> list[Twins]:
    """Each example that says the same as an earlier one, whatever their labels."""
    examples, vectors = diagnostics.examples, diagnostics.support.examples.vectors
    found = []
    for start in range(0, len(vectors), 1000):
        cosines = np.tril(vectors[start : start + 1000] @ vectors.T, start - 1)
        for at in np.flatnonzero(cosines.max(axis=1) >= _SAME):
            pair = int(cosines[at].argmax()), start + int(at)
            first, second = (examples.texts[row] for row in pair)
            one, another = (examples.labels[examples.targets[row]] for row in pair)
            if not examples.multi_label or (one == another and first != second):
                found.append(Twins((first, second), (one, another)))
    return found


def needs(diagnostics: Diagnostics) -> list[Need]:
    """The neediest first."""
    counts, found = diagnostics.support.counts, []
    held = diagnostics.held_out
    right = np.bincount(held.targets, held.right, len(counts))
    for label, count, recognised in zip(diagnostics.examples.labels, counts, right, strict=True):
        measured = count > 1 and not diagnostics.examples.multi_label
        if count < _FEW or (measured and recognised < _WEAK_RECALL * count):
            found.append(Need(label, int(count), int(recognised) if measured else None))
    return sorted(
        found, key=lambda need: ((need.recognised or 0) / max(need.examples, 1), need.examples)
    )


def stray_groups(
    strays: Sequence[str], vectors: Floats, texts: Sequence[str], total: int
) -> list[Group]:
    """The largest first. `strays` are a sample of the `total` of `texts` that fit no label."""
    from sklearn.cluster import AgglomerativeClustering

    if len(strays) < _SMALLEST_GROUP:
        return []
    places = AgglomerativeClustering(
        None, metric="precomputed", linkage="average", distance_threshold=_GROUP_REACH
    ).fit_predict(1 - vectors @ vectors.T)
    usual, groups = Counter(word for text in texts for word in words_of(text)), []
    for place, size in Counter(places).most_common():
        if size >= _SMALLEST_GROUP:
            rows = np.flatnonzero(places == place)
            own = [strays[row] for row in rows[np.argsort(-vectors[rows] @ vectors[rows].sum(0))]]
            counts = Counter(word for text in own for word in words_of(text))
            weights = Counter({word: n * n / usual[word] for word, n in counts.items() if n > 1})
            words = [word for word, _ in weights.most_common(_TELLING_WORDS)]
            groups.append(Group(round(size * total / len(strays)), words, own[:3]))
    return groups
