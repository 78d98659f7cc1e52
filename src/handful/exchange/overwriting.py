"""Checks that no output replaces a file which holds the only copy of what a person typed."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

from handful.core.errors import HandfulError, counted, quoted
from handful.core.notes import is_replaceable, note_written, was_written
from handful.core.notices import suppress_notices
from handful.exchange.corrections import corrected_cells, unchecked_cells
from handful.tables.answers import earlier_answers
from handful.tables.columns import with_nested
from handful.tables.files import read_table
from handful.tables.formats.excel import is_only_ours
from handful.tables.formats.workbook import SIGNATURES
from handful.tables.label_cells import label_keys
from handful.tables.names import LABEL_NAMES, name_key
from handful.tables.own_columns import project_places
from handful.tables.reader import Reader
from handful.tables.sheet import Sheet
from handful.tables.source import Source
from handful.tables.table import Hints


def lost_work(
    path: Path, kept: Sequence[Sheet], named: Sequence[str], taught: Collection[str]
) -> str | None:
    """Describe what writing over `path` would lose, or return None if it would lose nothing.

    `kept` are the sheets that the command read, `named` their label columns, and `taught` the texts
    whose labels a model holds.
    """
    if not path.is_file() or is_replaceable(path):
        return None
    with suppress_notices():
        if not has_only_cells(path):
            return "a workbook that may have your own labels, sheets or formulas"
        existing: Sheet | None
        try:
            existing = Reader(remembered=kept[0].text_columns).texts(path)
        except HandfulError:
            existing = _read_whole_rows(path, named)
        if existing and (unchecked := unchecked_cells(existing)):
            return (
                f"{counted(len(unchecked), 'prediction')} that cannot be checked for typed labels"
            )
    typed = set[tuple[str, str]]()
    if existing:
        # If Handful wrote the file and someone has saved it since, any column may have changed.
        typed = _typed_cells(existing, named, every_column=was_written(path))
        for at, cell in corrected_cells(existing, named):
            typed |= {(" ".join(existing.texts[at].split()), key) for key in label_keys(cell)}
    if typed:
        for sheet in kept:
            typed -= _typed_cells(sheet, named, every_column=True)
    if texts := {text for text, _ in typed} - {" ".join(text.split()) for text in taught}:
        return f"labels or notes for {counted(len(texts), 'row')}, such as {quoted(min(texts))}"
    for sheet in kept:  # These may now hold the only copy of some label.
        note_written(Path(sheet.table.name), is_copy=False)
    return None


def has_only_cells(path: Path) -> bool:
    """Return whether a file is no workbook, or one of Handful's with nothing but cells added.

    A user may have added a sheet, a formula or a chart.
    """
    return Source(path).head[:4] not in SIGNATURES or is_only_ours(path)


def _read_whole_rows(path: Path, named: Sequence[str]) -> Sheet | None:
    """Read a table that has no known text column, and let each whole row stand for a text."""
    with suppress(HandfulError):
        table = read_table(path, Hints(columns=named))
        return Sheet(table, tuple(table.columns))
    return None


def _typed_cells(sheet: Sheet, named: Sequence[str], every_column: bool) -> set[tuple[str, str]]:
    """Return each text paired with each of its labels.

    With `every_column`, the cells of all the user's columns count as labels.
    """
    table = with_nested(sheet.table, sheet.text_columns, ())
    earlier = earlier_answers(table)
    names = {*map(name_key, [*named, *earlier]), *chain(*LABEL_NAMES)}
    ours = {at for columns in earlier.values() for at in columns.values()} | project_places(table)
    places = [
        at
        for at, column in enumerate(table.columns)
        if at not in ours
        and (every_column or name_key(column) in names or at >= len(sheet.table.columns))
    ]
    return {
        (" ".join(sheet.text_of(row).split()), key)
        for row in (table.rows if places else ())
        for at in places
        for key in label_keys(row.cells[at])
    }
