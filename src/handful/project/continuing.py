"""Which project a file that is opened in the workbench belongs to."""

import shutil
from pathlib import Path

from handful.core.atomic import is_writable
from handful.core.errors import HandfulError
from handful.core.notices import note, suppress_notices
from handful.project.locating import place_for, project_of, sheets_like
from handful.project.opening import load_project
from handful.project.project import Project
from handful.storage.project_store import is_project
from handful.tables.reader import Reader
from handful.tables.table import Table


def project_for(path: Path, is_upload: bool, must_read: bool) -> Project:
    """Find a file's own project, or else one that has its rows, or else start one.

    A file that is no table is refused if it `must_read`, and else left for the page to lay out.
    """
    if is_project(path):
        return _require_writable(load_project(path))
    if not path.exists():
        raise HandfulError(f"{path} does not exist. Check the path.")
    if own := project_of(path):
        return _require_writable(load_project(own, path))
    table = None
    try:
        with suppress_notices():
            table = Reader().table(path)
    except HandfulError:
        if must_read:
            raise
    if must_read and table and not table.size:
        raise HandfulError(f"{path.name} has no rows. Choose another file.")
    if found := table and _with_its_rows(path, table, is_upload):
        return _require_writable(load_project(found, path))
    return Project(place_for(path), mode=path.stat().st_mode & 0o666 | 0o600)


def _require_writable(project: Project) -> Project:
    if project.path is None or not is_writable(project.path):
        raise HandfulError(
            "The project is read-only, so no label could be saved. Open a copy of it."
        )
    return project


def _with_its_rows(path: Path, table: Table, is_upload: bool) -> Path | None:
    """An upload goes on in a project that has its rows. So does a file that was renamed."""
    for recent in sheets_like(table):
        is_renamed = not recent.sheet.exists()
        if is_upload or is_renamed:
            note(f"Going on with the labels of {recent.sheet.name}, which has these rows.")
            if is_upload or recent.project != Path(f"{recent.sheet}{recent.project.suffix}"):
                return recent.project
            return Path(shutil.move(recent.project, place_for(path)))
    return None
