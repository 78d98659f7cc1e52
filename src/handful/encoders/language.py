"""Noticing texts that an English encoder cannot read."""

from collections.abc import Sequence

from handful.core.checkpoint import Checkpoint
from handful.core.entities import unmarked
from handful.core.errors import option
from handful.core.notices import warn

_SAMPLE, _CHARACTERS = 60, 400
# A fifth of the texts: enough to cost accuracy, and more than quotations and names account for.
_FOREIGN_SHARE = 0.2
# A few English words are often taken for another language, but seldom by this much log-likelihood.
_CLEAR_LEAD = 10
# For an encoder whose card names no language: the sizes of the usual English vocabularies.
_ENGLISH_VOCABULARIES = frozenset({28996, 30522, 30527, 50265, 50368})


def warn_if_not_english(texts: Sequence[str], checkpoint: Checkpoint) -> None:
    config = checkpoint.config
    vocabulary = config.first_marker or checkpoint.architecture.get("vocab_size", 0)
    stated = [*config.languages] or ["en"] * (vocabulary in _ENGLISH_VOCABULARIES)
    if stated == ["en"] and are_foreign(texts):
        warn(
            f"Many of these texts are not in English, and {config.name} reads only "
            f"English. Fit with {option('encoder', 'multilingual')}."
        )


def are_foreign(texts: Sequence[str]) -> bool:
    from py3langid import rank

    sample = [text[:_CHARACTERS] for text in texts[:: max(1, len(texts) // _SAMPLE)] if text]
    scores = [dict(rank(unmarked(text).lower())) for text in sample]
    foreign = sum(max(each.values()) - each["en"] > _CLEAR_LEAD for each in scores)
    return foreign >= max(1 + (len(sample) > 2), _FOREIGN_SHARE * len(sample))  # one may be a name
