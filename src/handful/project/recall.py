"""Finding what a sheet was written with: in its hidden sheet, or in a note that knows its texts.

The same texts may have been labelled for several purposes, so a note must also fit the sheet's
predictions.
"""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from handful.core.errors import HandfulError
from handful.project.setups import Setup, for_workbook, parse_setups
from handful.storage.state_notes import hash_texts, load_notes, save_note
from handful.tables.answers import count_predictions
from handful.tables.formats.xlsx_layout import setup_in
from handful.tables.label_cells import loose_keys
from handful.tables.project_columns import our_places
from handful.tables.reader import Reader
from handful.tables.table import Table

_NOTES = "sheets"


class Memory(NamedTuple):
    setups: Sequence[Setup] = ()
    learned_from: Sequence[Path] = ()  # other files with its examples, which no workbook names


def remember(output: Path, description: Mapping[str, Any], learned_from: Iterable[Path]) -> None:
    paths = [str(path.resolve()) for path in learned_from]
    content = {"description": description, "path": str(output.resolve()), "learned_from": paths}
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
    hashes = cache(lambda columns: hash_texts(Reader(columns).texts_in(table).texts))
    fitting = []
    for note in notes:
        with suppress(HandfulError, ValueError, LookupError, TypeError):
            description, written = note["description"], Path(note["path"])
            setups, marks = parse_setups(description), description["marks"]
            found = len(hashes(tuple(setups[0].question.text_columns)).intersection(marks))
            if 2 * found <= len(marks) and not (found and written.name == path.name):
                continue
            is_held = hidden in (description, json.loads(for_workbook(description) or "{}"))
            strange, unused = _misfit(setups, predicted)
            if is_held or 2 * strange <= predicted.total():
                elsewhere = written != path, written.parent != path.parent
                rank = not is_held, strange, description is hidden, *elsewhere, unused
                files = [_follow(Path(own), written, path) for own in note.get("learned_from", ())]
                fitting.append((rank, Memory(setups, files)))
    return min(fitting, key=lambda each: each[0])[1] if fitting else Memory()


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
