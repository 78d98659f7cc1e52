"""Which rows of a sheet a project has already. A row is known by its id, or else by its cells."""

from collections import Counter, defaultdict, deque
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np

from handful.core.errors import HandfulError
from handful.exchange.known_rows import (
    DATE,
    Keys,
    KnownRows,
    is_another_text,
    plain_cell,
    plain_id,
    squeeze,
)
from handful.exchange.matching_ids import IdPairs, tells_rows_apart
from handful.project.project import Project
from handful.tables.exports import id_places
from handful.tables.names import ROW
from handful.tables.sheet import Sheet
from handful.tables.stamps import Stamp
from handful.tables.table import Row, Table, cell_text

# Two people seldom write the same text of this many characters.
_DISTINCTIVE = 30
_NEIGHBOURS = 3

Shared = Mapping[int, int]  # from a column's place in the sheet to its place in the project


def match_rows(
    project: Project,
    sheet: Sheet,
    shared: Shared,
    labels: Collection[int],
    stamps: Sequence[Stamp | None],
    is_export: bool,
    id_column: str | None,
) -> Keys:
    """Find each row's key in the project, or None for a new row.

    The columns at `labels` say nothing of which row it is. An export may hold new rows that
    repeat an old one's every cell. `id_column` is None unless the user has just named one, or none.
    """
    if not project.rows:
        return [None] * sheet.table.size
    table, rows, stored = sheet.table, [*sheet.table.rows], KnownRows(project, sheet.text_columns)
    texts, is_returned = [*map(squeeze, sheet.texts)], was_written_by(project, stamps)
    named = [at for at in shared if table.columns[at] == project.outline.id_column][:1]
    keys = _by_stamp(stored, rows, texts, stamps, {at: shared[at] for at in named})
    if None not in keys:
        return keys
    # Another project's stamp says only that the cells were once the same.
    doubtful = [at for at, key in enumerate(keys) if key and len(texts[at]) < _DISTINCTIVE]
    doubtful = [] if is_returned else doubtful
    telling = (at for at in shared if at not in labels)
    others = [at for at in telling if table.columns[at] not in sheet.text_columns]
    likely_ids = (at for at in id_places(table.columns, rows) if at in others)
    ids = named or [at for at in likely_ids if tells_rows_apart(rows, at)]
    if ids:
        by_id = IdPairs(stored, table, texts, keys, ids[0], shared[ids[0]])
        asks = is_export and id_column is None
        if id_column == "" or not by_id.hold(bool(named), is_returned, asks):
            others, ids = [at for at in others if at not in ids], []
        else:
            keys = by_id.matches(bool(named), asks)
            stored_ids = map(cell_text, stored.column(shared[ids[0]]))
            if named and all(map(str.strip, stored_ids)):
                return keys
    candidates = stored.with_texts({t for t, key in zip(texts, keys, strict=True) if not key})
    dates = [at for at in others if _is_date(rows, at)]
    # Equal cells go first, since a spreadsheet's 4/8 may be either of two days. The last pass
    # finds old rows that came without those columns.
    passes = [(others, cell_text, False), (others, plain_cell, False)]
    passes += [(ids or dates, plain_cell, is_blank) for is_blank in (False, True)]

    def match_cells(new_rows: Collection[int]) -> tuple[Keys, list[int]]:
        matched, unsure = [*keys], [*doubtful]
        for columns, read, is_blank in passes:
            taken, waiting = {*matched}, defaultdict[Any, deque[str]](deque)
            for key, text, cells in candidates:
                if key not in taken:
                    waiting[text, *(read(cells[shared[at]]) for at in columns)].append(key)
            for place, (row, text) in enumerate(zip(rows, texts, strict=True) if waiting else ()):
                if matched[place] or place in new_rows:
                    continue
                cells = [None] * len(row.cells) if is_blank else row.cells
                if same := waiting.get((text, *(read(cells[at]) for at in columns))):
                    matched[place] = same.popleft()
                    is_distinctive = columns is others and len(text) >= _DISTINCTIVE
                    if not (is_distinctive or (ids and not is_blank)):
                        unsure.append(place)
        return matched, unsure

    matched, unsure = match_cells(())
    if not is_export:
        return matched
    # A row that matched by chance may have taken the key of a twin further down.
    if _chance_matches(matched, texts, unsure):
        open_rows = [*unsure, *(at for at, key in enumerate(matched) if not key)]
        matched, unsure = match_cells(_chance_matches(matched, texts, open_rows))
    new_rows = _chance_matches(matched, texts, unsure)
    return [None if at in new_rows else key for at, key in enumerate(matched)]


def was_written_by(project: Project, stamps: Sequence[Stamp | None]) -> bool:
    return not {stamp.token for stamp in stamps if stamp}.isdisjoint(s.token for s in project.steps)


def require_distinct_stamps(table: Table, stamps: Sequence[Stamp | None], keys: Keys) -> None:
    """A row that the project lacks may not be a copy of one that it has."""
    rows = [*zip(table.rows, stamps, keys, strict=True)]
    numbers = {key: row.number for row, _, key in rows if key}
    for row, stamp, key in rows:
        if stamp and not key and stamp.key in numbers:
            raise HandfulError(
                f"In {table.name}, row {row.number} has the {ROW} of row {numbers[stamp.key]}. "
                "Delete one of them or, if it is a new row, empty that cell. Nothing was changed."
            )


def _by_stamp(
    stored: KnownRows,
    rows: Sequence[Row],
    texts: Sequence[str],
    stamps: Sequence[Stamp | None],
    ids: Shared,
) -> Keys:
    """No stamp counts if one stands beside another row's text or id: the sort left them behind."""
    every_text = cache(lambda: {*stored.texts.values()})
    every_id = cache(lambda to: {*map(plain_id, stored.column(to))})
    keys, taken = Keys(), set[str]()
    for stamp, row, text in zip(stamps, rows, texts, strict=True):
        if not stamp or stamp.key in taken or stamp.key not in stored.keys:
            keys.append(None)
            continue
        taken.add(key := stamp.key)
        is_same = text in (old := stored.texts_of(key))
        is_moved = text and not is_same and text in every_text()
        for at, to in ids.items():
            given = plain_id(row.cells[at])
            had = (plain_id(r.cells[to]) for r in stored.versions(key))
            is_moved = is_moved or (given and given not in had and given in every_id(to))
        if is_moved:
            return [None] * len(rows)
        keys.append(key if is_same or not is_another_text(text, old[0]) else None)
    return keys


def _is_date(rows: Sequence[Row], place: int) -> bool:
    cells = (text for row in rows if (text := cell_text(row.cells[place])))
    return bool(DATE.fullmatch(next(cells, "")))


def _chance_matches(keys: Keys, texts: Sequence[str], doubtful: Sequence[int]) -> set[int]:
    """Anyone can write "Too slow". Such a row is an old one only among other old rows."""
    times = Counter(texts)
    lone = [at for at, text in enumerate(texts) if times[text] == 1]
    witnesses = [at for at in lone if len(texts[at]) >= _DISTINCTIVE] or lone
    by_chance, has_new_rows = set[int](), None in keys
    for place, at in zip(doubtful, np.searchsorted(witnesses, doubtful).tolist(), strict=True):
        near = {*witnesses[max(at - _NEIGHBOURS, 0) : at + _NEIGHBOURS + 1]} - {place}
        if not any(keys[other] for other in near) and (near or has_new_rows):
            by_chance.add(place)
    return by_chance
