"""Which rows of a sheet a project has already. A row is known by its id, or else by its cells."""

import re
import unicodedata
from collections import Counter, defaultdict, deque
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from handful.core.errors import HandfulError, counted, option, quoted
from handful.project.project import Project
from handful.project.view import stored_table
from handful.tables.formats.delimited import strip_formula_guard
from handful.tables.names import ROW, name_key
from handful.tables.project_columns import stamps_in
from handful.tables.sheet import Sheet
from handful.tables.table import Row, Table, cell_text

_ID = re.compile(r"(.*[ .])?(id|key|number|no|nr|ref|reference)|(case|ticket|response) ?id|ticket")
_DATE = re.compile(r"(\d{1,4})[-/.](\d\d?)[-/.](\d{1,4})(?:[ T](\d\d?):(\d\d).*)?")
_WHOLE_NUMBER = re.compile(r"0*(\d+)(\.0+)?")
# Two people seldom write the same text of this many characters.
_DISTINCTIVE = 30
_NEIGHBOURS = 3

Shared = Mapping[int, int]  # from a column's place in the sheet to its place in the project
Keys = list[str | None]


def match_rows(
    project: Project, sheet: Sheet, shared: Shared, labels: Collection[int], is_export: bool
) -> Keys:
    """Find each row's key in the project, or None for a new row.

    The columns at `labels` say nothing of which row it is. An export may hold new rows that
    repeat an old one's every cell.
    """
    table, rows = sheet.table, [*sheet.table.rows]
    texts = [*map(_squeeze, sheet.texts)]
    if not project.rows:
        return [None] * len(rows)
    named = [at for at in shared if table.columns[at] == project.outline.id_column][:1]
    stored = Sheet(stored_table(project, project.rows.values()), sheet.text_columns)
    keys = _by_stamp(project, sheet, stored, {at: shared[at] for at in named})
    if named and None in keys:
        _by_id(project, sheet, stored, named[0], shared[named[0]], keys)
        if all(cell_text(row.cells[shared[named[0]]]).strip() for row in stored.table.rows):
            return keys
    if None not in keys:
        return keys
    candidates = _candidates(
        project, stored, {t for t, k in zip(texts, keys, strict=True) if not k}
    )
    own = [at for at in shared if at not in labels and table.columns[at] not in sheet.text_columns]
    ids = named or [at for at in own if _is_id(table.columns[at], rows, at)]
    dates = [at for at in own if _is_date(rows, at)]
    doubtful = []
    # The last pass finds old rows that came without those columns.
    for columns, is_blank in ((own, False), (ids or dates, False), (ids or dates, True)):
        taken, waiting = {*keys}, defaultdict[Any, deque[str]](deque)
        for key, text, cells in candidates:
            if key not in taken:
                waiting[text, *(plain_cell(cells[shared[at]]) for at in columns)].append(key)
        for place, (row, text) in enumerate(zip(rows, texts, strict=True) if waiting else ()):
            cells = [None] * len(row.cells) if is_blank else row.cells
            if not keys[place] and (
                same := waiting.get((text, *(plain_cell(cells[at]) for at in columns)))
            ):
                keys[place] = same.popleft()
                is_sure = (ids and not is_blank) or (columns is own and len(text) >= _DISTINCTIVE)
                if not is_sure:
                    doubtful.append(place)
    return _drop_chance_matches(keys, texts, doubtful) if is_export else keys


def require_distinct_ids(table: Table, column: str) -> None:
    place, first = table.columns.index(column), dict[str, int]()
    for row in table.rows:
        if (own := _plain_id(row.cells[place])) and first.setdefault(own, row.number) != row.number:
            raise HandfulError(
                f"In {table.name}, rows {first[own]} and {row.number} have the same {column}, "
                f"{quoted(own)}. Give each row its own, or name another column with "
                f"{option('id_column')}. Nothing was changed."
            )


def require_distinct_stamps(table: Table, found: Keys) -> None:
    """A row that the project lacks may not be a copy of one that it has."""
    rows = [*zip(table.rows, stamps_in(table), found, strict=True)]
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


def _by_stamp(project: Project, sheet: Sheet, stored: Sheet, ids: Shared) -> Keys:
    """No stamp counts if one stands beside another row's text or id: the sort left them behind."""
    if ROW not in sheet.table.columns:
        return [None] * sheet.table.size
    unused, texts = dict(zip(project.rows, stored.table.rows, strict=True)), {*stored.texts}
    known = {to: {_plain_id(row.cells[to]) for row in unused.values()} for to in ids.values()}
    keys: Keys = []
    for stamp, row, text in zip(stamps_in(sheet.table), sheet.table.rows, sheet.texts, strict=True):
        if not (stamp and (old := unused.pop(stamp.key, None))):
            keys.append(None)
            continue
        pairs = [(text, stored.text_of(old), texts)]
        pairs += [
            (_plain_id(row.cells[a]), _plain_id(old.cells[b]), known[b]) for a, b in ids.items()
        ]
        if any(own and own != then and own in others for own, then, others in pairs):
            return [None] * sheet.table.size
        keys.append(None if _is_another(*pairs[0][:2]) else stamp.key)
    return keys


def _by_id(project: Project, sheet: Sheet, stored: Sheet, own: int, old: int, keys: Keys) -> None:
    rows = zip(project.rows, stored.table.rows, strict=True)
    taken = {*keys}
    known = {_plain_id(row.cells[old]): (key, row) for key, row in rows if key not in taken}
    known.pop("", None)
    found, changed = 0, []
    for place, (row, text) in enumerate(zip(sheet.table.rows, sheet.texts, strict=True)):
        if not keys[place] and (match := known.get(_plain_id(row.cells[own]))):
            keys[place], found = match[0], found + 1
            if _is_another(text, stored.text_of(match[1])):
                changed.append(cell_text(row.cells[own]))
    if changed and ROW in sheet.table.columns:
        raise HandfulError(
            f"In {sheet.table.name}, the id {quoted(changed[0])} stands beside another text than "
            "its own. If only some columns were sorted, undo that. Nothing was changed."
        )
    if 2 * len(changed) > found:
        raise HandfulError(
            f"The project has other texts for {counted(len(changed), 'id')} of {sheet.table.name}, "
            f"such as {quoted(changed[0])}. If each export starts its ids anew, give "
            f"{option('id_column', '')}, and rows are known by their cells. Nothing was changed."
        )


def _is_another(text: str, old: str) -> bool:
    """An edited text keeps half its words, or more."""
    words, earlier = ({*_squeeze(each).casefold().split()} for each in (text, old))
    return 2 * len(words & earlier) < min(len(words), len(earlier))


def _candidates(
    project: Project, stored: Sheet, texts: Collection[str]
) -> list[tuple[str, str, Sequence[Any]]]:
    """The rows that have one of these texts. Those of the batch most like the sheet come first."""
    rows = zip(project.rows, map(_squeeze, stored.texts), stored.table.rows, strict=True)
    found = [(key, text, row.cells) for key, text, row in rows if text in texts]
    alike = Counter(project.rows[key].batch for key, _, _ in found)
    return sorted(found, key=lambda each: -alike[project.rows[each[0]].batch])


def _is_id(name: str, rows: Sequence[Row], place: int) -> bool:
    if not _ID.fullmatch(name_key(re.sub("(?<=[a-z])(?=I[dD]$)", " ", name))):
        return False
    cells = [text for row in rows if (text := cell_text(row.cells[place]))]
    return len({*cells}) == len(cells) > len(rows) / 2


def _is_date(rows: Sequence[Row], place: int) -> bool:
    cells = (text for row in rows if (text := cell_text(row.cells[place])))
    return bool(_DATE.fullmatch(next(cells, "")))


def _drop_chance_matches(keys: Keys, texts: Sequence[str], doubtful: Sequence[int]) -> Keys:
    """Anyone can write "Too slow". Such a row is an old one only among other old rows."""
    times = Counter(texts)
    lone = [at for at, text in enumerate(texts) if times[text] == 1]
    witnesses = [at for at in lone if len(texts[at]) >= _DISTINCTIVE] or lone
    kept = [*keys]
    for place, at in zip(doubtful, np.searchsorted(witnesses, doubtful).tolist(), strict=True):
        near = {*witnesses[max(at - _NEIGHBOURS, 0) : at + _NEIGHBOURS + 1]} - {place}
        if not any(keys[other] for other in near) and (near or None in keys):
            kept[place] = None
    return kept
