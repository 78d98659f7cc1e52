"""Where a sheet's project is, and which projects were open lately."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_data_path

from handful.core.atomic import is_writable, make_folder
from handful.core.embedded import text_key
from handful.storage.project_store import ENDING
from handful.storage.state_notes import hash_texts, load_note, load_notes, marks_of, save_note
from handful.tables.sheet import Sheet
from handful.tables.table import Table

_RECENT = "recent"


class Recent(NamedTuple):
    project: Path
    sheet: Path  # that it was last open with, which may be the project itself
    columns: Sequence[str]  # of its texts
    marks: Sequence[str]


def project_of(sheet: Path) -> Path | None:
    linked = load_note(_RECENT, sheet).get("project")
    places = [_beside(sheet), *([Path(linked)] if linked else ()), _apart(sheet)]
    return next((place for place in places if place.is_file()), None)


def place_for(sheet: Path) -> Path:
    """Beside the sheet, so that the two can be moved together, unless that folder is read-only."""
    if is_writable(sheet.resolve().parent):
        return _beside(sheet)
    make_folder(_apart(sheet).parent)
    return _apart(sheet)


def title_of(path: Path, batches: int = 1) -> str:
    """A project that began as a sheet's is named after that sheet, though others have joined it."""
    name = path.name.removesuffix(ENDING)
    is_grown = path.suffix == ENDING and len(path.suffixes) > 1 and batches > 1
    return f"{name} and {batches - 1} more" if is_grown else name


def note_opened(project: Path, file: Path, sheet: Sheet) -> None:
    paths = {"project": str(project.resolve()), "sheet": str(file.resolve())}
    save_note(
        _RECENT, file, {**paths, "columns": sheet.text_columns, "marks": marks_of(sheet.texts)}
    )


def recent_sheets() -> list[Recent]:
    """The newest first. One project may stand several times."""
    found = (
        Recent(Path(n["project"]), Path(n["sheet"]), n["columns"], n["marks"])
        for n in load_notes(_RECENT)
    )
    return [recent for recent in found if recent.project.is_file()]


def sheets_like(table: Table) -> Iterator[Recent]:
    """The recent ones whose rows are mostly in it."""

    @cache
    def hashes(columns: tuple[str, ...]) -> set[str]:
        return hash_texts(Sheet(table, columns).texts)

    for recent in recent_sheets():
        if 2 * len(hashes(tuple(recent.columns)).intersection(recent.marks)) > len(recent.marks):
            yield recent


def _beside(sheet: Path) -> Path:
    return Path(f"{sheet.resolve()}{ENDING}")


def _apart(sheet: Path) -> Path:
    return user_data_path("handful") / "labels" / f"{text_key(str(sheet.resolve())).hex()}{ENDING}"
