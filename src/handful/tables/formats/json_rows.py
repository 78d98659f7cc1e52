"""JSON Lines, and JSON that is a list of rows or a mapping of each label to its texts."""

import json
import math
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate
from typing import Any, TextIO

from handful.core.errors import HandfulError
from handful.core.limits import COLUMNS, JSON_DEPTH, WHOLE_FILE_BYTES, require_modest
from handful.tables.decoding import Text
from handful.tables.names import header_keys, name_key
from handful.tables.table import ABSENT, Hints, Rereadable, Row, Table, cell_text, distinct_names

_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]|\\.)*+"?|[\[\]{}]', re.DOTALL)
_ROW = '{"text": "...", "label": "..."}'


def read_json_lines(text: Text, hints: Hints) -> Table:
    if next(text.lines(), "").lstrip().startswith("["):
        return read_json(text, hints)

    def records() -> Iterator[tuple[int, Any]]:
        for number, line in enumerate(text.lines(), start=1):
            if line.strip():
                yield number, _parsed(line, text.name, number)

    return _table(text.name, "line", records)


def read_json(text: Text, hints: Hints) -> Table:
    if _is_json_lines(text):
        return read_json_lines(text, hints)
    require_modest(text.name, text.source.size, text.source.size, WHOLE_FILE_BYTES)
    with text.source.open() as stream:
        content = _parsed(_decoded(stream.read(), text), text.name, 1)
    if isinstance(content, dict):
        content = _rows_in(content, text.name, hints)
    if not isinstance(content, list):
        raise HandfulError(f"{text.name} holds one value. Give a list of rows, such as [{_ROW}].")
    return _table(text.name, "row", lambda: enumerate(content, start=1))


def _decoded(content: bytes, text: Text) -> str:
    try:
        return content.decode(text.encoding).removeprefix("\ufeff")
    except UnicodeError as error:
        raise HandfulError(f"{text.name} is not {text.encoding}. Save it as UTF-8.") from error


def _is_json_lines(text: Text) -> bool:
    """Many files of JSON Lines are named .json."""
    lines = (line.strip() for line in text.lines() if line.strip())
    try:
        first, second = next(lines, ""), next(lines, "")
        return isinstance(_parsed(first, text.name, 1), dict) and bool(second)
    except HandfulError:
        return False


def _rows_in(content: dict[str, Any], name: str, hints: Hints) -> list[Any]:
    lists = [value for value in content.values() if isinstance(value, list) and value]
    if len(lists) == 1 and all(isinstance(row, dict) for row in lists[0]):
        return lists[0]  # as an API wraps them: {"count": 2, "tickets": [...]}
    named = any(name_key(key) in {"text", *map(name_key, hints.columns)} for key in content)
    if not all(isinstance(value, list) for value in content.values()):
        if named or header_keys(()) & set(map(name_key, content)):
            return [content]
        raise HandfulError(
            f'{name} is not a list of rows, such as [{_ROW}], nor like {{"billing": ["..."]}}.'
        )
    if named and len({len(column) for column in content.values()}) == 1:
        return [dict(zip(content, row, strict=True)) for row in zip(*content.values(), strict=True)]
    return [
        {**(own if isinstance(own, dict) else {"text": own}), "label": label}
        for label, texts in content.items()
        for own in texts
    ]


def _parsed(content: str, name: str, line: int) -> Any:
    if content.count("[") + content.count("{") > JSON_DEPTH:
        marks = (match[0] for match in _STRING_OR_BRACKET.finditer(content))
        if any(d > JSON_DEPTH for d in accumulate((m in "[{") - (m in "]}") for m in marks)):
            raise HandfulError(f"{name}, line {line} is nested over {JSON_DEPTH} deep. Flatten it.")
    try:
        return json.loads(content)
    except ValueError as error:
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
        return (
            Row(number, [record.get(c, ABSENT) for c in columns]) for number, record in objects()
        )

    return Table(name, list(columns), Rereadable(rows), size, typed=True)


def write_json_lines(table: Table, stream: TextIO, exact: bool) -> None:
    keys = distinct_names(table.columns)
    for row in table.rows:
        cells = map(_valid, row.cells)
        record = {key: cell for key, cell in zip(keys, cells, strict=True) if cell is not ABSENT}
        stream.write(json.dumps(record, ensure_ascii=False, default=cell_text) + "\n")


def _valid(cell: Any) -> Any:
    """JSON has no infinity, and no NaN, which is how pandas marks a missing value."""
    if isinstance(cell, float) and not math.isfinite(cell):
        return None if math.isnan(cell) else str(cell)
    return cell
