"""Checks for overlapping labels, mislabelled or repeated examples, and labels with too few."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from handful.core.labels import Label
from handful.insight.diagnostics import Diagnostics
from handful.insight.words import terms_of

# Two labels overlap if, held out, their examples give each other this much of their probability.
_OVERLAP, _MOST_OVERLAPS, _TELLING_WORDS = 0.15, 10, 5
_LEAST_CONFUSED_MASS = 1.5  # the probability that must go astray for one mistake to count
# An example is suspect if another label is this many times as likely as its own.
_SUSPECT_ODDS = 20.0
_TWIN_COSINE = 0.97
_FEWEST_EXAMPLES, _WEAK_RECALL = 3, 0.5


@dataclass(frozen=True)
class Overlap:
    labels: tuple[Label, Label]
    mistaken: int  # held-out examples of either that were taken for the other
    examples: int
    words: tuple[Sequence[str], Sequence[str]]  # those that favour each label over the other


@dataclass(frozen=True)
class Suspect:
    text: str
    origin: str | None  # the file and row that the example came from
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
    recognised: int | None  # how many of them were predicted rightly when held out


def overlaps(diagnostics: Diagnostics) -> list[Overlap]:
    """Return the pairs of labels whose held-out examples are most often confused."""
    held_out, labels = diagnostics.held_out, diagnostics.examples.labels
    counts = diagnostics.support.counts
    soft_confusion, confusion = np.zeros((2, len(labels), len(labels)))
    np.add.at(soft_confusion, held_out.targets, held_out.scores)
    np.add.at(confusion, (held_out.targets, held_out.scores.argmax(axis=1)), 1)
    mistakes, masses = confusion + confusion.T, soft_confusion + soft_confusion.T
    shares = np.triu(masses / np.maximum(counts + counts[:, None], 1), 1)
    # One mistake may be a mislabelled example, unless other examples are in doubt too.
    is_repeated = (mistakes >= 2) | ((mistakes == 1) & (masses >= _LEAST_CONFUSED_MASS))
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
    """Return the words of a label's examples that most favour it over its rival."""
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
    """Return the examples that may be mislabelled, the most suspect first."""
    held_out, examples = diagnostics.held_out, diagnostics.examples
    probabilities = diagnostics.label_probabilities
    return [
        Suspect(
            examples.texts[held_out.rows[at]],
            examples.origins.get(examples.texts[held_out.rows[at]]),
            examples.labels[held_out.targets[at]],
            examples.labels[held_out.scores[at].argmax()],
            float(held_out.scores[at].max()),
        )
        for at in np.argsort(probabilities, kind="stable")
        if held_out.scores[at].max() >= _SUSPECT_ODDS * probabilities[at]
    ]


def twins(diagnostics: Diagnostics) -> list[Twins]:
    """Pair each example with an earlier one that says nearly the same, whatever their labels."""
    examples, vectors = diagnostics.examples, diagnostics.support.examples.vectors
    pairs = []
    for start in range(0, len(vectors), 1000):
        cosines = np.tril(vectors[start : start + 1000] @ vectors[: start + 1000].T, start - 1)
        for at in np.flatnonzero(cosines.max(axis=1) >= _TWIN_COSINE):
            pair = int(cosines[at].argmax()), start + int(at)
            first, second = (examples.texts[row] for row in pair)
            one, another = (examples.labels[examples.targets[row]] for row in pair)
            if examples.kind.is_single or (one == another and first != second):
                pairs.append(Twins((first, second), (one, another)))
    return pairs


def needs(diagnostics: Diagnostics) -> list[Need]:
    """Return the labels that need more examples, the neediest first."""
    counts, needy = diagnostics.support.counts, []
    held_out = diagnostics.held_out
    right = np.bincount(held_out.targets, held_out.right, len(counts))
    for label, count, recognised in zip(diagnostics.examples.labels, counts, right, strict=True):
        is_measured = count > 1 and diagnostics.examples.kind.is_single
        if count < _FEWEST_EXAMPLES or (is_measured and recognised < _WEAK_RECALL * count):
            needy.append(Need(label, int(count), int(recognised) if is_measured else None))
    return sorted(
        needy, key=lambda need: ((need.recognised or 0) / max(need.examples, 1), need.examples)
    )
