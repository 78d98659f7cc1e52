"""A label's tone and its marked passage, as people write them: `noise (negative): "thin walls"`."""

import re
from collections.abc import Callable, Collection, Mapping
from difflib import get_close_matches
from typing import Any

import numpy as np

from handful.core.answers import TONES, Answer, Detail, Tone
from handful.core.arrays import Floats, Indices
from handful.core.errors import HandfulError, listed, quoted
from handful.core.labels import Label, is_missing, label_text
from handful.core.spelling import spelling_key

_SPELLINGS: dict[Tone, str] = {
    "positive": "positive pos + positiv positif positivo positiva positief",
    "negative": "negative neg - − – negativ négatif négative negativo negativa negatief",
    "neutral": "neutral neu neut 0 = neutre neutro neutra neutraal",
    "mixed": "mixed mix +/- +- ± conflict both gemischt mitigé mixto misto gemengd",
}
_TONE_OF = {word: tone for tone, words in _SPELLINGS.items() for word in words.split()}
_MARK = r'\s*:\s*["“„](?P<mark>[^"“”]*)["”“]'
# What may follow a label in a cell, for patterns that must keep it with its label.
SUFFIX = r'(?:\s*[(\[][^()\[\]]*[)\]])?(?:\s*:\s*["“„][^"“”]*["”“])?'
_MARKED = re.compile(rf"(?P<label>.*?\S){_MARK}", re.DOTALL)
_IN_BRACKETS = re.compile(r"(?P<label>.*\S)\s*[(\[（]\s*(?P<tone>[^()\[\]]*?)\s*[)\]）]", re.DOTALL)
_AFTER_A_SIGN = re.compile(
    rf"(?i)(?P<label>.*\S)\s*(?:[:=>/]|\s[-–])\s*(?P<tone>{'|'.join(TONES)})"
)
_LAST_WORD = re.compile(r"(?P<label>.*?[^\s:=(\[–-])[\s:=(\[–-]+(?P<tone>[^\W\d_]{3,})", re.DOTALL)
_ANY_TONE = f"(?:{'|'.join(TONES)})"
# A tone with no topic before it, or with the next topic straight after it.
_STRAY_TONE = re.compile(rf"(?i)^(?:[(\[]\s*)?{_ANY_TONE}\s*[)\]]$|[(\[]{_ANY_TONE}[)\]]\s*\w")


def read_tone(word: object, label: Label) -> Tone | None:
    """Return the tone that a word stands for, or None for a blank or "?". Refuse any other."""
    if is_missing(word) or (key := spelling_key(str(word))) in ("", "?"):
        return None
    if key not in _TONE_OF:
        raise HandfulError(
            f"{quoted(str(word))} is no tone, for the label {quoted(label_text(label))}. Write one "
            f"of {listed(TONES)}, or leave it out. If it is part of the label, give a tone after "
            "it."
        )
    return _TONE_OF[key]


def _tidy_passage(mark: str) -> str | None:
    """Put a marked passage on one line without double quotes, so that it fits in a cell."""
    return " ".join(re.sub('["“”„]', "'", mark).split()) or None


def without_mark(written: str) -> tuple[str, str | None]:
    """Split a written label into the label itself and its marked passage, if it has one."""
    marked = _MARKED.fullmatch(written) if written.endswith(('"', "”", "“")) else None
    return (marked["label"], _tidy_passage(marked["mark"])) if marked else (written, None)


def without_tone(written: str) -> tuple[str, Tone | None]:
    """Split off a tone. Other words in brackets stay with the label."""
    match = _IN_BRACKETS.fullmatch(written) or _AFTER_A_SIGN.fullmatch(written)
    tone = _TONE_OF.get(spelling_key(match["tone"])) if match else None
    return (match["label"], tone) if match and tone else (written, None)


def has_stray_tone(label: str) -> bool:
    return bool(_STRAY_TONE.search(label))


def read_details(answer: Answer, has_tones: bool, known: Collection[str] = ()) -> Answer:
    """Take each label's marked passage, and its tone if it `has_tones`, out of its wording.

    `known` are the keys of labels that may end in brackets of their own.
    """
    pairs: list[tuple[Label, Detail]] = []
    for written, (tone, mark) in zip(answer.labels, answer.details, strict=True):
        label = written
        if isinstance(written, str):
            label, typed_mark = without_mark(written)
            mark = typed_mark or mark
            if has_tones and spelling_key(label) not in known:
                label, typed_tone = without_tone(label)
                if not typed_tone:
                    label, typed_tone = _without_mistyped_tone(label, known)
                tone = typed_tone or tone
            if has_tones and has_stray_tone(label) and spelling_key(label) not in known:
                raise HandfulError(
                    f"{quoted(written)} is not one topic with its tone. Write them as in "
                    '"food (positive); service (negative)", or "food (mixed)" for both.'
                )
        pairs.append((label, Detail(tone if has_tones else None, mark)))
    return Answer.with_details(pairs)


def _without_mistyped_tone(written: str, known: Collection[str]) -> tuple[str, Tone | None]:
    """Read "food positive" where food is a `known` topic, and refuse "food: postive"."""
    if match := _IN_BRACKETS.fullmatch(written):
        return match["label"], read_tone(match["tone"], match["label"])
    if match := _LAST_WORD.fullmatch(written):
        is_unclosed = written.count("(") > written.count(")")
        is_topic = is_unclosed or spelling_key(match["label"]) in known
        if is_topic and get_close_matches(spelling_key(match["tone"]), TONES, cutoff=0.8):
            return match["label"], read_tone(match["tone"], match["label"])
    return written, None


def with_mappings(answer: Answer, tones: Any, passages: Any) -> Answer:
    """Fill in what an answer lacks from mappings of each label to its tone and to its passage."""

    def finder(mapping: Any) -> Callable[[Label], Any]:
        pairs = mapping.items() if isinstance(mapping, Mapping) else ()
        by_key = {spelling_key(str(label)): value for label, value in pairs}
        return lambda label: by_key.get(spelling_key(label))

    tone_of, passage_of = finder(tones), finder(passages)
    pairs = []
    for label, (tone, mark) in zip(answer.labels, answer.details, strict=True):
        if not mark:
            passage = passage_of(label)
            mark = _tidy_passage(passage) if isinstance(passage, str) else None
        pairs.append((label, Detail(tone or read_tone(tone_of(label), label), mark)))
    return Answer.with_details(pairs)


def likeliest_tones(probabilities: Floats) -> Indices:
    """Return the index in `TONES` of the likeliest tone, from probabilities on the last axis.

    A mixed tone has something negative to say too, so the likelier of those two gets their sum.
    """
    negative, mixed = TONES.index("negative"), TONES.index("mixed")
    pooled = probabilities.copy()
    is_mixed = probabilities[..., mixed] > probabilities[..., negative]
    both = probabilities[..., negative] + probabilities[..., mixed]
    pooled[..., negative], pooled[..., mixed] = both * ~is_mixed, both * is_mixed
    return np.asarray(pooled.argmax(axis=-1))
