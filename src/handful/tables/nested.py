"""Values inside a table's cells, named by dotted paths such as `data.text`.

A path passes through lists. A number in it picks one of a list's items.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from handful.tables.table import Joined, Row, Table

_MOST_PATHS = 1000


def nested_paths(table: Table) -> list[str]:
    """Return the dotted paths that lead to values inside the table's cells."""
    if not table.typed:
        return []
    paths: dict[str, None] = {}
    for row in table.rows:
        for column, cell in zip(table.columns, row.cells, strict=True):
            paths.update(dict.fromkeys(path for path in _paths(cell, column) if path != column))
        if len(paths) > _MOST_PATHS:
            break
    return list(paths)


def with_path(table: Table, path: str) -> Table:
    """Return the table with a new column for the values at `path`, if it leads to any."""
    first, *keys = re.sub(r"\[(\d*)\]", r".\1", path).split(".")
    if first not in table.columns or not any(keys):
        return table
    place = table.columns.index(first)

    def cell_of(row: Row) -> Any:
        values = list(_values(row.cells[place], [key for key in keys if key]))
        if len(values) > 1:
            return Joined(values)
        return values[0] if values else None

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
        if keys and keys[0].isdecimal():
            index = int(keys[0])
            value, keys = value[index : index + 1], keys[1:]
        for item in value:
            yield from _values(item, keys)
    elif keys and isinstance(value, dict):
        yield from _values(value.get(keys[0]), keys[1:])
    elif not keys and value is not None:
        yield value
