"""Sheets of release 0.2.0, whose stamps, if they had any, named no setup and checked no cell.

That release kept notes on its outputs in the state folder, and knew a sheet by hashes of its rows.
The notes are only read. Whatever is written from such a sheet has today's stamps.
"""

import json
from collections.abc import Sequence
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path
from typing import Any

import numpy as np

from handful.core.errors import HandfulError
from handful.core.notes import load_note, load_notes, notes_folder
from handful.exchange.setups import Setup, hash_texts, parse_setup
from handful.tables.answers import earlier_answers
from handful.tables.formats.xlsx_layout import setup_in
from handful.tables.label_cells import loose_keys
from handful.tables.own_columns import our_places
from handful.tables.reader import Reader
from handful.tables.sheet import Sheet
from handful.tables.table import Row, Table, cell_text

# A note must match this share of the rows, since another run on the same texts has a few of the
# same confidences by chance.
_LEAST_SHARED = 0.1


def find_earlier_setup(table: Table) -> Setup | None:
    """Find the setup in the note on this path, in the note on this run, or else in the workbook."""
    if not our_places(table):
        return None
    path = Path(table.name)
    notes = [(load_note("sheets", path), False), *((note, True) for note in load_notes("sheets"))]
    with suppress(ValueError, LookupError):
        notes.append((f'{{"description": {setup_in(table)}}}', False))
    for content, must_be_run in notes:
        with suppress(HandfulError, ValueError, LookupError, TypeError):
            note = json.loads(content)
            description, files = note["description"], note.get("learned_from", {})
            count = description.get("examples_elsewhere", 0)
            examples = [[name, count, marks] for name, marks in files.items()]
            setup = parse_setup([description["setups"], examples or [["", count, []]][:count]])
            sheet = Reader(setup.questions[0].question.text_columns).texts_in(table)
            marks, texts = description["marks"], sheet.texts
            if must_be_run and note["answers"]:
                places = next(iter(earlier_answers(table).values()), {})
                rows = zip(texts, table.rows, strict=True)
                marks, texts = note["answers"], [f"{_confidence(r, places)} {t}" for t, r in rows]
            elif must_be_run and earlier_answers(table):
                continue
            shared = len(hash_texts(texts).intersection(marks))
            if 2 * shared > len(marks) or (shared and content is notes[0][0]):
                return setup
    return None


def were_written(sheet: Sheet, rows: Sequence[Row], places: dict[str, int]) -> list[bool | None]:
    """Return whether each row has the prediction that it was written with, or None if unknown."""
    files = [*notes_folder("predictions").glob("*")] if rows else []
    if not files:
        return [None] * len(rows)

    def hashes(row: Row) -> tuple[int, int]:
        text, source = " ".join(sheet.text_of(row).split()), row.cells[places["source"]]
        labels = ";".join(sorted(loose_keys(cell_text(row.cells[places["prediction"]]))))
        return _hash(f"{source} {_confidence(row, places)} {text}"), _hash(labels)

    texts, labels = np.array([*map(hashes, rows)], np.uint64).T
    known, same = np.zeros((2, len(rows)), bool)
    for path in files:
        with suppress(OSError, ValueError):
            old_texts, old_labels = np.frombuffer(path.read_bytes(), np.uint64).reshape(-1, 2).T
            shared = np.isin(texts, old_texts)
            known |= shared & (shared.sum() >= _LEAST_SHARED * min(len(texts), len(old_texts)))
            same |= np.isin(texts ^ labels, old_texts ^ old_labels)
    return [
        bool(is_same) if is_known else None for is_known, is_same in zip(known, same, strict=True)
    ]


def _confidence(row: Row, places: dict[str, int]) -> str:
    cell: Any = row.cells[places["confidence"]]
    with suppress(ValueError):
        return f"{float(str(cell).replace(',', '.')):.4f}"
    return ""


def _hash(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=8).digest())
