"""JSON Lines, and JSON that is a list of rows or a mapping of each label to its texts."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from itertools import accumulate
from typing import Any, TextIO

from handful.core.errors import HandfulError, quoted
from handful.core.limits import COLUMNS, JSON_DEPTH, LINE_CHARACTERS
from handful.tables.decoding import Text
from handful.tables.grid import table_from_grid
from handful.tables.names import header_keys, name_key
from handful.tables.table import (
    ABSENT,
    Hints,
    Rereadable,
    Row,
    Table,
    cell_text,
    distinct_names,
    json_text,
)

_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]|\\.)*+"?|[\[\]{}]', re.DOTALL)
_ROW = '{"text": "...", "label": "..."}'


def read_json(text: Text, hints: Hints) -> Table:
    if _is_json_lines(text):

        def records() -> Iterator[tuple[int, Any]]:
            for number, line in enumerate(text.lines(), start=1):
                if line.strip():
                    yield number, _parse(line, text.name, number)

        kept = list(records()) if text.source.is_small else None
        return _table(text.name, "line", records if kept is None else lambda: kept)
    text.source.require_room_in_memory()
    with text.source.open() as stream:
        content = _parse(_decode(stream.read(), text), text.name, 1)
    if isinstance(content, dict):
        content = _rows_in(content, text.name, hints)
    if not isinstance(content, list):
        raise HandfulError(f"{text.name} holds one value. Give a list of rows, such as [{_ROW}].")
    if content and all(isinstance(row, list) for row in content):
        grid = [Row(at, ["" if c is None else c for c in row]) for at, row in enumerate(content, 1)]
        return table_from_grid(text.name, grid, hints, None)
    return _table(text.name, "row", lambda: enumerate(content, start=1))


def _decode(content: bytes, text: Text) -> str:
    try:
        return content.decode(text.encoding).removeprefix("\ufeff")
    except UnicodeError as error:
        raise HandfulError(f"{text.name} is not {text.encoding}. Save it as UTF-8.") from error


def _is_json_lines(text: Text) -> bool:
    """Either kind of file is often given the other's name."""
    named = text.source.extension in ("jsonl", "ndjson")
    if text.source.size > LINE_CHARACTERS and b"\n" not in text.source.head:
        return False
    lines = (line.strip() for line in text.lines() if line.strip())
    first, second = next(lines, ""), next(lines, "")
    if first.startswith("[") or first == "{":
        return False
    return named or (bool(second) and first.endswith("}"))


def _rows_in(content: dict[str, Any], name: str, hints: Hints) -> list[Any]:
    names, values = header_keys(hints.columns), list(content.values())
    if isinstance(content.get("columns"), list) and isinstance(content.get("data"), list):
        return _split_rows(content)
    if values and all(isinstance(value, dict) for value in values):
        inner = dict.fromkeys(key for value in values for key in value)
        if names.isdisjoint(map(name_key, content)) and not all(map(str.isdigit, inner)):
            return [{"index": key, **row} for key, row in content.items()]  # pandas' "index"
        return [{column: cells.get(key) for column, cells in content.items()} for key in inner]
    lists = [value for value in values if isinstance(value, list) and value]
    named = any(name_key(key) in {"text", *map(name_key, hints.columns)} for key in content)
    if len(lists) == 1 and all(isinstance(row, dict) for row in lists[0]) and not named:
        return lists[0]  # as an API wraps them: {"count": 2, "tickets": [...]}
    if not all(isinstance(value, list) for value in values):
        if "definition" in hints.columns and not named:
            return [{"label": label, "description": own} for label, own in content.items()]
        if not names.isdisjoint(map(name_key, content)):
            return [content]
        raise HandfulError(
            f'{name} is not a list of rows, such as [{_ROW}], nor like {{"billing": ["..."]}}.'
        )
    if named and len(set(map(len, values))) == 1:
        return [dict(zip(content, row, strict=True)) for row in zip(*values, strict=True)]
    return [
        {**(own if isinstance(own, dict) else {"text": own}), "label": label}
        for label, texts in content.items()
        for own in texts
    ]


def _split_rows(content: dict[str, Any]) -> list[Any]:
    """As pandas' "split" has them."""
    columns = distinct_names([*map(cell_text, content["columns"])])
    rows = content["data"]
    return [dict(zip(columns, r, strict=False)) if isinstance(r, list) else r for r in rows]


def _merge_pairs(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A key that comes twice keeps both of its lists. Two other values would not both fit."""
    found = dict(pairs)
    if len(found) < len(pairs):
        found = {}
        for key, value in pairs:
            if isinstance(value, list) and isinstance(found.get(key), list):
                found[key] += value
            elif found.setdefault(key, value) != value:
                raise HandfulError(f"has the key {quoted(key)} twice. Rename one, or make a list")
    return found


def _number(written: str) -> float | Decimal:
    number = float(written)
    return number if Decimal(repr(number)) == Decimal(written) else Decimal(written)


_DECODER = json.JSONDecoder(object_pairs_hook=_merge_pairs, parse_float=_number)


def _parse(content: str, name: str, line: int) -> Any:
    if content.count("[") + content.count("{") > JSON_DEPTH:
        marks = (match[0] for match in _STRING_OR_BRACKET.finditer(content))
        if any(d > JSON_DEPTH for d in accumulate((m in "[{") - (m in "]}") for m in marks)):
            raise HandfulError(f"{name}, line {line} is nested over {JSON_DEPTH} deep. Flatten it.")
    try:
        return _DECODER.decode(content)
    except HandfulError as error:
        raise HandfulError(f"{name}, from line {line}, {error.message}.") from error
    except (ValueError, ArithmeticError) as error:
        line += content.rstrip().count("\n", 0, getattr(error, "pos", 0))
        raise HandfulError(
            f"{name}, line {line} is not valid JSON "
            f"({getattr(error, 'msg', 'a number is too long')}). A row looks like {_ROW}."
        ) from error


def _table(name: str, unit: str, records: Callable[[], Iterable[tuple[int, Any]]]) -> Table:
    def objects() -> Iterator[tuple[int, dict[str, Any]]]:
        for number, record in records():
            if not isinstance(record, dict | str):
                raise HandfulError(f"{name}, {unit} {number} is not a row. Write it like {_ROW}.")
            yield number, record if isinstance(record, dict) else {"text": record}

    columns: dict[str, None] = {}
    size = 0
    for _, record in objects():
        columns.update(dict.fromkeys(record))
        size += 1
        if len(columns) > COLUMNS:
            raise HandfulError(f"{name} has over {COLUMNS:,} keys. Give every row the same ones.")

    def rows() -> Iterator[Row]:
        for number, record in objects():
            yield Row(number, [record.get(column, ABSENT) for column in columns])

    return Table(name, list(columns), Rereadable(rows), size, typed=True)


def write_json_lines(table: Table, stream: TextIO, exact: bool) -> None:
    stream.writelines(f"{record}\n" for record in _records(table))


def write_json(table: Table, stream: TextIO, exact: bool) -> None:
    stream.write("[")
    stream.writelines(f"{',' * bool(at)}\n{record}" for at, record in enumerate(_records(table)))
    stream.write("\n]\n")


def _records(table: Table) -> Iterator[str]:
    keys = distinct_names(table.columns)
    for row in table.rows:
        yield json_text({k: c for k, c in zip(keys, row.cells, strict=True) if c is not ABSENT})
