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

from handful.bench.store import Figures, digest
from handful.core.atomic import make_folder
from handful.core.errors import HandfulError, counted
from handful.core.notices import note, warn
from handful.encoders.hub import full_name
from handful.learning.options import FitOptions


class OutOfTime(Exception):
    """A run was not started, because the time that the user allowed is up."""


@dataclass(frozen=True)
class RecordedRecipe:
    """How a model was fitted, without anything that depends on the machine."""

    method: str
    encoder: str
    word_vectors: str | None
    preset: str
    changes: Mapping[str, Any]  # The settings that differ from the preset.
    settings: Mapping[str, Any]

    @classmethod
    def of(cls, fitting: FitOptions) -> "RecordedRecipe":
        """Leave out the device and any folder, so that another machine can finish a run."""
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
    case: Mapping[str, Any]  # The hash of the data, and all else that decides the figures.
    figures: Figures


class Records:
    """The saved runs of one benchmark, in a folder."""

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
        """Return the saved record of this case. If there is none, call `measure` and save it."""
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
    """Return a benchmark's saved runs. Of a run that was repeated on other data, the last is kept.

    Otherwise a table would average the two, as though they were draws of one experiment.
    """
    records: list[Record] = []
    replaced = 0
    for path in sorted(folder.glob(f"{benchmark}-*.jsonl")):
        saved = list(_read(path))
        latest = {digest({**record.case, "data": None}): record for record in saved}
        records += latest.values()
        replaced += len(saved) - len(latest)
    if replaced:
        warn(f"Left out {counted(replaced, 'run')} that a later run repeated on other data.")
    return records


def changes_text(changes: Mapping[str, Any]) -> str:
    """Write changed settings in the form that `--set` takes, with commas between them."""
    return ", ".join(f"{name}={str(value).lower()}" for name, value in sorted(changes.items()))


def _read(path: Path) -> Iterator[Record]:
    recipe, cases = None, []
    for line in path.read_bytes().splitlines() if path.is_file() else ():
        # A line that was cut short by a kill is skipped, so its case is run again.
        with suppress(ValueError, LookupError, TypeError):
            entry = json.loads(line)
            if "recipe" in entry:
                recipe = RecordedRecipe(**entry["recipe"])
            elif recipe and entry["case"] not in cases:  # Two processes may both run a case.
                cases.append(entry["case"])
                yield Record(recipe, **entry)


def _append(path: Path, header: Mapping[str, Any], entry: Mapping[str, Any]) -> None:
    """Append an entry in a single write, so that several processes can share a folder."""
    entries = [entry] if any(_read(path)) else [header, entry]
    text = "".join(json.dumps(each, separators=(",", ":")) + "\n" for each in entries)
    if path.is_file() and not path.read_bytes().endswith(b"\n"):
        text = f"\n{text}"  # The last line was cut short.
    try:
        with path.open("ab", buffering=0) as stream:
            stream.write(text.encode())
    except OSError as error:
        raise HandfulError(
            f"Cannot write {path} ({error.strerror}). Choose another folder for the results."
        ) from error
