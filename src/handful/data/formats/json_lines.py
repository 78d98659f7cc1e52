"""JSON Lines: one object a line."""

import json
import re
from typing import Any, TextIO

from handful.data.table import ABSENT, Row, Table
from handful.errors import HandfulError


def read_json_lines(text: str, name: str) -> Table:
    # Not splitlines: a JSON string may hold U+2028, which that would split on.
    lines = enumerate(re.split(r"\r\n|\r|\n", text), start=1)
    records = {number: _record(line, name, number) for number, line in lines if line.strip()}
    columns = list(dict.fromkeys(key for record in records.values() for key in record))
    rows = [
        Row(number, [record.get(column, ABSENT) for column in columns])
        for number, record in records.items()
    ]
    return Table(name, columns, rows)


def _record(line: str, name: str, number: int) -> dict[str, Any]:
    fix = 'Each line must hold one object, such as {"text": "...", "label": "..."}.'
    try:
        record = json.loads(line)
    except (ValueError, RecursionError) as error:
        reason = getattr(error, "msg", "too large or too deeply nested")
        raise HandfulError(f"{name}, line {number} is not valid JSON ({reason}). {fix}") from error
    if not isinstance(record, dict):
        raise HandfulError(f"{name}, line {number} is not a JSON object. {fix}")
    return record


def write_json_lines(table: Table, stream: TextIO, exact: bool) -> None:
    keys = _distinct(list(table.columns))
    for row in table.rows:
        pairs = zip(keys, row.cells, strict=True)
        record = {key: cell for key, cell in pairs if cell is not ABSENT}
        stream.write(json.dumps(record, ensure_ascii=False) + "\n")


def _distinct(columns: list[str]) -> list[str]:
    """An object cannot repeat a key, so a second `note` column becomes `note.1`."""
    keys: list[str] = []
    for column in columns:
        key, copies = column, 0
        while key in keys or (copies and key in columns):
            copies += 1
            key = f"{column}.{copies}"
        keys.append(key)
    return keys
