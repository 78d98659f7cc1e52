"""A few typical texts for each finding. None is quoted twice on a page."""

from dataclasses import dataclass

import numpy as np

from handful.core.arrays import Floats, Indices, Mask, unit
from handful.core.masking import mask_contacts
from handful.core.non_answers import says_nothing
from handful.core.printable import printable
from handful.insight.counting.scored import Scored

_QUOTES, _CANDIDATES = 3, 40
_SHORTEST, _LONGEST = 40, 200  # characters that read well as a quote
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
        self._centre = evidence.vectors.mean(axis=0)
        lengths = np.array([*map(len, texts)]).clip(1)
        self._awkwardness = np.abs(np.log(lengths / lengths.clip(_SHORTEST, _LONGEST)))

    def of_label(self, rows: Mask, chances: Floats) -> tuple[Quote, ...]:
        """Quote some `rows` that carry a label, first those that a person confirmed."""
        labelled = self._evidence.labelled
        return self._pick(rows, np.where(labelled, 10.0, 2 * chances), labelled)

    def of_subject(self, rows: Mask) -> tuple[Quote, ...]:
        return self._pick(rows, np.zeros(len(rows)), np.zeros(len(rows), bool))

    def _pick(self, rows: Mask, merits: Floats, confirmed: Mask) -> tuple[Quote, ...]:
        places = np.flatnonzero(rows & ~(self._evidence.waiting | self._evidence.hidden))
        if not len(places):
            return ()
        vectors = self._directions(places)
        merits = (merits - 0.3 * self._awkwardness)[places] + vectors @ unit(vectors.mean(axis=0))
        quotes: list[Quote] = []
        for row in places[np.argsort(-merits, kind="stable")[:_CANDIDATES]].tolist():
            likeness = self._directions(np.array(self._used, int)) @ self._directions(row)
            is_new = self._texts[row] not in {self._texts[used] for used in self._used}
            if is_new and likeness.max(initial=0) < _ALIKE and not says_nothing(self._texts[row]):
                text = _excerpt(self._texts[row])
                quotes.append(Quote(text, bool(confirmed[row]), self._places[row]))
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
