"""JSON Lines, and JSON that is a list of rows or a mapping of each label to its texts."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from decimal import Decimal
from itertools import accumulate, islice
from typing import Any, TextIO

from handful.core.errors import HandfulError, option, quoted
from handful.core.limits import COLUMNS, JSON_DEPTH, LINE_CHARACTERS
from handful.core.notices import note
from handful.tables.decoding import FENCE, Text, without_fences
from handful.tables.formats.json_layouts import (
    ROW,
    SAMPLE_RECORDS,
    Keys,
    envelope_of,
    find_rows,
    inner_list,
    inner_rows,
    without_envelope,
)
from handful.tables.grid import table_from_grid
from handful.tables.table import ABSENT, Hints, Rereadable, Row, Table, distinct_names, json_text

_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]|\\.)*+"?|[\[\]{}]', re.DOTALL)
_MORE = re.compile(r"\s*(?=[\[{])")
_ROWS_MARK = "\0rows\0"

Records = Callable[[], Iterable[tuple[int, Any]]]  # each with its line or its place


def read_json(text: Text, hints: Hints) -> Table:
    if _is_json_lines(text):

        def records() -> Iterator[tuple[int, Any]]:
            return ((number, _parse(line, text.name, number)) for number, line in _lines(text))

        kept = list(records()) if text.source.is_small else None
        numbered: Records = records if kept is None else lambda: kept
        return _table(text.name, "line", _unnested(numbered, text.name, hints, is_deep=False))
    if not text.opening:
        return Table(text.name, [], [], 0)
    text.source.require_room_in_memory()
    with text.source.open() as stream:
        document = _parse(without_fences(_decode(stream.read(), text)), text.name, 1)
    if not isinstance(document, dict | list):
        raise HandfulError(f"{text.name} holds one value. Give a list of rows, such as [{ROW}].")
    keys, rows = find_rows(document, text.name, hints)
    if rows and all(isinstance(row, list) for row in rows):
        if rows[0] and isinstance(rows[0][0], dict):  # a list for each page of results
            rows = [record for page in rows for record in page]
        else:
            grid = [Row(n, ["" if c is None else c for c in row]) for n, row in enumerate(rows, 1)]
            return table_from_grid(text.name, grid, hints, None)
    numbered = _unnested(lambda: enumerate(rows, start=1), text.name, hints, is_deep=len(keys) > 1)
    table = _table(text.name, "row", numbered)
    return replace(table, wrapper=_wrapper(document, keys)) if keys else table


def _unnested(records: Records, name: str, hints: Hints, is_deep: bool) -> Records:
    """Open up the records that hold a list of rows each, or that hold their fields in an envelope.

    Records at or near the top keep their shape, since options name their values by dotted paths.
    """
    sample = [record for _, record in islice(records(), SAMPLE_RECORDS)]
    if keys := inner_list(sample, hints):
        path = ".".join(keys)
        note(
            f'Reading each item of "{path}" in {name} as a row. To join them instead, name their '
            f'text with {option("text_column")}, as in "{path}.text".'
        )

        def items() -> Iterator[tuple[int, Any]]:
            return enumerate(inner_rows((record for _, record in records()), keys), start=1)

        return _unnested(items, name, hints, is_deep=True)
    if is_deep and (key := envelope_of(sample, hints)):
        return lambda: ((number, without_envelope(row, key)) for number, row in records())
    return records


def _wrapper(document: Any, keys: Keys) -> tuple[str, str]:
    """Return the document's JSON before and after its rows, which it gives up."""
    holder = document
    for key in keys[:-1]:
        holder = holder[key]
    holder[keys[-1]] = _ROWS_MARK
    before, _, after = json_text(document).partition(json_text(_ROWS_MARK))
    return before, after


def _lines(text: Text) -> Iterator[tuple[int, str]]:
    """Yield the lines that hold something. Each of several joined files may have its own mark."""
    for number, line in enumerate(text.lines(), start=1):
        if (line := line.removeprefix("\ufeff").strip()) and not FENCE.fullmatch(line):
            yield number, line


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
    lines = (line for _, line in _lines(text))
    first, second = next(lines, ""), next(lines, "")
    if first.startswith("[") or first == "{":
        return False
    return named or (bool(second) and first.endswith("}"))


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
        value, end = _DECODER.raw_decode(content, len(content) - len(content.lstrip()))
        values = [value]
        while more := _MORE.match(content, end):  # as when pages are saved one after another
            value, end = _DECODER.raw_decode(content, more.end())
            values.append(value)
        if content[end:].strip():
            raise json.JSONDecodeError(
                "Extra data", content, len(content) - len(content[end:].lstrip())
            )
        return values if len(values) > 1 else value
    except HandfulError as error:
        raise HandfulError(f"{name}, from line {line}, {error.message}.") from error
    except (ValueError, ArithmeticError) as error:
        line += content.rstrip().count("\n", 0, getattr(error, "pos", 0))
        raise HandfulError(
            f"{name}, line {line} is not valid JSON "
            f"({getattr(error, 'msg', 'a number is too long')}). A row looks like {ROW}."
        ) from error


def _table(name: str, unit: str, records: Records) -> Table:
    def objects() -> Iterator[tuple[int, dict[str, Any]]]:
        for number, record in records():
            if not isinstance(record, dict | str):
                raise HandfulError(f"{name}, {unit} {number} is not a row. Write it like {ROW}.")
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
    before, after = ("", "") if table.is_selection else table.wrapper
    stream.write(f"{before}[")
    stream.writelines(f"{',' * bool(at)}\n{record}" for at, record in enumerate(_records(table)))
    stream.write(f"\n]{after}\n")


def _records(table: Table) -> Iterator[str]:
    keys = distinct_names(table.columns)
    for row in table.rows:
        yield json_text({k: c for k, c in zip(keys, row.cells, strict=True) if c is not ABSENT})
