"""Noticing a label that a person typed over one of our predictions.

Nothing in a cell says who wrote it. So a note in the user's state folder keeps, for the latest
outputs, a hash of each row's text, source and confidence beside a hash of its prediction.
"""

import secrets
from array import array
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from hashlib import blake2b
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from platformdirs import user_state_path

from handful.core.errors import HandfulError, counted, quoted
from handful.core.limits import LABELS
from handful.tables.answers import Places, confidence_in, earlier_answers
from handful.tables.label_cells import loose_keys
from handful.tables.names import LABEL_NAMES, OWN_NAMES, name_key
from handful.tables.sheet import Sheet
from handful.tables.table import cell_text

_OUTPUTS, _ROWS = 30, 2**20  # that are kept; a spreadsheet holds no more rows
_LEAST_SHARED = 0.1  # of the rows: another run on the same texts shares a few confidences by chance


class WrittenPredictions:
    def __init__(self) -> None:
        self._hashes = array("Q")

    def add(self, text: str, prediction: Any, confidence: float, source: str) -> None:
        if len(self._hashes) < 2 * _ROWS:
            self._hashes.extend(_hashes(text, prediction, confidence, source))

    def save(self) -> None:
        with suppress(OSError):  # without the note, fewer corrections are noticed
            _folder().mkdir(mode=0o700, parents=True, exist_ok=True)
            (_folder() / secrets.token_hex(8)).write_bytes(self._hashes.tobytes())
            for old in sorted(_folder().iterdir(), key=lambda p: p.stat().st_mtime_ns)[:-_OUTPUTS]:
                old.unlink()


def require_no_corrections(
    sheet: Sheet, label_columns: Sequence[str], can_overwrite: bool = True
) -> None:
    """Refuse a sheet with labels typed over predictions, which the next run would replace."""
    for column, typed in find_corrections(sheet, label_columns).items():
        number = min(typed)
        raise HandfulError(
            f'In {sheet.table.name}, the column "{column}" was changed in '
            f"{counted(len(typed), 'row')}, such as row {number} ({quoted(typed[number])}). "
            "Only the label column teaches. If those are corrections, type them there. If not, "
            f"clear the cells{', or add --overwrite' * can_overwrite}."
        )


def find_corrections(sheet: Sheet, label_columns: Sequence[str]) -> dict[str, dict[int, str]]:
    """For each column of predictions that was typed in, those cells by their rows' numbers."""
    found = {}
    for stem, places in earlier_answers(sheet.table).items():
        names = {*map(name_key, [stem] if stem else label_columns)} or {*chain(*LABEL_NAMES)}
        own = [at for at, column in enumerate(sheet.table.columns) if name_key(column) in names]
        if typed := _typed_predictions(sheet, places, own):
            found[sheet.table.columns[places["prediction"]]] = typed
    return found


def _typed_predictions(sheet: Sheet, places: Places, label_places: Sequence[int]) -> dict[int, str]:
    """By row number. Where the label column was typed in as well, that holds."""
    typed: dict[int, str] = {}
    numbers, found, cells = array("Q"), array("Q"), list[Any]()
    for row in sheet.table.rows:
        cell, confidence, source = (row.cells[places[name]] for name in OWN_NAMES)
        labels = [text for at in label_places if (text := cell_text(row.cells[at]).strip())]
        if not cell_text(cell).strip() or (labels and source != "given"):
            continue
        if _label_hash(cell_text(cell)) in map(_label_hash, labels):
            continue
        try:
            figure = confidence_in(confidence)
        except ValueError:  # we gave no prediction
            if source not in ("model", "teacher"):
                typed[row.number] = cell_text(cell)
            continue
        found.extend(_hashes(sheet.text_of(row), cell, figure, source))
        numbers.append(row.number)
        cells.append(cell)
    return typed | {numbers[at]: cell_text(cells[at]) for at in _changed_places(found)}


def _changed_places(hashes: "array[int]") -> list[int]:
    """The places of the rows that we wrote, but never with this prediction."""
    rows, labels = np.array(hashes, np.uint64).reshape(-1, 2).T
    known, same = np.zeros((2, len(rows)), bool)
    for path in _folder().glob("*") if len(rows) else ():
        with suppress(OSError, ValueError):
            own_rows, own_labels = np.frombuffer(path.read_bytes(), np.uint64).reshape(-1, 2).T
            shared = np.isin(rows, own_rows)
            if shared.sum() >= _LEAST_SHARED * min(len(rows), len(own_rows)):
                known |= shared
            same |= np.isin(rows ^ labels, own_rows ^ own_labels)
    return [*map(int, np.flatnonzero(known & ~same))]


def _hashes(text: str, prediction: Any, confidence: float, source: str) -> tuple[int, int]:
    row = f"{source} {confidence:.4f} {' '.join(text.split())}"
    return _hash(row), _label_hash(cell_text(prediction))


@lru_cache(LABELS)
def _label_hash(cell: str) -> int:
    return _hash(";".join(sorted(loose_keys(cell))))


def _hash(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=8).digest())


def _folder() -> Path:
    return user_state_path("handful") / "predictions"
