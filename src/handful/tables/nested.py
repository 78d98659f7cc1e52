"""Values inside a table's cells, named by dotted paths such as `data.text`.

A path passes through lists. A number in it picks one of a list's items.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from handful.tables.table import Joined, Row, Table

_MOST_PATHS = 1000


def nested_paths(table: Table) -> list[str]:
    found: dict[str, None] = {}
    for row in table.rows if table.typed else ():
        for column, cell in zip(table.columns, row.cells, strict=True):
            found.update(dict.fromkeys(p for p in _paths(cell, column) if p != column))
        if len(found) > _MOST_PATHS:
            break
    return list(found)


def with_path(table: Table, path: str) -> Table:
    """The values become a column of their own, if the path leads to any."""
    first, *keys = re.sub(r"\[(\d*)\]", r".\1", path).split(".")
    if first not in table.columns or not any(keys):
        return table
    place = table.columns.index(first)

    def cell_of(row: Row) -> Any:
        values = list(_values(row.cells[place], [key for key in keys if key]))
        return Joined(values) if len(values) > 1 else values[0] if values else None

    if all(cell_of(row) is None for row in table.rows):
        return table
    return table.with_column(len(table.columns), path, cell_of)


def _paths(value: Any, path: str) -> Iterator[str]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _paths(inner, f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from _paths(item, path)
    elif value is not None:
        yield path


def _values(value: Any, keys: Sequence[str]) -> Iterator[Any]:
    if isinstance(value, list):
        picked = bool(keys) and keys[0].isdecimal()
        for item in value[int(keys[0]) :][:1] if picked else value:
            yield from _values(item, keys[picked:])
    elif keys and isinstance(value, dict):
        yield from _values(value.get(keys[0]), keys[1:])
    elif not keys and value is not None:
        yield value
