"""Noticing a label that a person typed over one of our predictions.

Nothing in a cell says who wrote it. So a note in the user's state folder keeps, for the latest
outputs, a hash of each row's text, source and confidence beside a hash of its prediction.
"""

import secrets
from array import array
from collections.abc import Sequence
from contextlib import suppress
from hashlib import blake2b
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from platformdirs import user_state_path

from handful.core.errors import HandfulError, counted, quoted
from handful.tables.answers import Places, earlier_answers
from handful.tables.label_cells import label_keys
from handful.tables.names import LABEL_NAMES, name_key
from handful.tables.sheet import Sheet
from handful.tables.table import cell_text

_OUTPUTS, _ROWS = 30, 2**20  # that are kept; a spreadsheet holds no more rows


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


def require_no_corrections(sheet: Sheet, label_columns: Sequence[str]) -> None:
    """The next run would replace them, and only the label column teaches."""
    for stem, places in earlier_answers(sheet.table).items():
        names = {*map(name_key, [stem] if stem else label_columns)} or {*chain(*LABEL_NAMES)}
        own = [at for at, column in enumerate(sheet.table.columns) if name_key(column) in names]
        if typed := _typed(sheet, places, own):
            column, number = sheet.table.columns[places["prediction"]], min(typed)
            raise HandfulError(
                f'In {sheet.table.name}, the column "{column}" was changed in '
                f"{counted(len(typed), 'row')}, such as row {number} ({quoted(typed[number])}). "
                "Only the label column teaches. If those are corrections, type them there. If not, "
                "clear the cells, or add --overwrite."
            )


def _typed(sheet: Sheet, places: Places, label_places: Sequence[int]) -> dict[int, str]:
    """By row number. Where the label column was typed in as well, that holds."""
    typed: dict[int, str] = {}
    unsure: list[tuple[int, str, tuple[int, int]]] = []
    for row in sheet.table.rows:
        cell, confidence, source = (
            row.cells[places[n]] for n in ("prediction", "confidence", "source")
        )
        keys = label_keys(cell)
        labelled = any(label_keys(row.cells[at]) for at in label_places)
        if not keys or (labelled and source != "given"):
            continue
        try:
            hashes = _hashes(
                sheet.text_of(row), cell, float(str(confidence).replace(",", ".")), source
            )
        except ValueError:  # we gave no prediction
            if source != "model":
                typed[row.number] = cell_text(cell)
            continue
        if not any(label_keys(row.cells[at]) == keys for at in label_places):
            unsure.append((row.number, cell_text(cell), hashes))
    written = _written([key for _, _, (key, _) in unsure])
    rows = {key for key, _ in written}
    return typed | {at: y for at, y, pair in unsure if pair[0] in rows and pair not in written}


def _written(keys: list[int]) -> set[tuple[int, int]]:
    found: set[tuple[int, int]] = set()
    wanted = np.array(keys, np.uint64)
    for path in _folder().glob("*") if keys else ():
        with suppress(OSError, ValueError):
            pairs = np.frombuffer(path.read_bytes(), np.uint64).reshape(-1, 2)
            found.update(map(tuple, pairs[np.isin(pairs[:, 0], wanted)].tolist()))
    return found


def _hashes(text: str, prediction: Any, confidence: float, source: str) -> tuple[int, int]:
    # A spreadsheet drops the zeros of 007.
    labels = sorted(key.lstrip("0") for key in label_keys(prediction))
    return _hash(f"{source} {confidence:.4f} {' '.join(text.split())}"), _hash(";".join(labels))


def _hash(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=8).digest())


def _folder() -> Path:
    return user_state_path("handful") / "predictions"
