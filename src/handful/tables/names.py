"""What people call the columns of texts and of labels."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

# In tiers: a name of an earlier tier is chosen over any of a later one.
TEXT_NAMES = (
    ("text",),
    ("message", "body", "content", "sentence", "utterance", "texts", "message body", "ticket text"),
    (
        "description",
        "comment",
        "comments",
        "review",
        "review text",
        "feedback",
        "response",
        "tweet",
    ),
    ("question", "query", "answer", "headline", "email body", "details"),
    ("subject", "title", "summary"),
    ("data",),  # as doccano has called it
)
LABEL_NAMES = (
    ("label",),
    ("labels", "category", "intent", "class", "label name", "label text"),
    ("categories", "tag", "tags", "topic", "theme", "sentiment", "target", "choice"),
)
OWN_NAMES = ("prediction", "confidence", "source")
EXPLANATION_NAMES = ("runner_up", "key_words", "nearest_examples")


# For a file of descriptions, such as a codebook.
CODE_NAMES = (*LABEL_NAMES, ("code name", "name"), ("code", "node"))
DEFINITION_NAMES = (("description",), ("definition",), ("meaning", "explanation"), ("text",))


def name_key(name: object) -> str:
    """Equal for names that differ in case, spacing or Unicode form."""
    folded = unicodedata.normalize("NFKC", str(name)).casefold()
    return re.sub(r"[\s_\u200b\ufeff]+", " ", folded).strip()


def is_our_header(cells: Sequence[str]) -> bool:
    return {cell.rpartition("_")[2] for cell in cells} >= {*OWN_NAMES}


def header_keys(expected: Iterable[str]) -> set[str]:
    return {*map(name_key, expected), *(n for tier in TEXT_NAMES + LABEL_NAMES for n in tier)}
