"""The papers' results on disk, from which their tables can be made without data or models.

A file holds one recipe on its first line, and then a line for each case that was run with it.
Unlike a `Store`'s, these results took hours, so an edit to the code does not set them aside.
"""

import json
import math
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from handful.bench.store import Figures, OutOfTime, digest
from handful.core.atomic import make_folder
from handful.core.errors import HandfulError
from handful.core.notices import note
from handful.encoders.hub import full_name
from handful.learning.options import FitOptions


@dataclass(frozen=True)
class RecordedRecipe:
    method: str
    encoder: str
    word_vectors: str | None
    preset: str
    changes: Mapping[str, Any]  # where the settings depart from the preset
    settings: Mapping[str, Any]

    @classmethod
    def of(cls, fitting: FitOptions) -> "RecordedRecipe":
        """Not the device or any folder: a run begun on one machine may be finished on another."""
        settings = asdict(fitting.settings())
        unchanged = FitOptions(fitting.method, fitting.encoder, preset=fitting.preset)
        preset = asdict(unchanged.settings())
        return cls(
            fitting.method,
            full_name(fitting.encoder),
            fitting.word_vectors and Path(fitting.word_vectors).name,
            fitting.preset,
            {name: value for name, value in settings.items() if value != preset[name]},
            settings,
        )


@dataclass(frozen=True)
class Record:
    recipe: RecordedRecipe
    case: Mapping[str, Any]  # the data, and all else that decides the figures
    figures: Figures


class Records:
    def __init__(self, folder: Path, benchmark: str, minutes: float | None = None) -> None:
        """After `minutes`, a result that is not on disk raises `OutOfTime`."""
        self._deadline = math.inf if minutes is None else time.monotonic() + 60 * minutes
        make_folder(folder)
        self.folder, self._benchmark = folder, benchmark

    def result(
        self,
        title: str,
        fitting: FitOptions,
        case: Mapping[str, Any],
        measure: Callable[[], Figures],
    ) -> Record:
        """`measure` runs only if no earlier run has left this case of this recipe."""
        recipe = RecordedRecipe.of(fitting)
        path = self.folder / f"{self._benchmark}-{recipe.method}-{digest(asdict(recipe))[:8]}.jsonl"
        for record in _read(path):
            if record.case == case:
                return record
        if time.monotonic() >= self._deadline:
            raise OutOfTime
        note(f"Running {title}")
        entry = {"case": case, "figures": measure()}
        _append(path, {"recipe": asdict(recipe)}, entry)
        return Record(recipe, **json.loads(json.dumps(entry)))


def read_records(folder: Path, benchmark: str) -> list[Record]:
    return [r for path in sorted(folder.glob(f"{benchmark}-*.jsonl")) for r in _read(path)]


def changes_text(changes: Mapping[str, Any]) -> str:
    """As `--set` takes them."""
    return ", ".join(f"{name}={str(value).lower()}" for name, value in sorted(changes.items()))


def _read(path: Path) -> Iterator[Record]:
    recipe, cases = None, []
    for line in path.read_bytes().splitlines() if path.is_file() else ():
        # A line that a kill cut short is run again.
        with suppress(ValueError, LookupError, TypeError):
            entry = json.loads(line)
            if "recipe" in entry:
                recipe = RecordedRecipe(**entry["recipe"])
            elif recipe and entry["case"] not in cases:  # two processes may have run one case
                cases.append(entry["case"])
                yield Record(recipe, **entry)


def _append(path: Path, header: Mapping[str, Any], entry: Mapping[str, Any]) -> None:
    """In one write, so that several processes can share a folder."""
    entries = [entry] if any(_read(path)) else [header, entry]
    text = "".join(json.dumps(each, separators=(",", ":")) + "\n" for each in entries)
    cut_short = path.is_file() and not path.read_bytes().endswith(b"\n")
    try:
        with path.open("ab", buffering=0) as stream:
            stream.write(b"\n" * cut_short + text.encode())
    except OSError as error:
        raise HandfulError(
            f"Cannot write {path} ({error.strerror}). Choose another folder for the results."
        ) from error
