"""The copies of files that are uploaded through the page."""

import re
import shutil
import tempfile
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path

from platformdirs import user_data_path

from handful.core.errors import HandfulError
from handful.exchange.locating import project_of
from handful.storage.project_store import is_project

UPLOAD_BYTES = 200_000_000
# Even at four bytes each, this many leave room in a file's name for the endings that a project and
# a download add.
_NAME_CHARACTERS = 55


def uploads_folder() -> Path:
    return user_data_path("handful").resolve() / "uploads"


@asynccontextmanager
async def keep_upload(
    name: str, chunks: AsyncIterator[bytes], is_previewed: Callable[[Path], bool]
) -> AsyncIterator[Path]:
    """Keep a file in a folder of its own, so that the same file can start a second project.

    It stays after the block only while it is previewed, or if a project stands beside it.
    """
    name = re.sub(r'[\x00-\x1f/\\:*?"<>|]', "_", name).strip(". ")[-_NAME_CHARACTERS:] or "sheet"
    home, size = uploads_folder(), 0
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=home) as scratch:
            with (draft := Path(scratch, name)).open("wb") as stream:
                async for chunk in chunks:
                    size += len(chunk)
                    require_uploadable(size)
                    stream.write(chunk)
            path = draft.replace(Path(tempfile.mkdtemp(dir=home), name))
    except OSError as error:
        raise HandfulError(
            f"The file could not be kept in {home} ({error.strerror}). Check that the disk has "
            "room."
        ) from error
    try:
        yield path
    finally:
        if not is_previewed(path):
            discard(path)


def discard(path: Path) -> None:
    """Delete the folder that was made for an upload, unless it has or holds a project."""
    folder = path.parent
    if folder.parent != uploads_folder() or project_of(path):
        return
    # A person may have put this file into the folder of another upload.
    if not any(map(is_project, folder.glob("*"))):
        shutil.rmtree(folder, ignore_errors=True)


def is_upload(path: Path) -> bool:
    return path.is_relative_to(uploads_folder())


def require_uploadable(size: int) -> None:
    if size > UPLOAD_BYTES:
        raise HandfulError(
            f"The file is over {UPLOAD_BYTES // 10**6} MB. Open it with `handful label FILE` "
            "instead."
        )
