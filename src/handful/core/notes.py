"""Small notes in the user's state folder, each under its own name. Losing one loses no label."""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from platformdirs import user_state_path

from handful.core.atomic import replacing_file, version_of
from handful.core.embedded import text_key
from handful.core.errors import HandfulError

_OUTPUTS = "outputs"  # The kind of note that records a file which Handful wrote.
_CHANGED = "changed"  # This matches no version of any file, so the file is never replaceable.


def save_note(kind: str, name: str | Path, content: str) -> None:
    """Save a note under a name, or about a file."""
    with suppress(OSError, HandfulError):
        notes_folder(kind).mkdir(mode=0o700, parents=True, exist_ok=True)
        with replacing_file(_path(kind, name)) as draft:
            draft.write_text(content, "ascii")


def load_note(kind: str, name: str | Path) -> str:
    with suppress(OSError, ValueError):
        return _path(kind, name).read_text("ascii")
    return ""


def load_notes(kind: str) -> list[str]:
    """Load every note of a kind, the newest first."""
    with suppress(OSError):
        paths = sorted(notes_folder(kind).glob("[!.]*"), key=lambda path: -path.stat().st_mtime_ns)
        return [content for path in paths if (content := load_note(kind, path.name))]
    return []


def notes_folder(kind: str) -> Path:
    return user_state_path("handful") / kind


def note_written(path: Path, is_copy: bool) -> None:
    """Record that Handful wrote this file. If it `is_copy`, it may be replaced until edited."""
    if is_copy or was_written(path):
        save_note(_OUTPUTS, path, version_of(path) if is_copy else _CHANGED)


def note_taken_in(path: Path, version: str, token: str) -> None:
    """Allow this version of a sheet to be replaced, unless the step with `token` is undone."""
    save_note(_OUTPUTS, path, f"{version}\n{token}")


def was_written(path: Path) -> bool:
    return bool(load_note(_OUTPUTS, path))


def is_replaceable(path: Path, tokens: Collection[str] = ()) -> bool:
    """Return whether replacing a file would lose nothing.

    `tokens` are those of the project's steps that have not been undone.
    """
    version, _, token = load_note(_OUTPUTS, path).partition("\n")
    return version == version_of(path) and (not token or token in tokens)


def _path(kind: str, name: str | Path) -> Path:
    return notes_folder(kind) / (name if isinstance(name, str) else path_key(name))


def path_key(path: Path) -> str:
    return text_key(str(path.resolve())).hex()
