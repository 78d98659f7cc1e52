"""Finding the project of a file that is opened in the workbench."""

import shutil
from pathlib import Path

from handful.core.atomic import is_writable
from handful.core.errors import HandfulError
from handful.core.notices import note
from handful.exchange.locating import digest_of, place_for, project_of, recent_sheets
from handful.exchange.opening import load_project
from handful.project.project import Project
from handful.storage.project_store import ENDING, is_project


def project_for(path: Path) -> Project | None:
    """Find a file's own project, or the one that it had before it was renamed."""
    if is_project(path) or project_of(path):
        return _require_writable(load_project(path))
    if not path.exists():
        raise HandfulError(f"{path} does not exist. Check the path.")
    digest = digest_of(path)
    for recent in recent_sheets():
        if digest and recent.digest == digest and not recent.sheet.exists():
            note(f"Going on with the labels of {recent.sheet.name}, which is the same file.")
            is_beside = recent.project == Path(f"{recent.sheet}{ENDING}")
            file = shutil.move(recent.project, place_for(path)) if is_beside else recent.project
            return _require_writable(load_project(Path(file), path))
    return None


def _require_writable(project: Project) -> Project:
    if project.path is None or not is_writable(project.path):
        raise HandfulError(
            "The project is read-only, so no label could be saved. Open a copy of it."
        )
    return project
