"""The model that an update replaces. It is kept beside the new one, so that it can be restored."""

import shutil
from pathlib import Path

from handful.core.atomic import locked, replacing_folder
from handful.core.errors import HandfulError
from handful.storage.folder import require_replaceable, saving
from handful.storage.manifest import MODEL, format_in, read_manifest


def previous_of(folder: Path) -> Path:
    folder = folder if folder.name not in ("", "..") else folder.resolve()
    return folder.with_name(f"{folder.name}.previous")


def keep_previous(folder: Path) -> Path | None:
    """Copy the model in this folder, if there is one, and return the copy's folder."""
    if format_in(folder) != MODEL:
        return None
    with saving(previous_of(folder), MODEL) as draft:
        shutil.copytree(folder, draft, dirs_exist_ok=True)
    return previous_of(folder)


def restore_previous(folder: Path) -> None:
    """Swap the model and its previous one, so that a second call undoes the first."""
    with locked(folder):
        if not (previous := previous_of(folder)).is_dir():
            raise HandfulError(
                f"There is no {previous}, so there is nothing to restore. An update of {folder} "
                "leaves the earlier model there."
            )
        read_manifest(previous, MODEL)
        require_replaceable(previous)
        require_replaceable(folder)
        # Both copies are whole before either takes its place.
        with replacing_folder(previous) as undone, replacing_folder(folder) as restored:
            shutil.copytree(previous, restored, dirs_exist_ok=True)
            if folder.is_dir():
                shutil.copytree(folder, undone, dirs_exist_ok=True)
