"""Which rows of a sheet a project has already. A row is known by its id, or else by its cells."""

import re
import unicodedata
from collections import Counter, defaultdict, deque
from collections.abc import Collection, Mapping, Sequence
from functools import cache, cached_property
from itertools import takewhile
from typing import Any

import numpy as np

from handful.core.errors import HandfulError, counted, option, quoted
from handful.core.non_answers import says_nothing
from handful.core.notices import note, warn
from handful.project.project import Project
from handful.project.view import stored_table
from handful.tables.formats.delimited import strip_formula_guard
from handful.tables.names import ROW, name_key
from handful.tables.sheet import Sheet
from handful.tables.stamps import Stamp
from handful.tables.table import Row, Table, cell_text

_ID = re.compile(r"(.*[ .])?(id|key|number|no|nr|ref|reference)|(case|ticket|response) ?id|ticket")
_DATE = re.compile(r"(\d{1,4})[-/.](\d\d?)[-/.](\d{1,4})(?:[ T](\d\d?):(\d\d).*)?")
_WHOLE_NUMBER = re.compile(r"0*(\d+)(\.0+)?")
# Two people seldom write the same text of this many characters.
_DISTINCTIVE = 30
_NEIGHBOURS = 3
_REDACTED = re.compile(r"\S*|[\[(<*].*[\])>*]")  # one word, or some in brackets

Shared = Mapping[int, int]  # from a column's place in the sheet to its place in the project
Keys = list[str | None]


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
    table, rows, stored = sheet.table, [*sheet.table.rows], _Stored(project, sheet.text_columns)
    texts, is_returned = [*map(_squeeze, sheet.texts)], was_written_by(project, stamps)
    named = [at for at in shared if table.columns[at] == project.outline.id_column][:1]
    keys = _by_stamp(stored, rows, texts, stamps, {at: shared[at] for at in named})
    if None not in keys:
        return keys
    # Another project's stamp says only that the cells were once the same.
    doubtful = [at for at, key in enumerate(keys) if key and len(texts[at]) < _DISTINCTIVE]
    doubtful = [] if is_returned else doubtful
    telling = (at for at in shared if at not in labels)
    others = [at for at in telling if table.columns[at] not in sheet.text_columns]
    ids = named or [at for at in others if _is_id(table.columns[at], rows, at)]
    if ids:
        by_id = _ById(stored, table, texts, keys, ids[0], shared[ids[0]])
        asks = is_export and id_column is None
        if id_column == "" or not by_id.hold(bool(named), is_returned, asks):
            others, ids = [at for at in others if at not in ids], []
        else:
            keys = by_id.matches()
            stored_ids = (cell_text(row.cells[shared[ids[0]]]) for row in stored.rows.values())
            if named and all(map(str.strip, stored_ids)):
                return keys
    candidates = stored.with_texts({t for t, key in zip(texts, keys, strict=True) if not key})
    dates = [at for at in others if _is_date(rows, at)]
    # The last pass finds old rows that came without those columns.
    passes = ((others, False), (ids or dates, False), (ids or dates, True))

    def match_cells(new_rows: Collection[int]) -> tuple[Keys, list[int]]:
        matched, unsure = [*keys], [*doubtful]
        for columns, is_blank in passes:
            taken, waiting = {*matched}, defaultdict[Any, deque[str]](deque)
            for key, text, cells in candidates:
                if key not in taken:
                    waiting[text, *(plain_cell(cells[shared[at]]) for at in columns)].append(key)
            for place, (row, text) in enumerate(zip(rows, texts, strict=True) if waiting else ()):
                if matched[place] or place in new_rows:
                    continue
                cells = [None] * len(row.cells) if is_blank else row.cells
                if same := waiting.get((text, *(plain_cell(cells[at]) for at in columns))):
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


def require_distinct_ids(table: Table, column: str) -> None:
    place, first = table.columns.index(column), dict[str, int]()
    for row in table.rows:
        if (own := _plain_id(row.cells[place])) and first.setdefault(own, row.number) != row.number:
            raise HandfulError(
                f"In {table.name}, rows {first[own]} and {row.number} have the same {column}, "
                f"{quoted(own)}. Give each row its own, or name another column with "
                f"{option('id_column')}. Nothing was changed."
            )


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


def plain_cell(cell: Any) -> str:
    """Equal for a cell, and for what a spreadsheet makes of it."""
    text = _plain_id(cell).casefold()
    if date := _DATE.fullmatch(text.upper()):
        *day, hour, minute = (int(part or 0) for part in date.groups())
        return f"{sorted(part % 100 for part in day)} {hour % 12} {minute}"
    return text


def _plain_id(cell: Any) -> str:
    text = _squeeze(strip_formula_guard(cell_text(cell)))
    return number[1] if (number := _WHOLE_NUMBER.fullmatch(text)) else text


def _squeeze(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


class _Stored:
    """The project's rows, each with the versions that later exports have replaced."""

    def __init__(self, project: Project, text_columns: tuple[str, ...]) -> None:
        self._project, table = project, stored_table(project, project.rows.values())
        self._sheet = Sheet(table, text_columns)
        self.rows = dict(zip(project.rows, table.rows, strict=True))

    @cached_property
    def texts(self) -> dict[str, str]:
        return dict(zip(self.rows, map(_squeeze, self._sheet.texts), strict=True))

    def versions(self, key: str) -> list[Row]:
        earlier = self._project.earlier_rows.get(key)
        return [self.rows[key], *(stored_table(self._project, earlier).rows if earlier else ())]

    def texts_of(self, key: str) -> list[str]:
        return [_squeeze(self._sheet.text_of(row)) for row in self.versions(key)]

    def batch_of(self, key: str) -> int:
        return self._project.rows[key].batch

    def is_labelled(self, key: str) -> bool:
        return any(key in judged for judged in self._project.judgements.values())

    def with_texts(self, texts: Collection[str]) -> list[tuple[str, str, Sequence[Any]]]:
        """Return the rows with these texts. Those of the batch that has most of them come first."""
        keys = [key for key, text in self.texts.items() if text in texts] if texts else []
        sizes = Counter(map(self.batch_of, keys))
        keys.sort(key=lambda key: -sizes[self.batch_of(key)])
        return [(key, self.texts[key], self.rows[key].cells) for key in keys]


def _by_stamp(
    stored: _Stored,
    rows: Sequence[Row],
    texts: Sequence[str],
    stamps: Sequence[Stamp | None],
    ids: Shared,
) -> Keys:
    """No stamp counts if one stands beside another row's text or id: the sort left them behind."""
    every_text = cache(lambda: {*stored.texts.values()})
    every_id = cache(lambda to: {_plain_id(row.cells[to]) for row in stored.rows.values()})
    keys, taken = Keys(), set[str]()
    for stamp, row, text in zip(stamps, rows, texts, strict=True):
        if not stamp or stamp.key in taken or stamp.key not in stored.rows:
            keys.append(None)
            continue
        taken.add(key := stamp.key)
        is_same = text in (old := stored.texts_of(key))
        is_moved = text and not is_same and text in every_text()
        for at, to in ids.items():
            given = _plain_id(row.cells[at])
            had = (_plain_id(r.cells[to]) for r in stored.versions(key))
            is_moved = is_moved or (given and given not in had and given in every_id(to))
        if is_moved:
            return [None] * len(rows)
        keys.append(key if is_same or not _is_another(text, old[0]) else None)
    return keys


class _ById:
    """The rows that a column of ids pairs with the project's, among those without a key so far."""

    def __init__(
        self, stored: _Stored, table: Table, texts: Sequence[str], keys: Keys, place: int, to: int
    ) -> None:
        self._stored, self._table, self._texts, self._keys = stored, table, texts, keys
        self._column = table.columns[place]
        self._ids = [_plain_id(row.cells[place]) for row in table.rows]
        places = {self._ids[at]: at for at, key in enumerate(keys) if not key and self._ids[at]}
        self._pairs: dict[int, str] = {}
        same, taken = set[int](), {*keys}
        for key, row in stored.rows.items():  # after a renumbering, two rows may have one id
            at = places.get(_plain_id(row.cells[to]))
            if at is not None and at not in same and key not in taken:
                self._pairs[at] = key
                same.update([at] * (texts[at] in stored.texts_of(key)))
        self._unpaired = [at for at, key in enumerate(keys) if not (key or at in self._pairs)]
        self._are_row_numbers = self._ids == [*map(str, range(1, len(self._ids) + 1))]
        self._changed = sorted(self._pairs.keys() - same)
        old = {at: stored.texts_of(self._pairs[at])[0] for at in self._changed}
        self._replaced = [at for at in self._changed if _is_another(texts[at], old[at])]

    def hold(self, is_named: bool, is_returned: bool, asks: bool) -> bool:
        """Whether each id still stands for the row that it stood for."""
        name, changed, replaced = self._table.name, self._changed, self._replaced
        example = quoted(self._ids[(replaced or changed)[0]]) if changed else ""
        if replaced and is_named and is_returned:
            raise HandfulError(
                f"In {name}, the id {example} stands beside another text than its own. If only "
                "some columns were sorted, undo that. Nothing was changed."
            )
        if self._has_shifted() or (not is_named and self._has_batch_under_new_ids()):
            note(f'"{self._column}" is numbered anew in {name}, so rows are known by their cells.')
            return False
        if is_named and 2 * len(replaced) > len(self._pairs):
            raise HandfulError(
                f"The project has other texts for {counted(len(replaced), 'id')} of {name}, such "
                f"as {example}. If each export starts its ids anew, give "
                f"{option('id_column', '')}, and rows are known by their cells. Nothing was "
                "changed."
            )
        if is_named or not changed or 2 * len(changed) < len(self._pairs):
            return True
        if asks and 2 * len(replaced) < len(changed):
            raise HandfulError(
                f"The project has similar texts for {counted(len(changed), 'id')} of {name}, such "
                f"as {example}. If those rows were edited, give "
                f"{option('id_column', self._column)}. If they are new, give "
                f"{option('id_column', '')}. Nothing was changed."
            )
        return False

    def matches(self) -> Keys:
        """Return the keys. A row number may have passed from a deleted last row to a new one."""
        pairs, replaced = dict(self._pairs), {*self._replaced}
        for at in takewhile(replaced.__contains__, sorted(pairs, reverse=True)):
            is_new_text = not _REDACTED.fullmatch(self._texts[at])
            if self._are_row_numbers and is_new_text and self._stored.is_labelled(pairs[at]):
                del pairs[at]
        redone = (
            at for at in self._replaced if at in pairs and not _REDACTED.fullmatch(self._texts[at])
        )
        if labelled := [self._ids[at] for at in redone if self._stored.is_labelled(pairs[at])]:
            warn(
                f"{self._table.name} has quite another text for "
                f"{counted(len(labelled), 'labelled row')}, such as the id {quoted(labelled[0])}. "
                "Their labels stay. If they are new rows, undo this, and give "
                f"{option('id_column', '')}."
            )
        return [key or pairs.get(at) for at, key in enumerate(self._keys)]

    def _has_shifted(self) -> bool:
        """Whether some id now stands beside the text of another row, and only there."""
        places = [*self._changed, *self._unpaired] if self._are_row_numbers else self._changed
        if not places:
            return False
        here, there = Counter(self._texts), Counter(self._stored.texts.values())
        texts = (self._texts[at] for at in places)
        lone = (text for text in texts if here[text] == there[text] == 1)
        return any(not (says_nothing(text) or _REDACTED.fullmatch(text)) for text in lone)

    def _has_batch_under_new_ids(self) -> bool:
        """Whether most of some batch's distinct texts come again, beside ids that are new."""
        paired = {*self._pairs.values(), *self._keys}
        unpaired = {self._texts[at] for at in self._unpaired}
        times, sizes, again = Counter(self._stored.texts.values()), Counter[int](), Counter[int]()
        for key, text in self._stored.texts.items():
            if times[text] == 1:
                sizes[batch := self._stored.batch_of(key)] += 1
                again[batch] += text in unpaired and key not in paired
        return any(again[batch] > max(sizes[batch] / 2, _NEIGHBOURS) for batch in sizes)


def _is_another(text: str, old: str) -> bool:
    """An edited text keeps half its words, or more."""
    words, earlier = ({*_squeeze(each).casefold().split()} for each in (text, old))
    return 2 * len(words & earlier) < min(len(words), len(earlier))


def _is_id(name: str, rows: Sequence[Row], place: int) -> bool:
    if not _ID.fullmatch(name_key(re.sub("(?<=[a-z])(?=I[dD]$)", " ", name))):
        return False
    cells = [text for row in rows if (text := cell_text(row.cells[place]))]
    return len({*cells}) == len(cells) > len(rows) / 2


def _is_date(rows: Sequence[Row], place: int) -> bool:
    cells = (text for row in rows if (text := cell_text(row.cells[place])))
    return bool(_DATE.fullmatch(next(cells, "")))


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
