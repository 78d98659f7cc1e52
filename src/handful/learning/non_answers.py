"""Finding the non-answers of a sheet that their words alone do not give away.

The encoder judges short texts by their meaning. It is sometimes wrong, so it is asked only where
there is other evidence: a text fills many rows, or the sheet plainly has other non-answers.
"""

from collections import Counter

from handful.core.cutting import count_words
from handful.core.embedded import Embed, Encoder, reusing
from handful.core.errors import counted, listed, option, quoted
from handful.core.examples import TrainingData
from handful.core.non_answers import Overrules
from handful.core.notices import note
from handful.learning.knowledge import SHORT_WORDS, knowledge_for

# The probabilities from which a repeated text, and any other, is set aside. They were chosen on
# model-written replies, beside the short comments of a survey of patients.
_REPEATED_FROM, _OTHERS_FROM = 0.7, 0.8
_REPEATED_SENTENCE_FROM, _SENTENCE_WORDS = 0.45, 4
# With this share of plain non-answers, a sheet is taken for replies that people had to give.
_SURVEY_SHARE = 0.03
_MOST_READ = 5000  # the most short texts that are encoded, the shortest first
_QUOTED_ROWS = 10  # a repeated text that is kept gets a note if it fills this many rows


def find_non_answers(
    data: TrainingData, known: Overrules, encoder: Encoder, embed: Embed
) -> tuple[Overrules, Embed]:
    """Add any non-answers to the `known` overrules. Also return an `Embed` that reuses vectors."""
    is_survey = data.silent_share >= _SURVEY_SHARE
    short = [t for t in data.unlabelled if count_words(t) <= SHORT_WORDS] if is_survey else []
    texts = [*dict.fromkeys([*data.repeated, *sorted(short, key=len)[:_MOST_READ]])]
    texts = [text for text in texts if not (known.decides(text) or known.kind_of(text))]
    probabilities = dict.fromkeys(texts, 0.0)
    if texts and (knowledge := knowledge_for(encoder)):
        embedded = embed(encoder, texts)
        embed = reusing(encoder, embedded, embed)
        probabilities = dict(
            zip(texts, knowledge.says_nothing(embedded.views).tolist(), strict=True)
        )
    repeated = [text for text in data.repeated if text in probabilities]
    placeholders = [
        text for text in repeated if probabilities[text] >= _placeholder_threshold(text)
    ]
    refusals = [text for text in texts if probabilities[text] >= _OTHERS_FROM]
    kept = (t for t in repeated if t not in placeholders and data.repeated[t] >= _QUOTED_ROWS)
    if text := next(kept, None):
        note(
            f"{quoted(text)} is the whole text of {counted(data.repeated[text], 'row')}, and "
            f"counts as an answer. If a tool wrote it, set it aside with {option('non_answer')}."
        )
    detected = Overrules.of(refusals, "refusal") | Overrules.of(placeholders, "placeholder")
    return detected | known, embed


def _placeholder_threshold(repeated: str) -> float:
    """Return the probability from which a repeated text is taken for a placeholder.

    Many people give the same word or two, but hardly the same sentence to the letter.
    """
    return _REPEATED_SENTENCE_FROM if count_words(repeated) >= _SENTENCE_WORDS else _REPEATED_FROM


def note_set_aside(rows_by_text: Counter[str]) -> None:
    """Say which texts got no label, and how to overrule that."""
    if rows_by_text:
        commonest = [f"{quoted(text)} ({rows:,})" for text, rows in rows_by_text.most_common()]
        note(
            f"No label for {counted(rows_by_text.total(), 'text')} saying nothing: "
            f"{listed(commonest, 5)}. If such texts have a label of their own, give it to one of "
            f"them. To read one as any other text, fit with {option('real_answer')} and its words."
        )
