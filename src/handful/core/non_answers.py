"""Texts that say nothing, such as "n/a", "." and "No comment". They have no topic."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from handful.core.arrays import Mask
from handful.core.emoji import has_emoji
from handful.core.examples import Examples


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text.casefold())


def _phrases(listing: str) -> frozenset[str]:
    return frozenset(map(_letters, listing.split(",")))


_FILLERS = _phrases(
    """, n/a, n/c, nil, null, nan, x, xx, xxx, blank, empty, not applicable, unknown,
    does not apply, no comment, no comments, no further comment, no further comments,
    no other comments, no additional comments, no answer, no response, no opinion,
    no feedback, no suggestions, nothing to add, nothing to say, nothing to report, nothing else,
    nothing more, nothing further, nothing really, nothing in particular, nothing comes to mind,
    nothing at this time, none at this time, not at this time, idk, don't know, I don't know,
    dunno, no idea, prefer not to say, k.A., keine Angabe, kein Kommentar, RAS, rien à signaler,
    sans commentaire, pas de commentaire, no sé, sin comentarios, no aplica, sem comentários,
    nessun commento, n.v.t., geen commentaar, geen opmerkingen, 特になし, なし, 无"""
)
# To some questions, these are an answer.
_REFUSALS = _phrases(
    """no, nope, nah, none, none at all, nothing, not really, no thanks, no thank you,
    nein, nichts, keine, нет, 没有,
    non, rien, aucun, nada, ninguno, ninguna, não, niente, nessuno, nee, geen, niets"""
)
_ASSENTS = _phrases("yes, yep, yeah, sure, ok, okay, yes please, agree, ja, oui, sí, sim, да")
_EMOTICON = re.compile(r"[:;=]['’]?-?[()/|]|\^_*\^")
_LONGEST = 200  # characters, with room for a row of dots or dashes
_MORE_LETTERS = re.compile(rf"(?:[\W_]*[^\W_]){{{max(map(len, _FILLERS | _REFUSALS)) + 1}}}")


def _kind(text: str) -> frozenset[str] | None:
    if len(text := text.strip()) > _LONGEST or _MORE_LETTERS.match(text):
        return None
    if has_emoji(text) or _EMOTICON.search(text):
        return None
    letters = _letters(text)
    return _FILLERS if letters in _FILLERS else _REFUSALS if letters in _REFUSALS else None


def says_nothing(text: str) -> bool:
    """An empty text says nothing too."""
    return _kind(text) is not None


def is_filler(text: str) -> bool:
    """Whether it says nothing, whatever was asked."""
    return _kind(text) is _FILLERS


def worded_names(examples: Examples) -> dict[int, str]:
    """By a label's place, its name, unless that is a sign such as "X" or "--". As a text, such a
    sign says nothing, but as a name it stands for a brand or a rating."""
    names = [str(examples.aliases.get(label, label)) for label in examples.labels]
    # One ASCII letter is a sign, but one Chinese character is a word.
    return {
        at: name
        for at, name in enumerate(names)
        if len(letters := _letters(name)) > 1 or not letters.isascii()
    }


@dataclass(frozen=True)
class NonAnswers:
    """The labels that a person has given such texts, which are all that others may get."""

    fillers: Sequence[int] = ()
    refusals: Sequence[int] = ()

    @classmethod
    def of(cls, examples: Examples) -> "NonAnswers":
        """A label that is itself called "N/A" or "No" counts as an example of it."""
        named = [(name, at) for at, name in worded_names(examples).items()]
        rows = [*zip(examples.texts, examples.targets, strict=True), *named]
        kinds = [(kind, target) for text, target in rows if (kind := _kind(text))]
        fillers = {target for kind, target in kinds if kind is _FILLERS}
        if any(_letters(text) in _ASSENTS for text, _ in rows):  # then "no" is an answer too
            return cls(sorted(fillers), [*range(len(examples.labels))])
        return cls(sorted(fillers), sorted({target for _, target in kinds}))

    def allowed(self, texts: Sequence[str], label_count: int) -> Mask:
        """[Q, N]: the labels that each text may get."""
        allowed = np.ones((len(texts), label_count), bool)
        for row, text in enumerate(texts):
            if kind := _kind(text):
                allowed[row] = False
                if text.strip():
                    allowed[row, [*(self.fillers if kind is _FILLERS else self.refusals)]] = True
        return allowed
