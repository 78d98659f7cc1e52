"""Noticing texts that an English encoder cannot read."""

import re
from collections.abc import Sequence

from handful.core.checkpoint import Checkpoint
from handful.core.errors import warn
from handful.encoders.hub import MULTILINGUAL_ENCODER

_SAMPLE, _CHARACTERS = 40, 400
# A fifth of the texts: enough to cost accuracy, and more than quotations and names account for.
_FOREIGN_SHARE = 0.2
_WORD = re.compile(r"[^\W\d_]+")
_END_OF_LATIN = 0x24F
# Function words. The foreign ones are common in a language written in Latin letters (German,
# French, Spanish, Portuguese, Italian, Dutch, Polish, Scandinavian, Turkish, Indonesian,
# Vietnamese), and are not English words.
_ENGLISH = frozenset(
    """the and of to is are it that this you my for with have has not what how why when can
    was be from at by i we they please""".split()  # noqa: SIM905
)
_FOREIGN = frozenset(
    """der das und ist nicht ich ein eine mein meine mit für auf wurde wie kann habe zu bitte
    le les des une est pas je et mon ma mes que qui dans avec vous ne sur du ai été de la
    el los las una mi por para con es está se puedo cómo qué del en un y
    não um uma meu minha foi eu da os il che di sono è ho della mio mia
    het een niet ik mijn voor op nie się jest że na jak mam och jag inte att är jeg ikke og
    bir ve bu için yang dan tidak saya không của và tôi""".split()  # noqa: SIM905
)
# The hub's files do not say what an encoder reads, but an English vocabulary gives it away: the
# usual ones have 29,000 to 50,000 pieces, and multilingual ones 100,000 or more.
_ENGLISH_VOCABULARIES = frozenset({28996, 30522, 30527, 50265})


def warn_if_not_english(texts: Sequence[str], checkpoint: Checkpoint) -> None:
    encoder_name = checkpoint.config.name
    vocabulary = checkpoint.config.first_marker or checkpoint.architecture.get("vocab_size", 0)
    sample = texts[:: max(1, len(texts) // _SAMPLE)]
    if vocabulary not in _ENGLISH_VOCABULARIES or not sample:
        return
    if sum(map(_is_foreign, sample)) >= _FOREIGN_SHARE * len(sample):
        warn(
            f"Many of these texts are not in English, and {encoder_name} reads only English. Fit "
            f'with --encoder multilingual (in Python, encoder="multilingual"), which is '
            f"{MULTILINGUAL_ENCODER}."
        )


def _is_foreign(text: str) -> bool:
    words = _WORD.findall(text[:_CHARACTERS].lower())
    letters = "".join(words)
    if sum(ord(letter) > _END_OF_LATIN for letter in letters) > 0.3 * len(letters):
        return True
    foreign, english = len(_FOREIGN.intersection(words)), len(_ENGLISH.intersection(words))
    accented = sum(not word.isascii() for word in words)
    return foreign + accented >= 2 + 2 * english
