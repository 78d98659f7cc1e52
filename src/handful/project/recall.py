"""Finding what a sheet was written with: in its hidden sheet, or in a note that knows its texts.

The same texts may have been labelled for several purposes, so a note must also fit the sheet's
predictions, and their confidences tell one run from another.
"""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

from handful.core.errors import HandfulError
from handful.project.project import Project
from handful.project.setups import Setup, for_workbook, parse_setups
from handful.storage.state_notes import hash_texts, load_notes, marks_of, save_note
from handful.tables.answers import count_predictions, model_confidences
from handful.tables.formats.xlsx_layout import setup_in
from handful.tables.label_cells import loose_keys
from handful.tables.project_columns import our_places
from handful.tables.reader import Reader
from handful.tables.table import Table

_NOTES = "sheets"


# Other files with a sheet's examples, each with the marks of its labelled texts. The newest first.
ExampleFiles = Mapping[Path, Sequence[str]]


class Memory(NamedTuple):
    setups: Sequence[Setup] = ()
    learned_from: ExampleFiles = MappingProxyType({})  # which no workbook names
    examples_elsewhere: int = 0  # how many labelled texts those had

    def lacking_in(self, project: Project, sheet: Path) -> list[Path]:
        """The files of examples, except those that the project has as batches."""
        batches = {batch.name for batch in project.batches.values()}
        if sheet.stem in batches and f"{sheet.stem} (2)" not in batches:
            batches.remove(sheet.stem)  # that batch is the sheet, and not a file of the same name
        return [file for file in self.learned_from if file.stem not in batches]


def remember(
    output: Path,
    description: Mapping[str, Any],
    learned_from: ExampleFiles,
    texts: Sequence[str],
    confidences: Iterable[tuple[int, float]],
) -> None:
    """The `confidences` are those of the model's answers, with their texts' places."""
    content = {
        "description": description,
        "path": str(output.resolve()),
        "learned_from": {str(path.resolve()): marks for path, marks in learned_from.items()},
        "answers": marks_of(_with_confidences(texts, confidences)),
    }
    save_note(_NOTES, output, content)


def recall(table: Table) -> Memory:
    """Find what a table was written with. That is nothing, unless Handful wrote it."""
    if not our_places(table):
        return Memory()
    path, predicted = Path(table.name).resolve(), count_predictions(table)
    notes, hidden = load_notes(_NOTES), None
    with suppress(ValueError, LookupError):
        hidden = json.loads(setup_in(table))
        # It ranks lower, since our own note of the same output may hold paths too.
        notes.append({"description": hidden, "path": str(path)})
    texts = cache(lambda columns: Reader(columns).texts_in(table).texts)
    hashes = cache(lambda columns: hash_texts(texts(columns)))
    answers = cache(lambda own: hash_texts(_with_confidences(texts(own), model_confidences(table))))
    fitting = []
    for note in notes:
        with suppress(HandfulError, ValueError, LookupError, TypeError):
            description, written = note["description"], Path(note["path"])
            setups, marks = parse_setups(description), description["marks"]
            columns = tuple(setups[0].question.text_columns)
            found = len(hashes(columns).intersection(marks))
            if 2 * found <= len(marks) and not (found and written.name == path.name):
                continue
            is_held = hidden in (description, json.loads(for_workbook(description) or "{}"))
            strange, unused = _misfit(setups, predicted)
            if is_held or 2 * strange <= predicted.total():
                elsewhere = written != path, written.parent != path.parent
                run = note.get("answers", ())
                is_run = 2 * len(answers(columns).intersection(run)) > len(run)
                rank = not is_held, strange, description is hidden, not is_run, *elsewhere, unused
                kept = dict(note.get("learned_from", ()))
                files = {_follow(Path(name), written, path): own for name, own in kept.items()}
                memory = Memory(setups, files, int(description.get("examples_elsewhere", 0)))
                fitting.append((rank, memory))
    return min(fitting, key=lambda each: each[0])[1] if fitting else Memory()


def _with_confidences(texts: Sequence[str], confidences: Iterable[tuple[int, float]]) -> list[str]:
    return [f"{confidence:.4f} {texts[at]}" for at, confidence in confidences]


def _follow(file: Path, written: Path, path: Path) -> Path:
    """A file that lay beside an output may have moved with it, from `written` to `path`."""
    beside = path.with_name(file.name)
    has_moved = file.parent == written.parent and not file.exists() and beside.exists()
    return beside if has_moved else file


def _misfit(setups: list[Setup], predicted: Counter[str]) -> tuple[int, int]:
    """How many predictions the setups cannot explain, and how many of their labels none has."""
    labels = {key for setup in setups for label in setup.labels for key in loose_keys(label)}
    strange = sum(predicted[key] for key in predicted.keys() - labels)
    return strange, len(labels - predicted.keys()) if predicted else 0
