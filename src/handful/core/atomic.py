"""Writes that either finish or leave the earlier file or folder whole."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from handful.core.errors import HandfulError


def require_writable(path: Path) -> None:
    """Fail before the work, not after it, where the result could not be written."""
    if not path.absolute().parent.is_dir():
        raise HandfulError(
            f"Cannot write {path}: the folder {path.parent} does not exist. Create it first."
        )


def make_folder(path: Path) -> None:
    with _explained(path):
        path.mkdir(parents=True, exist_ok=True)


@contextmanager
def replacing_file(path: Path) -> Iterator[Path]:
    """Yield a path to write, which takes the place of `path` if the block succeeds."""
    target = path.resolve()
    draft = _draft(target)
    try:
        with _explained(path):
            yield draft
            _flush(draft)
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def replacing_folder(path: Path) -> Iterator[Path]:
    """Yield an empty folder to fill, which takes the place of `path` if the block succeeds.

    No portable call swaps two folders, so the earlier one is first moved aside. If the process
    dies between the two moves, `restore_folder` brings it back.
    """
    target = path.resolve()
    draft, earlier = _draft(target), _earlier(target)
    try:
        with _explained(path):
            draft.mkdir(parents=True)
            yield draft
            for file in draft.rglob("*"):
                if file.is_file():
                    _flush(file)
            if target.exists():
                shutil.rmtree(earlier, ignore_errors=True)
                target.rename(earlier)
            draft.rename(target)
            shutil.rmtree(earlier, ignore_errors=True)
    finally:
        restore_folder(target)
        shutil.rmtree(draft, ignore_errors=True)


def restore_folder(path: Path) -> None:
    target = path.resolve()
    if not target.exists() and _earlier(target).is_dir():
        _earlier(target).rename(target)


def _earlier(target: Path) -> Path:
    return target.parent / f".{target.name}.handful-earlier"


def _draft(target: Path) -> Path:
    return target.parent / f".{target.name[:40]}.handful-draft-{secrets.token_hex(4)}"


def _flush(file: Path) -> None:
    with file.open("rb+") as stream:
        os.fsync(stream.fileno())


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise HandfulError(
            f"Cannot write {path} ({error.strerror or error}). Nothing was changed. Check that the "
            "disk has room, that you may write there, and that no other program has it open."
        ) from error
