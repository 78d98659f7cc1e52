"""Writes that either finish or leave the earlier file or folder whole."""

import glob
import hashlib
import os
import secrets
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from handful.core.errors import HandfulError
from handful.core.privacy import readable_mode

_POLL_SECONDS = 0.05
# A draft that changed more recently than this may still be in use by its writer.
_ABANDONED_SECONDS = 3600


def require_writable(path: Path) -> None:
    """Raise an error if `path` could not be written, so that a command fails before its work."""
    if not path.absolute().parent.is_dir():
        raise HandfulError(
            f"Cannot write {path}: the folder {path.parent} does not exist. Create it first."
        )
    for place in (path.resolve(), path.resolve().parent):
        if place.exists() and not is_writable(place):
            raise HandfulError(f"Cannot write {path}: {place} is read-only. Choose another path.")
    if os.name == "nt" and (banned := {*path.name} & {*'<>:"|?*'}):
        raise HandfulError(f"On Windows, a name cannot hold {min(banned)}. Choose another name.")


def is_writable(place: Path) -> bool:
    """Return whether this process may write to a file or in a folder.

    On Windows, a folder's read-only attribute means nothing, so a trial file is written.
    """
    if os.name != "nt" or not place.is_dir():
        return bool(place.stat().st_mode & 0o222) and os.access(place, os.W_OK)
    try:
        (trial := _draft(place / "trial")).touch()
    except OSError:
        return False
    trial.unlink()
    return True


def version_of(path: Path) -> str:
    """Return a string that changes whenever the file is saved."""
    status = path.stat() if path.exists() else None
    return f"{status.st_size} {status.st_mtime_ns}" if status else ""


def make_folder(path: Path) -> None:
    with _explain_errors(path):
        path.mkdir(parents=True, exist_ok=True)


@contextmanager
def replacing_file(path: Path) -> Iterator[Path]:
    """Yield a path to write, which takes the place of `path` if the block succeeds."""
    target = path.resolve()
    draft = _draft(target)
    try:
        with _explain_errors(path):
            _remove_abandoned_drafts(target)
            draft.touch(0o600 if target.exists() else 0o666 & readable_mode())
            yield draft
            _flush(draft)
            if target.exists():
                draft.chmod(target.stat().st_mode & readable_mode())
            draft.replace(target)
    finally:
        with suppress(OSError):  # An error here would hide the one that stopped the write.
            draft.unlink()


@contextmanager
def replacing_folder(path: Path) -> Iterator[Path]:
    """Yield an empty folder to fill, which takes the place of `path` if the block succeeds.

    No portable call swaps two folders, so the earlier one is first moved aside. If the process
    dies between the two moves, `restore_folder` brings it back.
    """
    target = path.resolve()
    draft, backup = _draft(target), _backup_of(target)
    try:
        with _explain_errors(path):
            _remove_abandoned_drafts(target)
            # On Windows, a private mode would shut out colleagues for good, so none is set.
            mode = 0o777 if os.name == "nt" else readable_mode()
            draft.mkdir(0o700 if target.exists() and os.name != "nt" else mode, parents=True)
            yield draft
            for entry in (*draft.rglob("*"), draft):
                if entry.is_file():
                    _flush(entry)
                if (old := target / entry.relative_to(draft)).exists():
                    entry.chmod(old.stat().st_mode & mode)
            if target.exists():
                shutil.rmtree(backup, ignore_errors=True)
                target.rename(backup)
            draft.rename(target)
            shutil.rmtree(backup, ignore_errors=True)
    finally:
        restore_folder(target)
        shutil.rmtree(draft, ignore_errors=True)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Make any other process that would change `path` wait until the block ends.

    Deleting a lock's file would let in two at once, if a waiter still had the old file open. So
    it is opened and deleted only under a guard, whose one file stays.
    """
    from filelock import FileLock, Timeout

    # Locks are kept in the temporary folder, because the user's own may be read-only.
    folder = Path(tempfile.gettempdir())
    file = folder / f"handful-{hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:32]}.lock"
    guard = FileLock(folder / "handful.lock", mode=0o666)
    lock = FileLock(file, mode=0o666, is_singleton=True)
    while True:
        with _explain_errors(path), suppress(Timeout), guard:
            lock.acquire(blocking=False)
            break
        time.sleep(_POLL_SECONDS)
    try:
        yield
    finally:
        with guard:
            lock.release()
            if not lock.is_locked:  # An outer block may still hold it.
                with suppress(OSError):
                    file.unlink()


def restore_folder(path: Path) -> None:
    """Bring back a folder that `replacing_folder` had moved aside when its process died."""
    target = path.resolve()
    if not target.exists() and _backup_of(target).is_dir():
        _backup_of(target).rename(target)


def _backup_of(target: Path) -> Path:
    return target.parent / f".{target.name}.handful-earlier"


def _draft(target: Path) -> Path:
    """Return a new, hidden path beside the target."""
    return target.parent / f".{target.name[:40]}.handful-draft-{secrets.token_hex(4)}"


def _remove_abandoned_drafts(target: Path) -> None:
    """Delete old drafts that a killed process left behind, since they hold the user's texts."""
    stem = _draft(target).name.rpartition("-")[0]
    for draft in target.parent.glob(f"{glob.escape(stem)}-*"):
        with suppress(OSError):
            if time.time() - draft.stat().st_mtime > _ABANDONED_SECONDS:
                (shutil.rmtree if draft.is_dir() else os.unlink)(draft)


def _flush(file: Path) -> None:
    with file.open("rb+") as stream:
        os.fsync(stream.fileno())


@contextmanager
def _explain_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise HandfulError(
            f"Cannot write {path} ({_reason_for(error)}). Nothing was changed. Check that the "
            "disk has room, that you may write there, and that no other program has it open."
        ) from error


def _reason_for(error: OSError) -> str:
    match error:
        case shutil.Error(args=[[(_, _, str(first_reason)), *_]]):
            # `copytree` lists a reason and a path for every file that failed, and one is enough.
            return first_reason.partition(":")[0]
    return error.strerror or str(error)
