"""Files that come in through the page."""

import hashlib
import re
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path

from platformdirs import user_data_path

from handful.core.errors import HandfulError

UPLOAD_BYTES = 200_000_000


def uploads_folder() -> Path:
    return user_data_path("handful").resolve() / "uploads"


async def uploaded(name: str, chunks: AsyncIterator[bytes]) -> Path:
    """It is kept by its content, so that the same file finds its labels again."""
    name = re.sub(r'[\x00-\x1f/\\:*?"<>|]', "_", name).strip(". ")[-60:] or "sheet"
    home, digest, size = uploads_folder(), hashlib.sha256(), 0
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=home) as scratch:
            with (draft := Path(scratch, name)).open("wb") as stream:
                async for chunk in chunks:
                    require_uploadable(size := size + len(chunk))
                    digest.update(chunk)
                    stream.write(chunk)
            path = home / digest.hexdigest()[:16] / name
            path.parent.mkdir(exist_ok=True)
            return path if path.exists() else draft.replace(path)
    except OSError as error:
        raise HandfulError(
            f"The file could not be kept in {home} ({error.strerror}). Check that the disk has "
            "room."
        ) from error


def require_uploadable(size: int) -> None:
    if size > UPLOAD_BYTES:
        raise HandfulError(
            f"The file is over {UPLOAD_BYTES // 10**6} MB. Open it with `handful label FILE` "
            "instead."
        )
