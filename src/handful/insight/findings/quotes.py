"""A few typical texts for each finding. None is quoted twice on a page."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from handful.core.arrays import Floats, Indices, Mask, unit
from handful.core.masking import mask_contacts
from handful.core.non_answers import says_nothing
from handful.core.printable import printable
from handful.insight.counting.scored import Scored

_QUOTES, _CANDIDATES = 3, 40
_SHORTEST, _LONGEST = 40, 200  # characters that read well as a quote
_AWKWARDNESS = 0.6  # what it costs to be e times too short or too long
_ALIKE = 0.9  # as a cosine, among centred vectors


@dataclass(frozen=True)
class Quote:
    """It is `confirmed` if a person gave the row its label, and else the model did. `place`
    counts the sheet's rows from 0."""

    text: str
    confirmed: bool
    place: int


class Quoter:
    def __init__(self, scored: Scored) -> None:
        texts, evidence, self._places = scored.texts, scored.evidence, scored.rows
        self._texts, self._evidence, self._used = texts, evidence, list[int]()
        self._scored, self._quoted = scored, set[str]()
        self._centre = evidence.vectors.mean(axis=0)

    def of_label(self, rows: Mask, chances: Floats, label: int) -> tuple[Quote, ...]:
        """Quote the passages of some `rows` that carry a label, first those a person confirmed."""
        labelled, scored = self._evidence.labelled, self._scored
        places = np.full(len(rows), label)
        if label >= len(scored.labels):  # A parent is quoted by whichever child each row has.
            children = scored.under[:, label - len(scored.labels)]
            places = (self._evidence.carried & children).argmax(axis=1)
        passages = scored.passages[np.arange(len(rows)), places].tolist()
        return self._pick(rows, passages, np.where(labelled, 10.0, 2 * chances), labelled)

    def of_subject(self, rows: Mask) -> tuple[Quote, ...]:
        return self._pick(rows, self._texts, np.zeros(len(rows)), np.zeros(len(rows), bool))

    def _pick(
        self, rows: Mask, texts: Sequence[str], merits: Floats, confirmed: Mask
    ) -> tuple[Quote, ...]:
        places = np.flatnonzero(rows & ~(self._evidence.waiting | self._evidence.hidden))
        if not len(places):
            return ()
        vectors = self._directions(places)
        lengths = np.array([len(texts[row]) for row in places.tolist()]).clip(1)
        awkwardness = np.abs(np.log(lengths / lengths.clip(_SHORTEST, _LONGEST)))
        merits = merits[places] - _AWKWARDNESS * awkwardness + vectors @ unit(vectors.mean(axis=0))
        quotes: list[Quote] = []
        for row in places[np.argsort(-merits, kind="stable")[:_CANDIDATES]].tolist():
            likeness = self._directions(np.array(self._used, int)) @ self._directions(row)
            is_new = texts[row] not in self._quoted
            if is_new and likeness.max(initial=0) < _ALIKE and not says_nothing(texts[row]):
                self._quoted.add(texts[row])
                quotes.append(Quote(_excerpt(texts[row]), bool(confirmed[row]), self._places[row]))
                self._used.append(row)
            if len(quotes) == _QUOTES:
                break
        return tuple(quotes)

    def _directions(self, rows: Indices | int) -> Floats:
        return unit(self._evidence.vectors[rows] - self._centre)


def _excerpt(text: str) -> str:
    """One short line. It is masked before it is cut, since half an address is not recognised."""
    line = mask_contacts(" ".join(printable(" ".join(text.split())).split()))
    if len(line) <= _LONGEST:
        return line
    words = line[:_LONGEST].rpartition(" ")[0]
    return (words if len(words) > _LONGEST / 2 else line[:_LONGEST]) + "…"
