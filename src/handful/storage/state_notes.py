"""Small notes on files, kept in the user's state folder. Losing one loses no label."""

import heapq
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from platformdirs import user_state_path

from handful.core.embedded import text_key

_KEPT, _MARKS = 200, 32


def save_note(kind: str, file: Path, content: Mapping[str, Any]) -> None:
    with suppress(OSError):
        _folder(kind).mkdir(mode=0o700, parents=True, exist_ok=True)
        _path(kind, file).write_text(json.dumps(content), "ascii")
        for old in _newest_first(kind)[_KEPT:]:
            old.unlink()


def load_note(kind: str, file: Path) -> dict[str, Any]:
    return next(_read([_path(kind, file)]), {})


def load_notes(kind: str) -> list[dict[str, Any]]:
    """The newest first."""
    with suppress(OSError):
        return [*_read(_newest_first(kind))]
    return []


def hash_texts(texts: Iterable[str]) -> set[str]:
    return {text_key(" ".join(text.split()))[:8].hex() for text in texts if text}


def marks_of(texts: Iterable[str]) -> list[str]:
    """The hashes of a few texts, by which a sheet is known under any name and in any order."""
    return heapq.nsmallest(_MARKS, hash_texts(texts))


def _read(paths: Iterable[Path]) -> Iterator[dict[str, Any]]:
    for path in paths:
        with suppress(OSError, ValueError):
            yield json.loads(path.read_bytes())


def _newest_first(kind: str) -> list[Path]:
    return sorted(_folder(kind).iterdir(), key=lambda path: -path.stat().st_mtime_ns)


def _path(kind: str, file: Path) -> Path:
    return _folder(kind) / text_key(str(file.resolve())).hex()


def _folder(kind: str) -> Path:
    return user_state_path("handful") / kind
