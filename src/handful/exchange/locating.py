"""Finding a sheet's project, and remembering which projects were open lately."""

import hashlib
import json
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_data_path

from handful.core.atomic import is_writable, make_folder
from handful.core.notes import load_note, load_notes, path_key, save_note
from handful.storage.project_store import ENDING, is_project

_RECENT = "recent"


class Recent(NamedTuple):
    """A project that the workbench has opened."""

    project: Path
    sheet: Path  # The file that it was last opened with, which may be the project itself.
    digest: str  # A hash of that sheet's bytes.
    opened: float | None  # The time, in seconds since the epoch.


def project_of(sheet: Path) -> Path | None:
    """Return the path of a sheet's project, or None if it has none."""
    linked = (recent.project for recent in _parse([load_note(_RECENT, sheet)]))
    return next(
        (p for p in chain([_beside(sheet)], linked, [_in_data_folder(sheet)]) if p.is_file()), None
    )


def place_for(sheet: Path) -> Path:
    """Return the path for a sheet's new project.

    It is beside the sheet, so that the two can be moved together, unless that folder is read-only.
    """
    if is_writable(sheet.resolve().parent):
        return _beside(sheet)
    make_folder(_in_data_folder(sheet).parent)
    return _in_data_folder(sheet)


def title_of(path: Path, batches: int = 1) -> str:
    """Return the title of a sheet or a project.

    A project that began as a sheet's is named after that sheet, with the number of later batches.
    """
    name = path.name.removesuffix(ENDING)
    is_grown = path.suffix == ENDING and len(path.suffixes) > 1 and batches > 1
    return f"{name} and {batches - 1} more" if is_grown else name


def note_opened(project: Path, file: Path) -> None:
    paths = {"project": str(project.resolve()), "sheet": str(file.resolve())}
    digest = "" if is_project(file) else digest_of(file)
    save_note(_RECENT, file, json.dumps({**paths, "digest": digest, "opened": time.time()}))


def recent_sheets() -> list[Recent]:
    """List the files that were opened, the newest first. A project may come several times."""
    return [recent for recent in _parse(load_notes(_RECENT)) if recent.project.is_file()]


def digest_of(file: Path) -> str:
    """Return a hash of a file's bytes, or an empty string if it cannot be read."""
    with suppress(OSError), file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
    return ""


def _parse(notes: Iterable[str]) -> Iterator[Recent]:
    for note in notes:
        with suppress(ValueError, LookupError):
            facts = json.loads(note)
            paths = Path(facts["project"]), Path(facts["sheet"])
            yield Recent(*paths, facts.get("digest", ""), facts.get("opened"))


def _beside(sheet: Path) -> Path:
    return Path(f"{sheet.resolve()}{ENDING}")


def _in_data_folder(sheet: Path) -> Path:
    return user_data_path("handful") / "labels" / f"{path_key(sheet)}{ENDING}"
