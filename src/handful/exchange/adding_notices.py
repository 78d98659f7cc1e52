"""What a sheet's labels did to a project that its user may not have meant."""

from collections.abc import Mapping, Sequence

from handful.core.codebook import Code, Codebook
from handful.core.errors import counted, listed, option, quoted
from handful.core.judgements import OWNER, Judgement, Verdict
from handful.core.notices import note, warn


def note_deleted(judgements: Sequence[Judgement], book: Codebook, sheet: str) -> None:
    given = (code for each in judgements for code in each.codes or ())
    if deleted := [book.codes[code].label for code in given if not book.trace(code, 0)[0]]:
        note(
            f"Left out {counted(len(deleted), 'label')} of {sheet}, since you have deleted "
            f"{listed(dict.fromkeys(deleted))} after it was written."
        )


def warn_of_new(codes: Sequence[Code], sheet: str) -> None:
    if codes:
        warn(
            f"{sheet} brings {counted(len(codes), 'label')} that the codebook lacked: "
            f"{listed((quoted(str(code.label)) for code in codes), 20)}. If one is a typo, "
            "correct it in the sheet and add that again, or merge it with `handful codebook`."
        )


def warn_of_replaced(
    judgements: Sequence[Judgement], before: Mapping[str, Verdict], sheet: str
) -> None:
    """Those that their author could not see."""
    replaced = {
        new.row
        for new in judgements
        for old in before.get(new.row, Verdict()).opinions
        if not new.overrules and old.judgement.author == new.author
        if old.judgement.source not in ("", new.source) and {*old.codes} != {*(new.codes or ())}
    }
    if replaced:
        advice = f" A colleague's sheet needs {option('author')}." * (judgements[0].author == OWNER)
        warn(
            f"{sheet} replaces {counted(len(replaced), 'label')} from another sheet. If those "
            f"should stay, run `handful undo`.{advice}"
        )
