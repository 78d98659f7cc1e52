"""The vectors of some texts' passages, and how near each is to what the texts are about."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np

from handful.core.arrays import Floats, Indices, Mask, project
from handful.core.embedded import Embedded
from handful.core.empty_words import plain_words

# These were chosen on the development sheets, with rows behind 300 to 6,000 other words.
# A passage's likeness is its mean cosine with so many of the nearest typical passages.
_NEAREST = 5
# Its log-odds of being on the subject are linear in its likeness, in standard deviations.
_SLOPE, _EVEN_AT, _MAX_LOG_ODDS = 2.0, -0.7, 6.0
_CHANGE = 0.01  # The probability that a text changes its subject between two passages.
_MOST_TYPICAL, _FEWEST_TYPICAL = 400, 6


@dataclass(frozen=True, eq=False)
class Passages:
    """The P passages of T texts, text by text. Each text has one or more."""

    keys: Sequence[bytes]  # [T]: the key of each text.
    counts: Indices  # [T]: how many passages each text has.
    embedded: Embedded  # [P]
    columns: Indices  # [P]: the text column that each passage comes from, or -1.
    relevance: Floats  # [P]: each passage's log-weight, which is 0 unless it is off the subject.

    @classmethod
    def whole(cls, embedded: Embedded) -> "Passages":
        """Treat each text as a single passage."""
        zeros = np.zeros(len(embedded), int)
        return cls(embedded.keys, zeros + 1, embedded, zeros - 1, zeros.astype("f4"))

    def __len__(self) -> int:
        return len(self.keys)

    def __add__(self, other: "Passages") -> "Passages":
        return Passages(
            [*self.keys, *other.keys],
            np.r_[self.counts, other.counts],
            self.embedded + other.embedded,
            np.r_[self.columns, other.columns],
            np.r_[self.relevance, other.relevance],
        )

    @cached_property
    def starts(self) -> Indices:
        """[T]: the place of each text's first passage."""
        starts: Indices = np.cumsum(self.counts) - self.counts
        return starts

    @cached_property
    def owners(self) -> Indices:
        """[P]: the text that each passage belongs to."""
        return np.repeat(np.arange(len(self)), self.counts)

    def lengths(self, centre: Floats, projection: Floats) -> Floats:
        """Return the norms [3, P, 1] of the vectors: as encoded, centred, and then projected.

        The last result is kept, since the workbench's quick refit changes neither argument.
        """
        if self._last_lengths:
            last_centre, last_projection, last_lengths = self._last_lengths[0]
            if last_centre is centre and last_projection is projection:
                return last_lengths
        centred = self.embedded.vectors() - centre
        steps = self.embedded.views[:, 0], centred, project(centred, projection)
        lengths: Floats = np.sqrt([np.vecdot(rows, rows) for rows in steps]).clip(1e-12)[..., None]
        self._last_lengths[:] = [(centre, projection, lengths)]
        return lengths

    @cached_property
    def _last_lengths(self) -> list[tuple[Floats, Floats, Floats]]:
        return []

    def places_of(self, texts: Indices) -> Indices:
        """Return the places of these texts' passages."""
        counts = self.counts[texts]
        places: Indices = np.repeat(self.starts[texts] - np.cumsum(counts) + counts, counts)
        return places + np.arange(len(places))

    def select(self, texts: Indices) -> "Passages":
        places = self.places_of(texts)
        return Passages(
            [self.keys[text] for text in texts.tolist()],
            self.counts[texts],
            self.embedded.select(places.tolist()),
            self.columns[places],
            self.relevance[places],
        )

    def of_keys(self, keys: Iterable[bytes]) -> "Passages":
        places = {key: at for at, key in enumerate(self.keys)}
        return self.select(np.array([places[key] for key in keys], int))

    def sums(self, values: Floats) -> Floats:
        """Add up values [P, ...] for each text."""
        return np.add.reduceat(values, self.starts) if len(self) else values

    def highest(self, scores: Floats) -> Floats:
        """Return the maximum of the scores [P, ...] over each text's passages."""
        return np.maximum.reduceat(scores, self.starts) if len(self) else scores

    def log_sum_exp(self, scores: Floats) -> Floats:
        """Return the log-sum-exp [T, N] of the scores [P, N] over each text's passages."""
        highest = self.highest(scores)
        totals: Floats = highest + np.log(self.sums(np.exp(scores - highest[self.owners])))
        return totals

    def shares(self, scores: Floats) -> Floats:
        """Return the softmax [P, N] of the scores over each text's passages."""
        shares: Floats = np.exp(scores - self.log_sum_exp(scores)[self.owners])
        return shares

    def best(self, scores: Floats) -> Indices:
        """Return the index [T, N] of each text's first passage with the highest score."""
        is_best = scores == self.highest(scores)[self.owners]
        places = np.where(is_best, np.arange(len(scores))[:, None], len(scores) - 1)
        return np.minimum.reduceat(places, self.starts)


@dataclass(frozen=True, eq=False)
class Focus:
    """A sample of a sheet's typical passages, against which those off its subject are found."""

    typical: Floats  # [R, d]: unit vectors of the passages of texts that are not long
    usual: Floats  # [2]: the mean and the standard deviation of their own likeness

    @classmethod
    def of(cls, passages: Embedded) -> "Focus | None":
        """Sample the passages in the order of their keys, which no sorting of the rows changes."""
        places = {key: at for at, key in enumerate(passages.keys)}
        if len(places) < _FEWEST_TYPICAL:
            return None
        typical = passages.select(places[key] for key in sorted(places)[:_MOST_TYPICAL]).vectors()
        cosines = typical @ typical.T
        np.fill_diagonal(cosines, -1)
        return cls(typical, _mean_and_deviation(_likeness(cosines)))

    def blurred(self) -> "Focus":
        """Keep only the mean of the typical vectors, from which no text can be read back."""
        mean = self.typical.mean(axis=0, keepdims=True)
        return Focus(mean, _mean_and_deviation(_likeness(self.typical @ mean.T)))

    def relevance(self, vectors: Floats, counts: Indices) -> Floats:
        """Return the log-probability that each passage is on the subject, for texts of `counts`.

        A text keeps to a subject for a while, so a passage's neighbours speak for it too. This is
        the forward-backward algorithm, for a hidden Markov model with two states.
        """
        deviations = (_likeness(vectors @ self.typical.T) - self.usual[0]) / self.usual[1]
        log_odds = np.clip(_SLOPE * (deviations - _EVEN_AT), -_MAX_LOG_ODDS, _MAX_LOG_ODDS)
        for text in np.split(log_odds, np.cumsum(counts)[:-1]):
            text += _forward_log_odds(text) + _forward_log_odds(text[::-1])[::-1]
        relevance: Floats = -np.logaddexp(0, -log_odds)
        return relevance


def _forward_log_odds(log_odds: Floats) -> Floats:
    """Return the log-odds that each passage is on the subject, given only those before it."""

    def carry(prior: float, evidence: float) -> float:
        odds = prior * evidence
        return (odds * (1 - _CHANGE) + _CHANGE) / (odds * _CHANGE + 1 - _CHANGE)

    return np.log([*accumulate(np.exp(log_odds[:-1]).tolist(), carry, initial=1.0)], dtype="f4")


def _likeness(cosines: Floats) -> Floats:
    """Return the mean of each row's highest cosines."""
    count = min(_NEAREST, cosines.shape[1])
    likeness: Floats = np.partition(cosines, -count, axis=1)[:, -count:].mean(axis=1)
    return likeness


def _mean_and_deviation(likeness: Floats) -> Floats:
    return np.array([likeness.mean(), max(likeness.std(), 1e-3)], "f4")


def overlapping(passages: Sequence[str], mark: str) -> Mask:
    """Find the passages of a text that some marked words lie in, whatever their punctuation."""
    joined = ["".join(plain_words(text)) for text in passages]
    ends, letters = np.cumsum([*map(len, joined)]), "".join(plain_words(mark))
    start = "".join(joined).find(letters)
    overlaps: Mask = (start >= 0) & (ends > start) & (np.r_[0, ends[:-1]] < start + len(letters))
    return overlaps
