"""A few typical texts for each finding. None is quoted twice, or may hold a personal detail."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from handful.core.answers import TONES, Tone
from handful.core.arrays import Floats, Indices, Mask, unit
from handful.core.non_answers import says_nothing
from handful.core.personal import DATE, holds_personal
from handful.core.printable import printable
from handful.insight.counting.scored import Scored

_QUOTES, _CANDIDATES, _MOST_RANKED = 3, 150, 3000
_SHORTEST, _LONGEST = 40, 200  # characters that read well as a quote
_AWKWARDNESS = 0.6  # what it costs to be e times too short or too long
_ALIKE = 0.9  # as a cosine, among centred vectors
_MARGIN, _READ, _CHARACTERS = 40, 5000, 1000  # the first is searched on each side of an excerpt
OPENING_HANDLES = re.compile(r"^(?:\W{0,2}[@＠]\w+[\s,:]*)+")
_DOUBTFUL = re.compile(rf"(?i){DATE}|https?://|www\.|\d{{5}}|[@#]\w|xxx|\[\w+\]|\b[A-Z]\.[A-Z]\.")
_CASED_WORD = re.compile(r"[^\W\d_]{2,}")


@dataclass(frozen=True)
class Quote:
    """`text` is the passage that bears the label, with the words `before` and `after` it.

    It is `confirmed` if a person gave the row its label, and else the model did. `place` counts the
    sheet's rows from 0.
    """

    text: str
    confirmed: bool
    place: int
    before: str = ""
    after: str = ""


class Screen:
    """Doubts more than masking does, since another text can always be quoted in a text's place."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._sample = texts[:: 1 + len(texts) // _READ]

    def passes(self, text: str) -> bool:
        if holds_personal(text) or _DOUBTFUL.search(text):
            return False
        return all(map(self._is_ordinary, _CASED_WORD.findall(text)))

    def _is_ordinary(self, word: str) -> bool:
        """A word with a capital may be a name, unless other texts write it without one."""
        key = word.lower()
        if word == key or self._capitalises_nouns:
            return True
        return self._words[key] > 0 and self._words[key] >= self._inner_words[word] / 2

    @cached_property
    def _words(self) -> Counter[str]:
        return Counter(w for text in self._sample for w in _CASED_WORD.findall(text[:_CHARACTERS]))

    @cached_property
    def _inner_words(self) -> Counter[str]:
        inner = re.compile(rf"(?<=[\w,] ){_CASED_WORD.pattern}")
        return Counter(word for text in self._sample for word in inner.findall(text[:_CHARACTERS]))

    @cached_property
    def _capitalises_nouns(self) -> bool:
        """In German, a capital says nothing."""
        articles = sum(self._words[word] for word in ("und", "nicht", "sehr", "ist", "das"))
        return articles > 0.03 * self._words.total()


class Quoter:
    def __init__(self, scored: Scored) -> None:
        self._scored, self._screen = scored, Screen(scored.texts)
        self._used, self._quoted = list[int](), set[str]()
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
        is_apt = partial(self._sounds_like, label, tone)
        return self._pick(rows, passages, 3 * chances + 10 * labelled, labelled, is_apt)

    def _sounds_like(self, label: int, tone: Tone | None, passage: str) -> bool:
        """A row can both praise and fault one topic, so the passage itself must have the tone."""
        if tone not in ("positive", "negative") or not self._scored.model:
            return True
        tones = self._scored.model.scores([passage]).tones[0]
        return label >= len(tones) or bool(tones[label].argmax() == TONES.index(tone))

    def of_subject(self, rows: Mask) -> tuple[Quote, ...]:
        nothing = np.zeros(len(rows))
        return self._pick(rows, self._scored.texts, nothing, nothing > 0, lambda _: True)

    def _pick(
        self,
        rows: Mask,
        passages: Sequence[str],
        merits: Floats,
        confirmed: Mask,
        is_apt: Callable[[str], bool],
    ) -> tuple[Quote, ...]:
        evidence = self._scored.evidence
        places = np.flatnonzero(rows & ~evidence.waiting & ~np.asarray(evidence.hidden))
        if not len(places := places[np.argsort(-merits[places], kind="stable")[:_MOST_RANKED]]):
            return ()
        lengths = np.array([len(passages[row]) for row in places.tolist()]).clip(1)
        vectors = self._directions(places)
        awkwardness = np.abs(np.log(lengths / lengths.clip(_SHORTEST, _LONGEST)))
        merits = merits[places] - _AWKWARDNESS * awkwardness + vectors @ unit(vectors.mean(axis=0))
        quotes: list[Quote] = []
        for row in places[np.argsort(-merits, kind="stable")[:_CANDIDATES]].tolist():
            likeness = self._directions(np.array(self._used, int)) @ self._directions(row)
            passage = passages[row]
            if (
                passage in self._quoted
                or likeness.max(initial=0) >= _ALIKE
                or says_nothing(passage)
            ):
                continue
            if (excerpt := self._excerpt(self._scored.texts[row], passage)) and is_apt(passage):
                before, text, after = excerpt
                quotes.append(
                    Quote(text, bool(confirmed[row]), self._scored.rows[row], before, after)
                )
                self._quoted.add(passage)
                self._used.append(row)
            if len(quotes) == _QUOTES:
                break
        return tuple(quotes)

    def _excerpt(self, text: str, passage: str) -> tuple[str, str, str] | None:
        """Return a passage with the words round it, on one line, unless the screen doubts them."""
        text, passage = (
            OPENING_HANDLES.sub("", " ".join(each.split())) for each in (text, passage)
        )
        if not passage or (start := text.lower().find(passage.lower())) < 0:
            return None
        end = start + len(passage)
        room = max(0, _LONGEST - len(passage))
        first = max(0, start - max(room // 2, room - len(text) + end))
        last = min(len(text), first + _LONGEST)
        around = text[max(0, first - _MARGIN) : last + _MARGIN]
        if first:
            first = min(start, text.find(" ", first - 1) + 1 or start)
        if last < len(text) and (space := text.rfind(" ", first, last + 1)) > first + _LONGEST / 2:
            last = max(space, min(end, last) if end <= last else space)
        if holds_personal(around) or not self._screen.passes(text[first:last]):
            return None
        parts = text[first:start], text[start : min(end, last)], text[end:last]
        before, marked, after = map(printable, parts)
        return "…" * (first > 0) + before, marked, after + "…" * (last < len(text))

    def _directions(self, rows: Indices | int) -> Floats:
        return unit(self._scored.evidence.vectors[rows] - self._centre)
