"""What is wrong with a set of examples."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from handful.core.labels import Label
from handful.insight.diagnostics import Diagnostics
from handful.insight.words import terms_of

# Two labels overlap if, held out, their examples give each other this much of their probability.
_OVERLAP, _MOST_OVERLAPS, _TELLING_WORDS = 0.15, 10, 5
_IN_DOUBT = 1.5  # in examples' worth of probability
# An example is suspect if another label is this many times as likely as its own.
_SUSPECT_ODDS = 20.0
_SAME = 0.97  # as a cosine
_FEW, _WEAK_RECALL = 3, 0.5


@dataclass(frozen=True)
class Overlap:
    labels: tuple[Label, Label]
    mistaken: int  # held-out examples of either that were taken for the other
    examples: int
    words: tuple[Sequence[str], Sequence[str]]  # that speak for each against the other


@dataclass(frozen=True)
class Suspect:
    text: str
    origin: str | None  # where the user finds it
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


def overlaps(diagnostics: Diagnostics) -> list[Overlap]:
    held, labels = diagnostics.held_out, diagnostics.examples.labels
    counts = diagnostics.support.counts
    given, taken = np.zeros((2, len(labels), len(labels)))
    np.add.at(given, held.targets, held.scores)
    np.add.at(taken, (held.targets, held.scores.argmax(axis=1)), 1)
    shares = np.triu((given + given.T) / np.maximum(counts + counts[:, None], 1), 1)
    # One mistake may be a mislabelled example, unless other examples are in doubt too.
    mistakes = taken + taken.T
    is_repeated = (mistakes >= 2) | ((mistakes == 1) & (given + given.T >= _IN_DOUBT))
    pairs = np.argwhere((shares >= _OVERLAP) & is_repeated).tolist()
    return [
        Overlap(
            (labels[a], labels[b]),
            int(mistakes[a, b]),
            int(counts[a] + counts[b]),
            (_telling_words(diagnostics, a, b), _telling_words(diagnostics, b, a)),
        )
        for a, b in sorted(pairs, key=lambda pair: -shares[*pair])[:_MOST_OVERLAPS]
    ]


def _telling_words(diagnostics: Diagnostics, label: int, rival: int) -> list[str]:
    uses = {label: Counter[str](), rival: Counter[str]()}
    for text, target in zip(diagnostics.examples.texts, diagnostics.examples.targets, strict=True):
        if target in uses:
            uses[target].update(term for term in terms_of(text) if " " not in term)
    words = [word for word, count in uses[label].most_common(300) if count > 2 * uses[rival][word]]
    if not words:
        return []
    vectors = diagnostics.encoder.embed(words).vectors(diagnostics.mix)
    scores = diagnostics.label_vectors.scores(vectors)
    leads = (scores[:, label] - scores[:, rival]) * np.sqrt([uses[label][word] for word in words])
    return [words[at] for at in np.argsort(-leads)[:_TELLING_WORDS] if leads[at] > 0]


def suspects(diagnostics: Diagnostics) -> list[Suspect]:
    """The examples that may be mislabelled, the most suspect first."""
    held, examples = diagnostics.held_out, diagnostics.examples
    probabilities = diagnostics.label_probabilities
    return [
        Suspect(
            examples.texts[held.rows[at]],
            examples.origins.get(examples.texts[held.rows[at]]),
            examples.labels[held.targets[at]],
            examples.labels[held.scores[at].argmax()],
            float(held.scores[at].max()),
        )
        for at in np.argsort(probabilities, kind="stable")
        if held.scores[at].max() >= _SUSPECT_ODDS * probabilities[at]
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
            if examples.kind.is_single or (one == another and first != second):
                found.append(Twins((first, second), (one, another)))
    return found


def needs(diagnostics: Diagnostics) -> list[Need]:
    """The labels that need more examples, the neediest first."""
    counts, found = diagnostics.support.counts, []
    held = diagnostics.held_out
    right = np.bincount(held.targets, held.right, len(counts))
    for label, count, recognised in zip(diagnostics.examples.labels, counts, right, strict=True):
        measured = count > 1 and diagnostics.examples.kind.is_single
        if count < _FEW or (measured and recognised < _WEAK_RECALL * count):
            found.append(Need(label, int(count), int(recognised) if measured else None))
    return sorted(
        found, key=lambda need: ((need.recognised or 0) / max(need.examples, 1), need.examples)
    )
