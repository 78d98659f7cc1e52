"""Finding the repeated headers in exports that were joined end to end."""

from collections.abc import Sequence
from typing import Any

from handful.core.errors import HandfulError, listed
from handful.tables.names import BATCH, ROW, header_keys
from handful.tables.table import Row, cell_text


class HeaderCopies:
    """A table's heading rows, against which later rows are checked for copies."""

    def __init__(self, name: str, header: Row, title: Sequence[Row], subheadings: Sequence[Row]):
        self._name, self._title, self._subheadings = name, title, subheadings
        keys = _keys(header.cells)
        # The columns that Handful added are not compared. In a copy of the header they may be
        # empty, or an earlier release may have filled them as if it were data.
        stamps = (ROW, BATCH) if ROW in keys else ()
        ours = (at for at, key in enumerate(keys) if key in stamps or key.endswith("prediction"))
        self._users_width = next(ours, None) or None
        self._keys = keys[: self._users_width]
        self._names = {*self._keys} - {""}
        self._first_named = next((at for at, key in enumerate(self._keys) if key), 0)
        # One word alone could be an answer, unless it is a usual heading and nothing else is there.
        is_alone = len(self._names) == 1 or self._users_width is not None
        self._fewest_names = 1 if is_alone and self._names & header_keys(()) else 2

    def is_header(self, row: Row) -> bool:
        """Return whether a row repeats the header, perhaps without its last columns."""
        cell = row.cells[self._first_named] if self._first_named < len(row.cells) else None
        if not isinstance(cell, str) or cell.strip(" \ufeff").casefold() not in self._names:
            return False
        keys = _keys(row.cells[: self._users_width])
        filled = [*filter(None, keys)]
        if keys == self._keys[: len(keys)]:
            return len(filled) >= self._fewest_names
        has_moved = any(key and [key] != self._keys[at : at + 1] for at, key in enumerate(keys))
        shared = self._names.intersection(filled)
        if has_moved and 1 < len(shared) == min(len(filled), len(self._names)):
            raise HandfulError(
                f"{self._name}, row {row.number} is another header, with other columns or another "
                f"order ({listed(filter(None, row.cells))}). Give each export the same columns, or "
                "keep them apart and add each to a project."
            )
        return False

    def is_subheading(self, row: Row) -> bool:
        return any(_keys(row.cells) == _keys(each.cells) for each in self._subheadings)

    def title_among(self, above: Sequence[Row]) -> Sequence[Row]:
        """Return the last of the rows `above` a repeated header, if they repeat the title."""
        last = above[-len(self._title) :] if self._title else []
        return last if [*map(_outline, last)] == [*map(_outline, self._title)] else []


def _keys(cells: Sequence[Any]) -> list[str]:
    """Return the cells as they are compared, without the empty ones at the end."""
    keys = [cell_text(cell).strip(" \ufeff").casefold() for cell in cells]
    while keys and not keys[-1]:
        keys.pop()
    return keys


def _outline(row: Row) -> tuple[int, list[str]]:
    """Return a row's width and first word, which two titles share even if their dates differ."""
    keys = _keys(row.cells)
    return len(keys), " ".join(keys).split()[:1]
