"""What people call the columns of texts and of labels."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

Tiers = Sequence[Sequence[str]]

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
    ("kategorie", "thema", "catégorie", "thème", "categoría", "categoria", "etiqueta", "categorie"),
    ("accept",),  # Prodigy's chosen options
)
# Where Label Studio keeps people's choices. Its `predictions` are a model's, and never labels.
_CHOICES = re.compile(r"(annotations|completions)\.result\.value\.choices")
QUESTION_NAMES = (
    *(f"question{end}" for end in ("", " text", " title", " name", " id", " code", " asked")),
    *("survey question", "field", "frage", "fragetext", "pregunta", "pergunta", "domanda", "vraag"),
)
SCORE_WORDS = re.compile(
    r"score|rating|\brate\b|stars?\b|\b(nps|csat|ces|osat|ltr|grade|note|nota|voto)\b|satisf"
    r"|recomm|likel|overall|bewertung|sterne|zufrieden|puntuaci|valoraci|calificaci|cijfer"
)
_ANSWER = "respondent|participant|response|case|document|record|ticket"
# Only these things' numbers are ids, since a phone or card number must not be shown as one.
_NUMBERED = (
    "order|invoice|booking|claim|complaint|incident|issue|request|enquiry|inquiry|call|message"
    "|review|comment|feedback|survey|interview|submission|entry|item|row|line|serial|reference|ref"
)
_ID_NAME = re.compile(
    rf"(?P<answer>id|({_ANSWER})[ .]?(id|key|number|no|nr|ref|reference)|(?P<noun>{_ANSWER}))"
    rf"|(.*[ .])?(id|key|ref|reference)|((.* )?({_ANSWER}|{_NUMBERED})[ .])?(number|no|nr)"
)
OWN_NAMES = ("prediction", "confidence", "source")
# A project's id of the row, its import, a label that is asked again, and the labels in dispute.
ROW, BATCH, EARLIER, DISPUTED = "handful_row", "batch", "earlier_label", "disputed_labels"
REPLACED = "earlier_prediction"  # one that a person may have typed, and that a run has replaced
TEACHER = "handful_teacher_"  # and then the question
TONES_NAME, PASSAGES = "tones", "passages"  # each maps a row's labels to their own
EXPLANATION_NAMES = ("runner_up", "key_words", "nearest_examples")

# The headings of a codebook, the likeliest first.
NAME_HEADINGS = (
    *("label", "code label", "value label", "code name", "name", "short name"),
    *(name for tier in LABEL_NAMES[1:] for name in tier),
    *("bezeichnung", "libellé", "nom", "nombre", "nome", "naam"),
)
PARENT_HEADINGS = (
    *("parent", "parent code", "parent label", "parent category", "parent theme", "parent id"),
    *("main category", "main theme", "group", "code group", "net", "level 1", "oberkategorie"),
)
CHILD_HEADINGS = (
    *("child", "level 2", "unterkategorie", "sous-catégorie", "subcategoría"),
    *(
        f"sub{gap}{name}"
        for name in ("category", "theme", "topic", "code")
        for gap in ("", " ", "-")
    ),
)
CODE_HEADINGS = (
    *("code", "node", "code id", "code number", "code no", "value", "id", "number", "no", "no."),
    *("nr", "nr.", "#", "código", "codice"),
)
DEFINITION_HEADINGS = (
    *("description", "definition", "meaning", "explanation", "when to use", "inclusion criteria"),
    *("beschreibung", "définition", "descripción", "definición", "descrizione", "omschrijving"),
    *("notes", "text"),
)
_CODEBOOK_SHEET = re.compile(
    r"code ?(book|frame|list|plan|buch)|coding (frame|scheme)|codes|legend"
)


def is_codebook_sheet(name: str, columns: Sequence[object]) -> bool:
    """By its name, or by headings that no sheet of texts has."""
    keys = {*map(name_key, columns)} - {""}
    only_those = keys <= {*NAME_HEADINGS, *CODE_HEADINGS, *DEFINITION_HEADINGS, "example", "parent"}
    telling = keys & {"definition", "meaning", "when to use"} or {"code", "label"} <= keys
    has_those_headings = only_those and telling and "text" not in keys
    return bool(_CODEBOOK_SHEET.fullmatch(name_key(name)) or has_those_headings)


def name_key(name: object) -> str:
    """Equal for names that differ in case, spacing or Unicode form."""
    folded = unicodedata.normalize("NFKC", str(name)).casefold()
    return re.sub(r"[\s_\u200b\ufeff]+", " ", folded).strip()


def is_our_header(cells: Sequence[str]) -> bool:
    return {cell.rpartition("_")[2] for cell in cells} >= {*OWN_NAMES}


def header_keys(expected: Iterable[str]) -> set[str]:
    return {*map(name_key, expected), *(n for tier in TEXT_NAMES + LABEL_NAMES for n in tier)}


def name_tuple(named: str | Sequence[str] | None) -> tuple[str, ...]:
    """Read an argument that takes one name, several or none."""
    if named is None:
        return ()
    return (named,) if isinstance(named, str) else tuple(dict.fromkeys(named))


def first_tier(names: Sequence[str], tiers: Tiers) -> list[str]:
    """Return the names that are in the earliest tier. A path counts by its last part, and only
    where no plain name does."""
    pairs = [
        (name, "label" if _CHOICES.fullmatch(name) else name_key(name.rpartition(".")[2]))
        for name in names
        if not name.startswith("predictions.")
    ]
    groups = [pair for pair in pairs if "." not in pair[0]], pairs
    found = ([name for name, key in group if key in tier] for group in groups for tier in tiers)
    return next(filter(None, found), [])


def match_id_name(column: str) -> re.Match[str] | None:
    """Match an id's name. The group `answer` is set for the id of the answer itself."""
    spaced = re.sub("(?<=[a-z])(?=I[dD]$)", " ", column)
    return _ID_NAME.fullmatch(name_key(spaced).rstrip("."))
