"""Choosing a few typical texts for each finding, with no repeats and no personal details."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice

import numpy as np

from handful.core.answers import TONES, Tone
from handful.core.arrays import Floats, Indices, Mask, unit
from handful.core.non_answers import says_nothing
from handful.core.personal import DATE, holds_personal
from handful.core.printable import printable
from handful.insight.counting.scored import Scored
from handful.insight.words import INNER_WORD, words_in_order

_QUOTES, _CANDIDATES, _MOST_RANKED = 3, 150, 3000
_SHORTEST, _LONGEST = 40, 200  # characters that read well as a quote
_LENGTH_PENALTY = 0.6  # the merit that a passage loses for being e times too short or too long
_ALIKE = 0.9  # Texts whose centred vectors have this cosine are too alike for both to be quoted.
_MARGIN = 40  # characters on each side of an excerpt that are also searched for personal details
_SAMPLE_TEXTS, _MOST_CHARACTERS = 5000, 1000  # how much is read to learn which words are names
OPENING_HANDLES = re.compile(r"^(?:\W{0,2}[@＠]\w+[\s,:]*)+")
_DOUBTFUL = re.compile(rf"(?i){DATE}|https?://|www\.|\d{{5}}|[@#]\w|xxx|\[\w+\]|\b[A-Z]\.[A-Z]\.")
_CASED_WORD = re.compile(r"[^\W\d_]{2,}")


@dataclass(frozen=True)
class Quote:
    """A quoted passage: `text` bears the label, and has the words `before` and `after` it.

    It is `confirmed` if a person gave the row its label, and else the model did. `place` counts the
    sheet's rows from 0.
    """

    text: str
    confirmed: bool
    place: int
    before: str = ""
    after: str = ""


class Screen:
    """Tells which texts are safe to quote.

    It is stricter than masking is, since another text can always be quoted in a text's place.
    """

    def __init__(self, texts: Sequence[str]) -> None:
        self._sample = texts[:: 1 + len(texts) // _SAMPLE_TEXTS]

    def passes(self, text: str) -> bool:
        if holds_personal(text) or _DOUBTFUL.search(text):
            return False
        return all(map(self._is_ordinary, _CASED_WORD.findall(text)))

    def _is_ordinary(self, word: str) -> bool:
        """Tell whether a word is no name. One with a capital must often be written without one."""
        key = word.lower()
        if word == key or self._capitalises_nouns:
            return True
        return (
            self._word_counts[key] > 0
            and self._word_counts[key] >= self._inner_word_counts[word] / 2
        )

    @cached_property
    def _word_counts(self) -> Counter[str]:
        return Counter(
            w for text in self._sample for w in _CASED_WORD.findall(text[:_MOST_CHARACTERS])
        )

    @cached_property
    def _inner_word_counts(self) -> Counter[str]:
        texts = (text[:_MOST_CHARACTERS] for text in self._sample)
        return Counter(word for text in texts for word in INNER_WORD.findall(text))

    @cached_property
    def _capitalises_nouns(self) -> bool:
        """Whether the texts are in German, where every noun has a capital."""
        german = sum(self._word_counts[word] for word in ("und", "nicht", "sehr", "ist", "das"))
        return german > 0.03 * self._word_counts.total()


class Quoter:
    """Picks the quotes of one report, and remembers them so that none comes twice."""

    def __init__(self, scored: Scored) -> None:
        self._scored, self._screen = scored, Screen(scored.texts)
        self._quoted_rows, self._quoted_passages = list[int](), set[str]()
        self._centre = scored.evidence.vectors.mean(axis=0)

    def of_label(
        self, rows: Mask, chances: Floats, label: int, tone: Tone | None
    ) -> tuple[Quote, ...]:
        """Quote the passages of some `rows` that carry a label, first those a person confirmed."""
        scored, labelled = self._scored, self._scored.evidence.labelled
        places = np.full(len(rows), label)
        if label >= len(scored.labels):  # A parent is quoted by whichever child each row has.
            children = scored.under[:, label - len(scored.labels)]
            places = (scored.evidence.carried & children).argmax(axis=1)
        passages = scored.passages[np.arange(len(rows)), places].tolist()
        is_apt = partial(self._has_tone, label, tone)
        return self._pick(rows, passages, 3 * chances + 10 * labelled, labelled, is_apt)

    def _has_tone(self, label: int, tone: Tone | None, passage: str) -> bool:
        """Tell whether the passage itself has the tone, as a row can praise and fault one topic."""
        if tone not in ("positive", "negative") or not self._scored.model:
            return True
        tones = self._scored.model.scores([passage]).tones[0]
        return label >= len(tones) or bool(tones[label].argmax() == TONES.index(tone))

    def of_subject(self, rows: Mask) -> tuple[Quote, ...]:
        """Quote the whole texts of a new subject's `rows`."""
        merits, confirmed = np.zeros(len(rows)), np.zeros(len(rows), bool)
        return self._pick(rows, self._scored.texts, merits, confirmed, lambda _: True)

    def _pick(
        self,
        rows: Mask,
        passages: Sequence[str],
        merits: Floats,
        confirmed: Mask,
        is_apt: Callable[[str], bool],
    ) -> tuple[Quote, ...]:
        """Quote the best of the `rows` that are safe, apt, and unlike those already quoted."""
        quotes: list[Quote] = []
        ranked = self._ranked(rows, passages, merits)
        for row in islice(
            (row for row in ranked if _has_several_words(passages[row])), _CANDIDATES
        ):
            passage = passages[row]
            if self._is_repeat(row, passage) or says_nothing(passage):
                continue
            excerpt = self._excerpt(self._scored.texts[row], passage)
            if excerpt and is_apt(passage):
                before, text, after = excerpt
                place = self._scored.rows[row]
                quotes.append(Quote(text, bool(confirmed[row]), place, before, after))
                self._quoted_passages.add(passage)
                self._quoted_rows.append(row)
            if len(quotes) == _QUOTES:
                break
        return tuple(quotes)

    def _ranked(self, rows: Mask, passages: Sequence[str], merits: Floats) -> list[int]:
        """Order the rows by their merits, by how typical they are, and by their length.

        Rows whose predictions an audit hides are left out.
        """
        evidence = self._scored.evidence
        places = np.flatnonzero(rows & ~evidence.waiting & ~np.asarray(evidence.hidden))
        places = places[np.argsort(-merits[places], kind="stable")[:_MOST_RANKED]]
        if not len(places):
            return []
        lengths = np.array([len(passages[row]) for row in places.tolist()]).clip(1)
        misfit = np.abs(np.log(lengths / lengths.clip(_SHORTEST, _LONGEST)))
        vectors = self._directions(places)
        merits = merits[places] - _LENGTH_PENALTY * misfit + vectors @ unit(vectors.mean(axis=0))
        return [*places[np.argsort(-merits, kind="stable")].tolist()]

    def _is_repeat(self, row: int, passage: str) -> bool:
        cosines = self._directions(np.array(self._quoted_rows, int)) @ self._directions(row)
        return passage in self._quoted_passages or bool(cosines.max(initial=0) >= _ALIKE)

    def _excerpt(self, text: str, passage: str) -> tuple[str, str, str] | None:
        """Return the words before a passage, the passage, and those after it, if all are safe."""
        text, passage = (
            OPENING_HANDLES.sub("", " ".join(each.split())) for each in (text, passage)
        )
        if not passage or (start := _lower(text).find(_lower(passage))) < 0:
            return None
        end = start + len(passage)
        room = max(0, _LONGEST - len(passage))
        first = max(0, start - max(room // 2, room - len(text) + end))
        last = min(len(text), first + _LONGEST)
        around = text[max(0, first - _MARGIN) : last + _MARGIN]
        # Cut at spaces where that is possible, but not within a passage that fits.
        if first:
            first = min(start, text.find(" ", first - 1) + 1 or start)
        space = text.rfind(" ", first, last + 1)
        if last < len(text) and space > first + _LONGEST / 2:
            last = max(space, end) if end <= last else space
        if holds_personal(around) or not self._screen.passes(text[first:last]):
            return None
        parts = text[first:start], text[start : min(end, last)], text[end:last]
        before, marked, after = map(printable, parts)
        if first > 0:
            before = f"…{before}"
        if last < len(text):
            after = f"{after}…"
        return before, marked, after

    def _directions(self, rows: Indices | int) -> Floats:
        return unit(self._scored.evidence.vectors[rows] - self._centre)


def _has_several_words(passage: str) -> bool:
    return len(words_in_order(OPENING_HANDLES.sub("", passage))) > 1


def _lower(text: str) -> str:
    """Put a text in lower case and keep its length, which `lower` alone does not for "İ"."""
    return text.replace("İ", "I").lower()
