"""The names that people and tools give to columns, and those of Handful's own columns."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

Tiers = Sequence[Sequence[str]]

# The names are in tiers. A name of an earlier tier is chosen over any of a later one.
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
    ("data",),  # doccano's name for the text
)
LABEL_NAMES = (
    ("label",),
    ("labels", "category", "intent", "class", "label name", "label text"),
    ("categories", "tag", "tags", "topic", "theme", "sentiment", "target", "choice"),
    ("kategorie", "thema", "catégorie", "thème", "categoría", "categoria", "etiqueta", "categorie"),
    ("accept",),  # Prodigy's chosen options
)
# This is where Label Studio keeps people's choices. Its `predictions` are a model's, and are never
# read as labels.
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
# A "number" is an id only after one of these words, so that a phone or card number is never shown
# as one.
_NUMBERED = (
    "order|invoice|booking|claim|complaint|incident|issue|request|enquiry|inquiry|call|message"
    "|review|comment|feedback|survey|interview|submission|entry|item|row|line|serial|reference|ref"
)
_ID_NAME = re.compile(
    rf"(?P<answer>id|({_ANSWER})[ .]?(id|key|number|no|nr|ref|reference)|(?P<noun>{_ANSWER}))"
    rf"|(.*[ .])?(id|key|ref|reference)|((.* )?({_ANSWER}|{_NUMBERED})[ .])?(number|no|nr)"
)
OWN_NAMES = ("prediction", "confidence", "source")
ROW = "handful_row"  # holds the row's stamp
BATCH = "batch"  # names the import that the row came in
EARLIER = "earlier_label"  # holds a label that is being asked for again
DISPUTED = "disputed_labels"
REPLACED = "earlier_prediction"  # keeps a replaced prediction that a person may have typed over
TEACHER = "handful_teacher_"  # is followed by the question's name
TONES_NAME, PASSAGES = "tones", "passages"  # these map each label to its tone or passage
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
    """Return whether a sheet is a codebook, by its name or by headings that only codebooks have."""
    keys = {*map(name_key, columns)} - {""}
    are_all_known = keys <= {
        *NAME_HEADINGS,
        *CODE_HEADINGS,
        *DEFINITION_HEADINGS,
        "example",
        "parent",
    }
    are_distinctive = keys & {"definition", "meaning", "when to use"} or {"code", "label"} <= keys
    has_codebook_headings = are_all_known and are_distinctive and "text" not in keys
    return bool(_CODEBOOK_SHEET.fullmatch(name_key(name)) or has_codebook_headings)


def name_key(name: object) -> str:
    """Return a key that is equal for names that differ only in case, spacing or Unicode form."""
    folded = unicodedata.normalize("NFKC", str(name)).casefold()
    return re.sub(r"[\s_\u200b\ufeff]+", " ", folded).strip()


def is_our_header(cells: Sequence[str]) -> bool:
    """Return whether a header has Handful's three prediction columns, with any prefix."""
    return {cell.rpartition("_")[2] for cell in cells} >= {*OWN_NAMES}


def header_keys(expected: Iterable[str]) -> set[str]:
    """Return the keys of the `expected` names, and of the usual names for texts and labels."""
    return {*map(name_key, expected), *(name for tier in TEXT_NAMES + LABEL_NAMES for name in tier)}


def name_tuple(named: str | Sequence[str] | None) -> tuple[str, ...]:
    """Read an argument that takes one name, several or none."""
    if named is None:
        return ()
    return (named,) if isinstance(named, str) else tuple(dict.fromkeys(named))


def first_tier(names: Sequence[str], tiers: Tiers) -> list[str]:
    """Return the names that are in the earliest tier which has any.

    A dotted path counts by its last part, and only if no plain name is in any tier.
    """
    keyed = [
        (name, "label" if _CHOICES.fullmatch(name) else name_key(name.rpartition(".")[2]))
        for name in names
        if not name.startswith("predictions.")
    ]
    plain = [(name, key) for name, key in keyed if "." not in name]
    for candidates in (plain, keyed):
        for tier in tiers:
            if matching := [name for name, key in candidates if key in tier]:
                return matching
    return []


def match_id_name(column: str) -> re.Match[str] | None:
    """Match a column's name against the usual names of ids.

    The group `answer` is set for an id of the answer itself, and `noun` for a bare noun such as
    "respondent".
    """
    spaced = re.sub("(?<=[a-z])(?=I[dD]$)", " ", column)
    return _ID_NAME.fullmatch(name_key(spaced).rstrip("."))
