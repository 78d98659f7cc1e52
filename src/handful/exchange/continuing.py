"""Which project a file that is opened in the workbench belongs to."""

import shutil
from contextlib import suppress
from pathlib import Path

from handful.core.atomic import is_writable
from handful.core.errors import HandfulError
from handful.core.notices import note, suppress_notices
from handful.exchange.locating import digest_of, place_for, project_of, recent_sheets
from handful.exchange.matching import was_written_by
from handful.exchange.opening import load_project
from handful.project.project import Project
from handful.storage.project_store import ENDING, is_project
from handful.tables.reader import Reader
from handful.tables.stamps import stamps_in


def project_for(path: Path, is_upload: bool) -> Project | None:
    """Find a file's own project, the one that it had elsewhere, or the one that wrote it."""
    if is_project(path) or project_of(path):
        return _require_writable(load_project(path))
    if not path.exists():
        raise HandfulError(f"{path} does not exist. Check the path.")
    digest, recents = digest_of(path), recent_sheets()
    for recent in (recent for recent in recents if digest and recent.digest == digest):
        if is_upload or not recent.sheet.exists():  # it was renamed
            note(f"Going on with the labels of {recent.sheet.name}, which is the same file.")
            is_moved = not is_upload and recent.project == Path(f"{recent.sheet}{ENDING}")
            file = shutil.move(recent.project, place_for(path)) if is_moved else recent.project
            return _require_writable(load_project(Path(file), path))
    with suppress(HandfulError), suppress_notices():
        stamps = stamps_in(Reader().table(path), 1) if is_upload else []
        for file in dict.fromkeys(recent.project for recent in recents if any(stamps)):
            if was_written_by(project := load_project(file), stamps):
                return _require_writable(project)
    return None


def _require_writable(project: Project) -> Project:
    if project.path is None or not is_writable(project.path):
        raise HandfulError(
            "The project is read-only, so no label could be saved. Open a copy of it."
        )
    return project
