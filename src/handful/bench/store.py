"""Results on disk, each under a hash of its settings, its data and the code that made it."""

import gc
import hashlib
import json
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import handful
from handful.core.atomic import make_folder, replacing_file
from handful.core.notices import note
from handful.encoders.cache import VectorCache

Figures = dict[str, Any]


class Store:
    def __init__(self, folder: Path) -> None:
        make_folder(folder)
        self.folder = folder
        self.vectors = VectorCache(folder)  # Each text is then encoded once for all draws.

    def result(self, title: str, key: Mapping[str, Any], measure: Callable[[], Figures]) -> Figures:
        """Return the figures stored for `key`, or else call `measure` and store its figures."""
        path = self.folder / f"{digest(key)}.json"
        try:
            figures: Figures = json.loads(path.read_bytes())["figures"]
        except (OSError, ValueError, LookupError, TypeError):
            note(f"Running {title}")
            figures = measure()
            gc.collect()  # A fit refers to itself, and holds its encoder's weights.
            with replacing_file(path) as draft:
                record = {"title": title, "key": key, "figures": figures}
                draft.write_text(json.dumps(record, default=str), encoding="utf-8")
        return figures


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:20]


@cache
def code_digest(*parts: str) -> str:
    """Return a hash of these modules and packages of Handful, with the data that they ship."""
    root = Path(handful.__file__).parent
    paths = [path for part in parts for path in _sources(root / part)]
    return digest([hashlib.sha256(path.read_bytes()).hexdigest() for path in paths])


def _sources(path: Path) -> Iterable[Path]:
    if not path.is_dir():
        return [path.with_suffix(".py")]
    return sorted(file for file in path.rglob("*") if file.is_file() and file.suffix != ".pyc")
