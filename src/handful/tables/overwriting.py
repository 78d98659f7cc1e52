"""No output takes the place of a file that holds the only copy of what a person typed.

Labels that an output merely repeats from its input are no such thing. So a note in the user's state
folder says which files we wrote, and they may be replaced for as long as nobody has saved them.
"""

from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

from platformdirs import user_state_path

from handful.core.embedded import text_key
from handful.core.errors import HandfulError, counted, quoted
from handful.core.notices import suppress_notices
from handful.tables.answers import earlier_answers
from handful.tables.columns import with_nested
from handful.tables.corrections import find_corrections
from handful.tables.files import read_table
from handful.tables.formats.excel import is_only_ours
from handful.tables.formats.workbook import SIGNATURES
from handful.tables.label_cells import label_keys
from handful.tables.names import LABEL_NAMES, name_key
from handful.tables.project_columns import project_places
from handful.tables.reader import Reader
from handful.tables.sheet import Sheet
from handful.tables.source import Source, stamp_of
from handful.tables.table import Hints

_CHANGED = "changed"  # a note that matches no stamp


def lost_work(
    path: Path, kept: Sequence[Sheet], named: Sequence[str], taught: Collection[str] = ()
) -> str | None:
    """What writing over `path` would lose, in words, or None.

    `kept` are the sheets that the command read, `named` their label columns, and `taught` the texts
    whose labels a model holds.
    """
    if not path.is_file() or is_as_written(path):
        return None
    with suppress_notices():
        if Source(path).head[:4] in SIGNATURES and not is_only_ours(path):
            return "a workbook that may have your own labels, sheets or formulas"
        there: Sheet | None
        try:
            there = Reader(remembered=kept[0].text_columns).texts(path)
        except HandfulError:
            there = _with_any_text(path, named)
    every = bool(
        _read_note(path)
    )  # in a file of ours that someone saved, any column may have changed
    typed = _typed_cells(there, named, every) if there else set()
    typed |= _corrections(there, named) if there else set()
    for sheet in kept if typed else ():
        typed -= _typed_cells(sheet, named, every=True)
    if texts := {text for text, _ in typed} - {" ".join(text.split()) for text in taught}:
        return f"labels or notes for {counted(len(texts), 'row')}, such as {quoted(min(texts))}"
    for sheet in kept:  # they may now hold the only copy
        note_written(Path(sheet.table.name), is_copy=False)
    return None


def is_as_written(path: Path) -> bool:
    return _read_note(path).partition("\n")[0] == stamp_of(path)


def note_written(path: Path, is_copy: bool) -> None:
    """Remember that we wrote this file, which may be replaced if it `is_copy` of another."""
    if is_copy or _read_note(path):
        _write_note(path, stamp_of(path) if is_copy else _CHANGED)


def note_taken_in(path: Path, stamp: str, token: str) -> None:
    """Let a project's own sheet be replaced, since the step with this `token` took its labels.

    `stamp` is the file's from before it was read, so that what was saved since stays protected.
    """
    if Source(path).head[:4] not in SIGNATURES or is_only_ours(path):
        _write_note(path, f"{stamp}\n{token}")


def forget_taken_in(token: str) -> None:
    """Protect the sheets that an undone step took in, which again hold the only copy."""
    for note in _folder().glob("*"):
        with suppress(OSError, ValueError):
            if note.read_text().endswith(f"\n{token}"):
                note.write_text(_CHANGED)


def _write_note(path: Path, content: str) -> None:
    with suppress(OSError):  # without the note, the file is just compared with the input
        _folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        _note_of(path).write_text(content)


def _read_note(path: Path) -> str:
    with suppress(OSError, ValueError):
        return _note_of(path).read_text()
    return ""


def _note_of(path: Path) -> Path:
    return _folder() / text_key(str(path.resolve())).hex()


def _folder() -> Path:
    return user_state_path("handful") / "outputs"


def _with_any_text(path: Path, named: Sequence[str]) -> Sheet | None:
    """A table of some other shape, in which whole rows stand for the texts."""
    with suppress(HandfulError):
        table = read_table(path, Hints(columns=named))
        return Sheet(table, tuple(table.columns))
    return None


def _corrections(sheet: Sheet, named: Sequence[str]) -> set[tuple[str, str]]:
    """Each text with each label that was typed over its prediction."""
    return {
        (" ".join(sheet.text_of(row).split()), key)
        for cells in find_corrections(sheet, named).values()
        for row in sheet.table.rows
        if row.number in cells
        for key in label_keys(cells[row.number])
    }


def _typed_cells(sheet: Sheet, named: Sequence[str], every: bool) -> set[tuple[str, str]]:
    """Each text with each of its labels or, with `every`, with whatever else is not ours."""
    table = with_nested(sheet.table, sheet.text_columns, ())
    earlier = earlier_answers(table)
    names = {*map(name_key, [*named, *earlier]), *chain(*LABEL_NAMES)}
    ours = {at for columns in earlier.values() for at in columns.values()} | project_places(table)
    places = [
        at
        for at, column in enumerate(table.columns)
        if at not in ours and (every or name_key(column) in names or at >= len(sheet.table.columns))
    ]
    return {
        (" ".join(sheet.text_of(row).split()), key)
        for row in (table.rows if places else ())
        for at in places
        for key in label_keys(row.cells[at])
    }
