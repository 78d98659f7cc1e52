"""Matching a sheet's rows with a project's: by their stamps, their ids, or else their cells."""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from handful.core.errors import HandfulError
from handful.exchange.known_rows import (
    DATE,
    Keys,
    KnownRows,
    is_another_text,
    plain_cell,
    plain_id,
    plain_text,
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
# A match on a short text is judged by so many rows on either side of it.
_NEIGHBOURS = 3

Shared = Mapping[int, int]  # Maps a column's place in the sheet to its place in the project.


def match_rows(
    project: Project,
    sheet: Sheet,
    shared: Shared,
    label_places: Collection[int],
    stamps: Sequence[Stamp | None],
    is_export: bool,
    id_column: str | None,
) -> Keys:
    """Return each row's key in the project, or None for a new row.

    The label columns are not compared. An export may hold new rows that repeat every cell of an old
    one. `id_column` is None unless the user has just named one, or has said that there is none.
    """
    if not project.rows:
        return [None] * sheet.table.size
    table, rows, stored = sheet.table, [*sheet.table.rows], KnownRows(project, sheet.text_columns)
    texts, is_returned = [*map(plain_text, sheet.texts)], was_written_by(project, stamps)
    id_name = project.outline.id_column
    named = [at for at in shared if id_name and table.columns[at] == id_name][:1]
    keys = _match_stamps(stored, rows, texts, stamps, {at: shared[at] for at in named})
    if None not in keys:
        return keys
    # Another project's stamp shows only that the cells were once the same, so a short text may have
    # matched by chance.
    doubtful = []
    if not is_returned:
        doubtful = [at for at, key in enumerate(keys) if key and len(texts[at]) < _DISTINCTIVE]

    others = [
        at
        for at in shared
        if at not in label_places and table.columns[at] not in sheet.text_columns
    ]
    likely_ids = (at for at in id_places(table.columns, rows) if at in others)
    ids = named or [at for at in likely_ids if tells_rows_apart(rows, at)]
    if ids:
        by_id = IdPairs(stored, table, texts, keys, ids[0], shared[ids[0]])
        may_ask = is_export and id_column is None
        if id_column == "" or not by_id.are_stable(bool(named), is_returned, may_ask):
            others, ids = [at for at in others if at not in ids], []
        else:
            keys = by_id.matches(bool(named), may_ask)
            stored_ids = map(cell_text, stored.column(shared[ids[0]]))
            if named and all(map(str.strip, stored_ids)):
                return keys

    by_cells = _CellMatcher(stored, rows, texts, keys, shared, others, ids)
    matched, unsure = by_cells.match(())
    if not is_export:
        return matched
    # A row that matched by chance may have taken the key of an identical row further down.
    if _chance_matches(matched, texts, [*doubtful, *unsure]):
        open_rows = [*doubtful, *unsure, *(at for at, key in enumerate(matched) if not key)]
        matched, unsure = by_cells.match(_chance_matches(matched, texts, open_rows))
    new_rows = _chance_matches(matched, texts, [*doubtful, *unsure])
    return [None if at in new_rows else key for at, key in enumerate(matched)]


class _Pass(NamedTuple):
    """One way to compare rows that have the same text."""

    columns: Sequence[int]
    read: Callable[[Any], str]
    sure_length: float  # A match on a text of at least this length is not by chance.
    is_blank: bool = False  # Whether to look for stored rows whose cells in the columns are empty.


class _CellMatcher:
    """Matches the rows that have no key so far with stored rows of the same text and cells.

    `others` are the places of the columns to compare besides the text, and `ids` those of any ids.
    """

    def __init__(
        self,
        stored: KnownRows,
        rows: Sequence[Row],
        texts: Sequence[str],
        keys: Keys,
        shared: Shared,
        others: Sequence[int],
        ids: Sequence[int],
    ) -> None:
        self._rows, self._texts, self._keys, self._shared = rows, texts, keys, shared
        unmatched = {text for text, key in zip(texts, keys, strict=True) if not key}
        self._candidates = stored.with_texts(unmatched)
        ids_or_dates = ids or [at for at in others if _is_date(rows, at)]
        # Exactly equal cells go first, since a spreadsheet's 4/8 may be either of two days. The
        # last pass finds stored rows that came without those columns.
        self._passes = [
            _Pass(others, cell_text, 0 if ids else _DISTINCTIVE),
            _Pass(others, plain_cell, 0 if ids else _DISTINCTIVE),
            _Pass(ids_or_dates, plain_cell, 0 if ids else math.inf),
            _Pass(ids_or_dates, plain_cell, math.inf, is_blank=True),
        ]

    def match(self, new_rows: Collection[int]) -> tuple[Keys, list[int]]:
        """Return every row's key, and the places of the rows that may have matched by chance.

        The `new_rows` are not matched.
        """
        matched, unsure = [*self._keys], []
        for columns, read, sure_length, is_blank in self._passes:
            taken, waiting = {*matched}, defaultdict[Any, deque[str]](deque)
            for key, text, cells in self._candidates:
                if key not in taken:
                    waiting[text, *(read(cells[self._shared[at]]) for at in columns)].append(key)
            if not waiting:
                continue
            for place, (row, text) in enumerate(zip(self._rows, self._texts, strict=True)):
                if matched[place] or place in new_rows:
                    continue
                cells = [None] * len(row.cells) if is_blank else row.cells
                if same := waiting.get((text, *(read(cells[at]) for at in columns))):
                    matched[place] = same.popleft()
                    if len(text) < sure_length:
                        unsure.append(place)
        return matched, unsure


def was_written_by(project: Project, stamps: Sequence[Stamp | None]) -> bool:
    """Return whether any of these stamps names one of the project's steps."""
    return not {stamp.token for stamp in stamps if stamp}.isdisjoint(s.token for s in project.steps)


def require_distinct_stamps(table: Table, stamps: Sequence[Stamp | None], keys: Keys) -> None:
    """Refuse a new row that has the stamp of a known row, from which it was copied."""
    rows = [*zip(table.rows, stamps, keys, strict=True)]
    numbers = {key: row.number for row, _, key in rows if key}
    for row, stamp, key in rows:
        if stamp and not key and stamp.key in numbers:
            raise HandfulError(
                f"In {table.name}, row {row.number} has the {ROW} of row {numbers[stamp.key]}. "
                "Delete one of them or, if it is a new row, empty that cell. Nothing was changed."
            )


def _match_stamps(
    stored: KnownRows,
    rows: Sequence[Row],
    texts: Sequence[str],
    stamps: Sequence[Stamp | None],
    ids: Shared,
) -> Keys:
    """Return the key in each row's stamp, if the project has that row.

    If any stamp stands beside another row's text or id, a sort left the stamps behind, and none of
    them counts.
    """
    every_text = cache(lambda: {*stored.texts.values()})
    every_id = cache(lambda to: {*map(plain_id, stored.column(to))})

    def has_another_rows_id(row: Row, key: str) -> bool:
        for at, to in ids.items():
            row_id = plain_id(row.cells[at])
            past_ids = (plain_id(version.cells[to]) for version in stored.versions(key))
            if row_id and row_id not in past_ids and row_id in every_id(to):
                return True
        return False

    keys, taken = Keys(), set[str]()
    for stamp, row, text in zip(stamps, rows, texts, strict=True):
        if not stamp or stamp.key in taken or stamp.key not in stored.keys:
            keys.append(None)
            continue
        taken.add(stamp.key)
        past_texts = stored.texts_of(stamp.key)
        is_same = text in past_texts
        if (text and not is_same and text in every_text()) or has_another_rows_id(row, stamp.key):
            return [None] * len(rows)
        keys.append(stamp.key if is_same or not is_another_text(text, past_texts[0]) else None)
    return keys


def _is_date(rows: Sequence[Row], place: int) -> bool:
    cells = (text for row in rows if (text := cell_text(row.cells[place])))
    return bool(DATE.fullmatch(next(cells, "")))


def _chance_matches(keys: Keys, texts: Sequence[str], doubtful: Sequence[int]) -> set[int]:
    """Return those of the `doubtful` rows that are new, although they match a stored row.

    Anyone can write "Too slow", so such a row counts as a known one only if it stands near known
    rows. Its neighbours are taken among the rows whose texts are unique.
    """
    times = Counter(texts)
    unique = [at for at, text in enumerate(texts) if times[text] == 1]
    landmarks = [at for at in unique if len(texts[at]) >= _DISTINCTIVE] or unique
    by_chance, has_new_rows = set[int](), None in keys
    for place, at in zip(doubtful, np.searchsorted(landmarks, doubtful).tolist(), strict=True):
        near = {*landmarks[max(at - _NEIGHBOURS, 0) : at + _NEIGHBOURS + 1]} - {place}
        if not any(keys[other] for other in near) and (near or has_new_rows):
            by_chance.add(place)
    return by_chance
